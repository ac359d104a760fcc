#pragma once

#include "dorsal/cpu/products.hpp"
#include "dorsal/rsa/distance_metrics.hpp"
#include "dorsal/rsa/rdm.hpp"

namespace dorsal::rsa {

struct RdmOptions {
    std::vector<std::string> labels{};  ///< One for each row, or none.
    MatrixBackend backend = Cpu{};
};

namespace detail {

template <MatrixLike M>
Matrix<double> to_validated_patterns(const M& patterns) {
    Matrix<double> x = to_matrix(patterns);
    if (x.cols() == 0) fail<UndefinedStatisticError>("the patterns have no channels; at least 1 is required");
    require_finite(x, "patterns");
    return x;
}

inline void validate_conditions(Index condition_count, const RdmOptions& options) {
    Rdm::validate_size(condition_count);
    if (!options.labels.empty() && std::ssize(options.labels) != condition_count)
        fail("expected one label for each of {} patterns; got {}", condition_count, options.labels.size());
}

inline std::string format_row_name(Index row, const RdmOptions& options) {
    return options.labels.empty() ? format_text("row {}", row + 1)
                                  : format_text("condition \"{}\"", options.labels[row]);
}

/// Computes (left_a - left_b) . (right_a - right_b) per channel, from `products` = left right'.
struct DifferenceProduct {
    Index channel_count;

    double operator()(const Matrix<double>& products, Index a, Index b) const {
        return ((products(a, a) - products(a, b)) + (products(b, b) - products(b, a))) /
               static_cast<double>(channel_count);
    }
};

/// The `DifferenceProduct` of each pair, for a distance that only rounding error can make negative.
inline Rdm make_difference_product_rdm(const Matrix<double>& products, Index channel_count,
                                       const std::vector<std::string>& labels) {
    const DifferenceProduct compute_difference_product{channel_count};
    return Rdm::from_pairs(
        products.rows(), [&](Index a, Index b) { return std::max(compute_difference_product(products, a, b), 0.0); },
        labels);
}

/// The squared Euclidean distance between each pair of rows of `x`. Each column is shifted by its value that is nearest
/// to its mean: a large offset then loses no precision, and integer patterns give exact distances, preserving ties.
inline Matrix<double> compute_squared_row_distances(Matrix<double> x, const MatrixBackend& backend) {
    Eigen::RowVectorXd means = Eigen::RowVectorXd::Zero(x.cols());
    for (Index row = 0; row < x.rows(); ++row) means += x.row(row) * (1 / static_cast<double>(x.rows()));
    Eigen::RowVectorXd origin = x.row(0);
    for (Index row = 1; row < x.rows(); ++row) {
        for (Index column = 0; column < x.cols(); ++column) {
            const bool is_nearer = std::abs(x(row, column) - means[column]) < std::abs(origin[column] - means[column]);
            origin[column] = is_nearer ? x(row, column) : origin[column];
        }
    }
    for (Index row = 0; row < x.rows(); ++row) x.row(row) -= origin;
    Matrix<double> squared_distances = backend.compute_row_products(x, x);
    const Vector<double> squared_norms = squared_distances.diagonal();
    for (Index a = 0; a < x.rows(); ++a) {
        for (Index b = 0; b < x.rows(); ++b) {
            const double squared_norm_sum = squared_norms[a] + squared_norms[b];
            const double distance = squared_norm_sum - 2 * squared_distances(a, b);
            squared_distances(a, b) =
                distance > 64 * std::numeric_limits<double>::epsilon() * squared_norm_sum ? distance : 0;
        }
    }
    return squared_distances;
}

}  // namespace detail

/// The distance between each pair of rows of `patterns`, in float64.
template <MatrixLike M, Distance D = CorrelationDistance>
Rdm rdm(const M& patterns, const D& distance = {}, const RdmOptions& options = {}) {
    Matrix<double> x = detail::to_validated_patterns(patterns);
    const Index condition_count = x.rows();
    detail::validate_conditions(condition_count, options);
    if constexpr (ProductDistance<D>) {
        parallel_for(options.backend.threads, condition_count, [&](Index row, Index) {
            with_error_context(detail::format_row_name(row, options), [&] {
                distance.prepare_pattern({x.data() + row * x.cols(), static_cast<std::size_t>(x.cols())});
            });
        });
        const Matrix<double> products = options.backend.compute_row_products(x, x);
        return Rdm::from_pairs(
            condition_count, [&](Index a, Index b) { return distance.convert_dot_product(products(a, b)); },
            options.labels);
    } else if constexpr (EuclideanDistance<D>) {
        const Index channel_count = x.cols();
        const Matrix<double> squared_distances = detail::compute_squared_row_distances(std::move(x), options.backend);
        return Rdm::from_pairs(
            condition_count,
            [&](Index a, Index b) { return distance.convert_squared_distance(squared_distances(a, b), channel_count); },
            options.labels);
    } else if constexpr (std::same_as<D, Poisson>) {
        Matrix<double> logarithms = allocate_matrix<double>(condition_count, x.cols());
        parallel_for(options.backend.threads, condition_count, [&](Index row, Index) {
            for (Index column = 0; column < x.cols(); ++column) {
                x(row, column) = distance.rate(x(row, column));
                logarithms(row, column) = std::log(x(row, column));
            }
        });
        // Differences do not depend on the origin; subtracting row 0 reduces rounding error.
        for (Index row = condition_count - 1; row >= 0; --row) {
            x.row(row) -= x.row(0);
            logarithms.row(row) -= logarithms.row(0);
        }
        return detail::make_difference_product_rdm(options.backend.compute_row_products(x, logarithms), x.cols(),
                                                   options.labels);
    } else {
        Matrix<double> distances(condition_count, condition_count);
        parallel_for(options.backend.threads, condition_count, [&](Index a, Index) {
            for (Index b = a + 1; b < condition_count; ++b)
                distances(a, b) = distance(get_row_span(x, a), get_row_span(x, b));
        });
        return Rdm::from_pairs(condition_count, distances, options.labels);
    }
}

}  // namespace dorsal::rsa
