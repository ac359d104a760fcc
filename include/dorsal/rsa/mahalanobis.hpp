#pragma once

#include "dorsal/rsa/precision.hpp"

namespace dorsal::rsa {
namespace detail {

/// Computes `mahalanobis` for a shrunk `model` without a channels x channels matrix. `conditions` has no unused
/// category.
inline Rdm compute_dual_mahalanobis(Matrix<double> trials, const Labels& conditions, NoiseModel model,
                                    const MatrixBackend& backend) {
    const double df = count_residual_df(conditions);
    Matrix<double> means = category_means(trials, conditions);
    Matrix<double> residuals = subtract_category_means(std::move(trials), conditions);
    const Vector<double> sums_of_squares = sum_column_squares(residuals);
    if (model != NoiseModel::shrunk_to_identity || sums_of_squares.sum() == 0)
        require_noise_in_each_channel(sums_of_squares);
    Rdm::validate_size(means.rows());

    // Differences do not depend on the origin; subtracting row 0 reduces rounding error.
    const Eigen::RowVectorXd origin = means.row(0);
    means.rowwise() -= origin;
    const Matrix<double> products =
        backend.compute_row_products(means, multiply_by_precision(means, std::move(residuals), df, model, backend));
    return make_difference_product_rdm(products, means.cols(), conditions.names());
}

}  // namespace detail

/// The squared Mahalanobis distance per channel between the conditions' means, under the noise that `estimate_noise`
/// gives for the same trials. With more channels than trials, a shrunk `model` costs O(trials^2 x channels).
template <MatrixLike M>
Rdm mahalanobis(const M& trials, const Labels& conditions, NoiseModel model, const MatrixBackend& backend = Cpu{}) {
    Matrix<double> x = detail::to_validated_trials(trials, conditions);
    const Labels present_conditions = conditions.drop_unused_categories();
    const bool is_shrunk = model == NoiseModel::shrunk_to_diagonal || model == NoiseModel::shrunk_to_identity;
    if (is_shrunk && x.cols() > x.rows())
        return detail::compute_dual_mahalanobis(std::move(x), present_conditions, model, backend);
    return mahalanobis(category_means(x, present_conditions), estimate_noise(x, present_conditions, model, backend),
                       {present_conditions.names(), backend});
}

}  // namespace dorsal::rsa
