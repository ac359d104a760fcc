#pragma once

#include "dorsal/core/matrix.hpp"

// Small regressions, given by the predictors' Gram matrix G and their products c with the data.

namespace dorsal::stats {

/// Solves G w = c for the predictors in `free_indices`. The other weights are 0, as is that of a collinear or NaN
/// predictor.
inline std::vector<double> solve_least_squares(const Matrix<double>& gram, std::span<const double> products,
                                               const std::vector<Index>& free_indices) {
    const Index size = std::ssize(free_indices);
    Matrix<double> augmented(size, size + 1);
    for (Index row = 0; row < size; ++row) {
        for (Index column = 0; column < size; ++column)
            augmented(row, column) = gram(free_indices[row], free_indices[column]);
        augmented(row, size) = products[free_indices[row]];
    }
    std::vector<Index> pivots;
    for (Index pivot = 0; pivot < size; ++pivot) {
        if (!(augmented(pivot, pivot) > 1e-10 * gram(free_indices[pivot], free_indices[pivot]))) continue;
        pivots.push_back(pivot);
        augmented.row(pivot) /= double{augmented(pivot, pivot)};
        for (Index row = 0; row < size; ++row) {
            if (row != pivot) augmented.row(row) -= double{augmented(row, pivot)} * augmented.row(pivot);
        }
    }
    std::vector<double> weights(products.size());
    for (const Index pivot : pivots) weights[free_indices[pivot]] = augmented(pivot, size);
    return weights;
}

/// Minimises w'G w - 2 c'w over w >= 0, by the Lawson-Hanson active-set method.
inline std::vector<double> solve_non_negative_least_squares(const Matrix<double>& gram,
                                                            std::span<const double> products) {
    const Index size = gram.rows();
    std::vector<double> weights(size);
    std::vector<Index> free_indices;
    for (Index iteration = 0; iteration < 10 * size; ++iteration) {
        Index best_index = -1;
        double max_gradient = 1e-12;
        for (Index candidate = 0; candidate < size; ++candidate) {
            double gradient = products[candidate];
            for (const Index free_index : free_indices) gradient -= gram(candidate, free_index) * weights[free_index];
            if (weights[candidate] > 0 || !(gradient > max_gradient)) continue;
            max_gradient = gradient;
            best_index = candidate;
        }
        if (best_index < 0) break;
        free_indices.push_back(best_index);
        // Step toward the unconstrained solution. Each weight that reaches 0 is removed from the free set.
        for (Index blocking_index = 0; blocking_index >= 0;) {
            const std::vector<double> unconstrained = solve_least_squares(gram, products, free_indices);
            double step_size = 1;
            blocking_index = -1;
            for (const Index free_index : free_indices) {
                if (unconstrained[free_index] >= 0 ||
                    weights[free_index] / (weights[free_index] - unconstrained[free_index]) >= step_size)
                    continue;
                step_size = weights[free_index] / (weights[free_index] - unconstrained[free_index]);
                blocking_index = free_index;
            }
            for (const Index free_index : free_indices)
                weights[free_index] =
                    free_index == blocking_index
                        ? 0
                        : std::max(0.0, std::lerp(weights[free_index], unconstrained[free_index], step_size));
            std::erase_if(free_indices, [&](Index free_index) { return weights[free_index] == 0; });
        }
    }
    return weights;
}

}  // namespace dorsal::stats
