#pragma once

#include <span>

#include "dorsal/cpu/products.hpp"

namespace dorsal::rls {

/// Any callable that gives the similarity of two rows.
template <class K>
concept Kernel = std::is_invocable_r_v<double, const K&, std::span<const double>, std::span<const double>>;

/// A kernel that is a function of the squared distance, which one matrix product gives for all pairs.
template <class K>
concept RadialKernel = Kernel<K> && requires(const K kernel, const Matrix<double>& squared_distances) {
    { kernel.of_squared_distances(squared_distances) } -> std::same_as<Matrix<double>>;
};

/// exp(-|x - y|^2 / sigma^2), with no factor 2, as in GURLS. scikit-learn's gamma is 1 / sigma^2.
struct Gaussian {
    double sigma = 1;

    double operator()(std::span<const double> x, std::span<const double> y) const {
        double squared_distance = 0;
        for (std::size_t i = 0; i < x.size(); ++i) squared_distance += (x[i] - y[i]) * (x[i] - y[i]);
        return std::exp(-squared_distance / (sigma * sigma));
    }

    template <class T>
    Matrix<T> of_squared_distances(const Matrix<T>& squared_distances) const {
        // Values below exp(-80) are negligible, and their products would be slow denormals.
        return (squared_distances.array() * (-1 / (sigma * sigma))).max(-80).exp();
    }
};

/// x . y
struct Linear {
    double operator()(std::span<const double> x, std::span<const double> y) const {
        return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    }
};

/// GURLS's 26 widths, the largest first: geometric, from one step above the largest distance between two rows down to
/// the first percentile of those distances.
struct GaussianFamily {
    std::vector<Gaussian> operator()(const Matrix<double>& squared_distances) const {
        std::vector<double> pair_distances;
        for (Index row = 1; row < squared_distances.rows(); ++row) {
            pair_distances.insert(pair_distances.end(), &squared_distances(row, 0), &squared_distances(row, row));
        }
        const auto percentile = pair_distances.begin() + std::ssize(pair_distances) / 100;
        std::nth_element(pair_distances.begin(), percentile, pair_distances.end());
        const auto compute_width = [](double squared_distance) {
            return squared_distance > 0 ? std::sqrt(squared_distance) : std::numeric_limits<double>::epsilon();
        };
        const double min_width = compute_width(*percentile);
        const double max_width = compute_width(*std::max_element(percentile, pair_distances.end()));
        std::vector<Gaussian> kernels;
        for (int step = 25; step >= 0; --step)
            kernels.push_back({min_width * std::pow(max_width / min_width, step / 24.0)});
        return kernels;
    }
};

/// Returns the kernel value between each row of `a` and each row of `b`.
template <Kernel K>
Matrix<double> compute_kernel_matrix(const K& kernel, const Matrix<double>& a, const Matrix<double>& b,
                                     const MatrixBackend& backend = Cpu{}) {
    Matrix<double> values;
    if constexpr (RadialKernel<K>) {
        values = kernel.of_squared_distances(compute_squared_distances(a, b, backend));
    } else if constexpr (std::same_as<K, Linear>) {
        values = backend.compute_row_products(a, b);
    } else {
        values.resize(a.rows(), b.rows());
        parallel_for(backend.threads, a.rows(), [&](Index row, Index) {
            for (Index column = 0; column < b.rows(); ++column)
                values(row, column) = kernel(get_row_span(a, row), get_row_span(b, column));
        });
    }
    require_finite(values, "the kernel's values");
    return values;
}

}  // namespace dorsal::rls
