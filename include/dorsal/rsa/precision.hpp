#pragma once

#include "dorsal/rsa/noise.hpp"

// Multiplies patterns by the inverse of a noise covariance, in the space of the channels or of the trials, whichever is
// smaller.

namespace dorsal::rsa::detail {

[[noreturn]] inline void throw_singular_covariance(Index channel_count, double df, std::string_view alternative) {
    fail<UndefinedStatisticError>(
        "the {0} x {0} noise covariance is singular, with {1:g} degrees of freedom; use {2} model", channel_count, df,
        alternative);
}

/// `rows` times the inverse of `scatter` + `ridge` I.
inline Matrix<double> solve_ridge(Matrix<double> scatter, double ridge, const Matrix<double>& rows,
                                  const MatrixBackend& backend) {
    const Index size = scatter.rows();
    scatter.diagonal().array() += ridge;
    // Whitening the identity too gives a factor of the inverse.
    Matrix<double> stacked(rows.rows() + size, size);
    stacked.topRows(rows.rows()) = rows;
    stacked.bottomRows(size).setIdentity();
    stacked = whiten(stacked, Noise{scatter.diagonal(), std::move(scatter)});
    return backend.compute_row_products(stacked.topRows(rows.rows()), stacked.bottomRows(size));
}

/// `patterns` times the inverse of the covariance that `estimate_noise` gives for `residuals` with `df` degrees of
/// freedom. A channel whose residuals are all 0 gets a weight of 0, unless the model is shrunk to the identity.
inline Matrix<double> multiply_by_precision(Matrix<double> patterns, Matrix<double> residuals, double df,
                                            NoiseModel model, const MatrixBackend& backend) {
    Vector<double> scales = sum_column_squares(residuals) / df;
    if (model == NoiseModel::shrunk_to_identity) scales.setConstant(scales.mean());
    for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
    patterns = patterns * scales.asDiagonal();
    if (model == NoiseModel::diagonal) return patterns * scales.asDiagonal();

    if (model == NoiseModel::full && static_cast<double>(residuals.cols()) > df)
        throw_singular_covariance(residuals.cols(), df, "a shrunk or diagonal");

    // In these units the covariance is shrinkage I + (1 - shrinkage) R'R / df.
    residuals = residuals * scales.asDiagonal();
    const Matrix<double> channels_by_trials = residuals.transpose();
    const bool is_dual = residuals.cols() > residuals.rows();
    const Matrix<double>& factor = is_dual ? residuals : channels_by_trials;
    const Matrix<double> scatter = backend.compute_row_products(factor, factor);
    const double shrinkage = model == NoiseModel::full ? 0
                             : model == NoiseModel::shrunk_to_identity
                                 ? stats::compute_identity_shrinkage(residuals, scatter)
                                 : estimate_shrinkage_to_diagonal(residuals, scatter.squaredNorm(), df);
    if (shrinkage == 1) return patterns * scales.asDiagonal();
    const double ridge = df * shrinkage / (1 - shrinkage);
    if (is_dual) {  // Woodbury's identity.
        if (shrinkage < 1e-10) throw_singular_covariance(residuals.cols(), df, "the diagonal");
        const Matrix<double> weights =
            solve_ridge(scatter, ridge, backend.compute_row_products(patterns, residuals), backend);
        patterns = (patterns - backend.compute_row_products(weights, channels_by_trials)) / shrinkage;
    } else {
        patterns = solve_ridge(scatter, ridge, patterns, backend) * (df / (1 - shrinkage));
    }
    return patterns * scales.asDiagonal();
}

}  // namespace dorsal::rsa::detail
