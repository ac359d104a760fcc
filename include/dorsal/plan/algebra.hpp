#pragma once

#include <functional>
#include <memory>

#include "dorsal/core/matrix.hpp"
#include "dorsal/plan/backend.hpp"

// The linear algebra operations that RSA and decoding require of a backend. The backend is type-erased, so that an
// options struct can store any backend. A backend implements them by overloading `compute_gram_matrix` and
// `factorize_symmetric`.

namespace dorsal {

/// A factorization of a symmetric matrix A that solves systems in A + shift I cheaply for any shift.
class SymmetricFactorization {
public:
    virtual ~SymmetricFactorization() = default;

    /// Returns the eigenvalue at index `rank` in ascending order.
    virtual double compute_eigenvalue(Index rank) const = 0;

    /// Returns (A + shift I)^-1 b for each of `shifts` and each row b of `right_hand_sides`, one result a row,
    /// shift-major.
    virtual Matrix<double> solve(const Vector<double>& shifts, const Matrix<double>& right_hand_sides) const = 0;

    /// Returns the diagonal of (A + shift I)^-1.
    virtual Vector<double> compute_inverse_diagonal(double shift) const = 0;
};

struct MatrixBackend {
    template <GramBackend B>
    MatrixBackend(const B& backend)
        : threads(backend.threads), compute_row_products([backend](const Matrix<double>& a, const Matrix<double>& b) {
              return compute_gram_matrix(backend, a, b);
          }) {}

    int threads;

    /// Computes the dot product of each row of the first matrix with each row of the second.
    std::function<Matrix<double>(const Matrix<double>&, const Matrix<double>&)> compute_row_products;
};

/// Returns the squared Euclidean distance from each row of `a` to each row of `b`. Rows are centred first, so a large
/// common offset causes no loss of precision.
template <class T>
Matrix<T> compute_squared_distances(const Matrix<T>& a, const Matrix<T>& b, const MatrixBackend& backend) {
    Vector<T> mean_row = Vector<T>::Zero(b.cols());
    for (Index row = 0; row < b.rows(); ++row) mean_row += b.row(row).transpose() * (1 / static_cast<T>(b.rows()));
    const auto centre_rows = [&](const Matrix<T>& input, Vector<T>& squared_norms) {
        Matrix<T> centred = allocate_matrix<T>(input.rows(), input.cols());
        squared_norms.resize(centred.rows());
        for (Index row = 0; row < centred.rows(); ++row) {
            centred.row(row) = input.row(row) - mean_row.transpose();
            squared_norms[row] = centred.row(row).squaredNorm();
        }
        return centred;
    };
    Vector<T> left_squared_norms;
    Vector<T> right_squared_norms;
    const Matrix<T> left = centre_rows(a, left_squared_norms);
    Matrix<T> distances = &a == &b ? backend.compute_row_products(left, left)
                                   : backend.compute_row_products(left, centre_rows(b, right_squared_norms));
    if (&a == &b) right_squared_norms = left_squared_norms;
    for (Index row = 0; row < a.rows(); ++row) {
        for (Index column = 0; column < b.rows(); ++column) {
            const T squared_norm_sum = left_squared_norms[row] + right_squared_norms[column];
            const T distance = squared_norm_sum - 2 * distances(row, column);
            // Duplicate rows give exactly 0.
            distances(row, column) =
                distance > 64 * std::numeric_limits<T>::epsilon() * squared_norm_sum ? distance : 0;
        }
    }
    return distances;
}

struct SolverBackend : MatrixBackend {
    template <FactorizationBackend B>
    SolverBackend(const B& backend)
        : MatrixBackend(backend),
          free_bytes(backend.free_memory()),
          factorize([backend](const Matrix<double>& symmetric_matrix) {
              return factorize_symmetric(backend, symmetric_matrix);
          }) {}

    Index free_bytes;

    /// Thread-safe.
    std::function<std::unique_ptr<SymmetricFactorization>(const Matrix<double>&)> factorize;
};

}  // namespace dorsal
