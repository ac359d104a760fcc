#pragma once

#include "dorsal/cpu/products.hpp"

namespace dorsal::cpu {

/// A symmetric matrix as Z' D Z, with Z orthogonal and D tridiagonal. After this O(n^3) reduction, solving with any
/// multiple of the identity added is O(n^2). It takes a fraction of the time of an eigendecomposition.
template <class T>
class TridiagonalFactorization final : public SymmetricFactorization {
public:
    /// Runs on the calling thread.
    TridiagonalFactorization(const Resources& resources, const Matrix<T>& symmetric_matrix)
        : instruction_set_(resources.instruction_set),
          size_(symmetric_matrix.rows()),
          step_(round_up(size_, 8) | 8),
          basis_(allocate_zeros(resources, step_ * step_)),
          diagonal_(size_),
          off_diagonal_(Vector<T>::Zero(size_)) {
        Buffer<T> reflectors = allocate_zeros(resources, step_ * step_);
        map_matrix(reflectors).topLeftCorner(size_, size_) = symmetric_matrix;
        reduce_to_tridiagonal(reflectors.data(), allocate_zeros(resources, 4 * step_));
        form_basis(reflectors.data(), allocate_zeros(resources, (3 * step_ + block_size) * block_size));
    }

    /// By bisection on Sturm counts.
    T compute_eigenvalue(Index rank) const override {
        T high = diagonal_.cwiseAbs().maxCoeff() + 2 * off_diagonal_.cwiseAbs().maxCoeff();
        T low = -high;
        for (int iteration = 0; iteration < 64; ++iteration) {
            const T middle = (low + high) / 2;
            if ((compute_pivots(-middle).array() < 0).count() > rank) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return (low + high) / 2;
    }

    Matrix<T> solve(const Vector<T>& shifts, const Matrix<T>& right_hand_sides) const override {
        const Index column_count = right_hand_sides.rows();
        const Matrix<T> columns = right_hand_sides.transpose();
        Matrix<T> rotated(size_, column_count);
        multiply({{basis_.data(), step_},
                  {columns.data(), column_count},
                  {rotated.data(), column_count},
                  size_,
                  column_count,
                  size_});
        Matrix<T> rotated_solutions(shifts.size() * column_count, size_);
        for (Index shift_index = 0; shift_index < shifts.size(); ++shift_index) {
            const Vector<T> inverse_pivots = compute_pivots(shifts[shift_index]).cwiseInverse();
            for (Index column = 0; column < column_count; ++column) {
                T* x = &rotated_solutions(shift_index * column_count + column, 0);
                for (Index k = 0; k < size_; ++k)
                    x[k] = (rotated(k, column) - (k > 0 ? off_diagonal_[k - 1] * x[k - 1] : 0)) * inverse_pivots[k];
                for (Index k = size_ - 2; k >= 0; --k) x[k] -= off_diagonal_[k] * inverse_pivots[k] * x[k + 1];
            }
        }
        Matrix<T> solutions(rotated_solutions.rows(), size_);
        multiply({{rotated_solutions.data(), size_},
                  {basis_.data(), step_},
                  {solutions.data(), size_},
                  rotated_solutions.rows(),
                  size_,
                  size_});
        return solutions;
    }

    /// The diagonal of (A + shift I)^-1. With D + shift I = L P L', entry i is the sum over k of (L^-1 Z)[k, i]^2 /
    /// P[k].
    Vector<T> compute_inverse_diagonal(T shift) const override {
        using Row = Eigen::Array<T, Eigen::Dynamic, 1>;
        const Vector<T> pivot = compute_pivots(shift);
        Row row = Row::Zero(size_);
        Row sums = Row::Zero(size_);
        for (Index k = 0; k < size_; ++k) {
            row = Eigen::Map<const Row>(basis_.data() + k * step_, size_) -
                  (k > 0 ? off_diagonal_[k - 1] / pivot[k - 1] : 0) * row;
            sums += row.square() * (1 / pivot[k]);
        }
        return sums;
    }

private:
    static constexpr Index block_size = 32;  ///< The number of reflectors applied together, as matrix products.

    using VectorMap = Eigen::Map<Vector<T>>;

    static Buffer<T> allocate_zeros(const Resources& resources, Index size) {
        Buffer<T> buffer = resources.allocate<T>(size);
        std::fill_n(buffer.data(), size, T(0));
        return buffer;
    }

    Eigen::Map<Matrix<T>> map_matrix(Buffer<T>& buffer) const { return {buffer.data(), step_, step_}; }
    void multiply(const GemmArguments<T>& product) const { DORSAL_DISPATCH(instruction_set_, multiply<T>)(product); }

    /// Returns P in D + shift I = L P L'.
    Vector<T> compute_pivots(T shift) const {
        Vector<T> pivot(size_);
        for (Index k = 0; k < size_; ++k) {
            pivot[k] = diagonal_[k] + shift - (k > 0 ? off_diagonal_[k - 1] * off_diagonal_[k - 1] / pivot[k - 1] : 0);
            if (pivot[k] == 0) pivot[k] = std::numeric_limits<T>::min();
        }
        return pivot;
    }

    /// Householder reduction. Stores in row k the u for which I - u u' zeroes that row past its first off-diagonal.
    void reduce_to_tridiagonal(T* matrix, Buffer<T> vectors) {
        VectorMap v(vectors.data(), step_);
        VectorMap w(v.data() + step_, step_);
        VectorMap u(w.data() + step_, step_);
        VectorMap p(u.data() + step_, step_);
        for (Index k = 0; k < size_; ++k) {
            VectorMap row(matrix + k * step_, step_);
            u = row - v[k] * w - w[k] * v;
            diagonal_[k] = u[k];
            u.head(k + 1).setZero();
            const T norm = u.norm();
            if (norm > std::sqrt(std::numeric_limits<T>::min())) {
                off_diagonal_[k] = -std::copysign(norm, u[k + 1]);
                u[k + 1] -= off_diagonal_[k];
                u *= 1 / std::sqrt(norm * std::abs(u[k + 1]));
            } else {
                u.setZero();
            }
            p.setZero();
            v.head(k + 1).setZero();  // The kernel may revisit finished rows; zeros leave them unchanged.
            w.head(k + 1).setZero();
            DORSAL_DISPATCH(instruction_set_, update_and_multiply<T>)
            ({{matrix, step_}, round_up(size_, 8), k + 1, v.data(), w.data(), u.data(), p.data()});
            w = p - (p.dot(u) / 2) * u;
            v = u;
            row = v;
        }
    }

    /// Multiplies the reflectors together, the last block first. A block's product is I + Y U', with U's columns the u.
    void form_basis(const T* reflectors, Buffer<T> scratch) {
        map_matrix(basis_).diagonal().setOnes();
        T* columns = scratch.data();
        T* y = columns + step_ * block_size;
        T* projected = y + step_ * block_size;
        T* gram_matrix = projected + step_ * block_size;
        for (Index first = (size_ - 1) / block_size * block_size; first >= 0; first -= block_size) {
            const Index reflector_count = std::min(block_size, size_ - first);
            const Index length = round_up(size_, 8) - first;
            const T* u = reflectors + first * step_ + first;
            T* submatrix = basis_.data() + first * step_ + first;
            DORSAL_DISPATCH(instruction_set_, transpose<T, false>)({u, step_}, {columns, block_size}, reflector_count,
                                                                   length);
            multiply({{u, step_},
                      {columns, block_size},
                      {gram_matrix, block_size},
                      reflector_count,
                      reflector_count,
                      length});
            for (Index j = 0; j < reflector_count; ++j) {
                multiply({{gram_matrix + j * block_size, 0}, {y, step_}, {y + j * step_, 0}, 1, length, j});
                VectorMap(y + j * step_, length) =
                    -VectorMap(y + j * step_, length) - Eigen::Map<const Vector<T>>(u + j * step_, length);
            }
            multiply(
                {{submatrix, step_}, {columns, block_size}, {projected, block_size}, length, reflector_count, length});
            multiply({{projected, block_size},
                      {y, step_},
                      {submatrix, step_},
                      length,
                      length,
                      reflector_count,
                      StoreMode::add});
        }
    }

    InstructionSet instruction_set_;
    Index size_;
    Index step_;  ///< An odd multiple of 8, so that rows fall in different cache sets.
    Buffer<T> basis_;
    Vector<T> diagonal_;
    Vector<T> off_diagonal_;
};

}  // namespace dorsal::cpu

namespace dorsal {

template <class T>
std::unique_ptr<SymmetricFactorization> factorize_symmetric(const Cpu& backend, const Matrix<T>& symmetric_matrix) {
    return std::make_unique<cpu::TridiagonalFactorization<T>>(backend.get_resources(), symmetric_matrix);
}

#ifdef DORSAL_INSTANCE
DORSAL_INSTANCE std::unique_ptr<SymmetricFactorization> factorize_symmetric(const Cpu&, const Matrix<double>&);
#endif

}  // namespace dorsal
