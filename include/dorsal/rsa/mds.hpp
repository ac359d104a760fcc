#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/rsa/rdm.hpp"
#include "dorsal/stats/orthonormal_basis.hpp"

namespace dorsal::rsa {

struct Embedding {
    Matrix<double> points;  ///< Conditions x dimensions.
    double stress;          ///< sqrt(sum of squared distance errors / sum of squared dissimilarities).
};

namespace detail {

/// Approximates Torgerson's classical scaling: the leading eigenvectors of the double-centred squared distances, by
/// orthogonal iteration.
inline Matrix<double> compute_classical_mds(const Matrix<double>& distances, Index dimension_count) {
    const Index size = distances.rows();
    const Matrix<double> squares = distances.unaryExpr([](double value) { return value * value; });
    const double mean_square =
        squares.array().isNaN().select(0, squares).sum() / static_cast<double>((!squares.array().isNaN()).count());
    const Matrix<double> imputed_squares = squares.array().isNaN().select(mean_square, squares);
    Random random(Seed{});
    Matrix<double> axes = Matrix<double>::NullaryExpr(dimension_count, size, [&] { return random.normal(); });
    stats::OrthonormalBasis previous_axes;
    Vector<double> product(size);
    for (Index axis = 0; axis < dimension_count; ++axis) {
        double eigenvalue = 0;
        for (int iteration = 0; iteration < 60; ++iteration) {
            for (Index row = 0; row < size; ++row) product[row] = -imputed_squares.row(row).dot(axes.row(axis)) / 2;
            product.array() -= product.mean();
            product = previous_axes.project_out(std::move(product));
            eigenvalue = product.norm();
            axes.row(axis) = product.normalized().transpose();
        }
        previous_axes.add_vector(product);
        axes.row(axis) *= std::sqrt(eigenvalue);
    }
    return axes.transpose();
}

}  // namespace detail

/// Metric multidimensional scaling: points whose distances are close to the dissimilarities, by stress majorisation
/// initialised by classical scaling. Missing pairs are ignored, and negative values count as 0.
inline Embedding mds(const Rdm& rdm, Index dimension_count = 2) {
    if (dimension_count < 1 || dimension_count >= rdm.size())
        fail("an embedding of {} conditions must have 1 to {} dimensions; got {}", rdm.size(), rdm.size() - 1,
             dimension_count);
    const Matrix<double> target_distances = rdm.square().unaryExpr([](double value) { return value < 0 ? 0 : value; });
    Embedding result{detail::compute_classical_mds(target_distances, dimension_count), HUGE_VAL};
    Matrix<double>& points = result.points;
    Eigen::RowVectorXd position_sum(dimension_count);
    for (int iteration = 0; iteration < 500; ++iteration) {
        double squared_error = 0;
        double target_sum_of_squares = 0;
        for (Index a = 0; a < rdm.size(); ++a) {
            position_sum.setZero();
            double pair_count = 0;
            for (Index b = 0; b < rdm.size(); ++b) {
                if (a == b || std::isnan(target_distances(a, b))) continue;
                const double distance = (points.row(a) - points.row(b)).norm();
                position_sum += points.row(b) + (distance > 0 ? target_distances(a, b) / distance : 0) *
                                                    (points.row(a) - points.row(b));
                ++pair_count;
                squared_error += std::pow(distance - target_distances(a, b), 2);
                target_sum_of_squares += target_distances(a, b) * target_distances(a, b);
            }
            if (pair_count > 0) points.row(a) = position_sum / pair_count;
        }
        const double previous_stress = result.stress;
        result.stress = target_sum_of_squares > 0 ? std::sqrt(squared_error / target_sum_of_squares) : 0;
        if (result.stress >= (1 - 1e-5) * previous_stress) break;
    }
    return result;
}

}  // namespace dorsal::rsa
