#pragma once

#include "dorsal/core/matrix.hpp"

// Shrinkage intensities: the weight, in [0, 1], of a structured target in a covariance estimate.

namespace dorsal::stats {

/// The Ledoit-Wolf intensity for a multiple of the identity. `scatter` is R'R or, equivalently, R R'.
inline double compute_identity_shrinkage(const Matrix<double>& residuals, const Matrix<double>& scatter) {
    const double target_distance =
        scatter.squaredNorm() - std::pow(scatter.trace(), 2) / static_cast<double>(residuals.cols());
    const double estimation_variance =
        residuals.rowwise().squaredNorm().squaredNorm() - scatter.squaredNorm() / static_cast<double>(residuals.rows());
    return target_distance > 0 ? std::clamp(estimation_variance / target_distance, 0.0, 1.0) : 1;
}

/// The Schafer-Strimmer intensity for the diagonal, by rsatoolbox's formula. For residuals z of unit variance, summed
/// over channels a != b: `squared_product_sum` is (the sum of z_a z_b)^2, and `fourth_moment_sum` is the sum of (z_a
/// z_b)^2.
inline double compute_diagonal_shrinkage(double squared_product_sum, double fourth_moment_sum, double trial_count,
                                         double df) {
    const double target_distance = squared_product_sum / std::pow(trial_count - 1, 2);
    return target_distance > 0
               ? std::clamp(trial_count / (df * df) * (fourth_moment_sum / (trial_count - 1) - target_distance) /
                                target_distance,
                            0.0, 1.0)
               : 1;
}

}  // namespace dorsal::stats
