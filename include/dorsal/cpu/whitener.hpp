#pragma once

#include <cstring>

#include "dorsal/cpu/panel.hpp"

namespace dorsal::cpu {

/// With the Cholesky factorization S = U'U, replaces X by U'^-1 X. It eliminates a block of rows at a time, each by one
/// product with the preceding rows. All sizes are multiples of 8.
class Whitener {
public:
    explicit Whitener(const PanelAlgebra& algebra) : algebra_(algebra) {}

    /// Overwrites the upper triangle of S with U. Returns false if S is singular.
    bool factorize(Panel<double>& matrix, Index size) {
        size_ = size;
        elimination_rows_.resize(
            size, size | block_size);  // An odd number of cache lines per row avoids cache set conflicts.
        negated_transpose_.resize(block_size, size);
        reduced_.resize(block_size, std::max(size, strip_width));
        for (Index first_row = 0; first_row < size; first_row += block_size) {
            // Eliminate the preceding rows, then apply the inverse of this diagonal block's factor.
            for (Index row = 0; row < block_size; ++row) {
                for (Index previous_row = 0; previous_row < first_row; ++previous_row)
                    negated_transpose_[row][previous_row] = -matrix[previous_row][first_row + row];
                std::copy(matrix[first_row + row] + first_row, matrix[first_row + row] + size, reduced_[row]);
            }
            algebra_.multiply({negated_transpose_.get_view(), matrix.get_view(0, first_row),
                               reduced_.get_mutable_view(), block_size, size - first_row, first_row, StoreMode::add});
            double augmented[block_size][2 * block_size] = {};
            for (Index row = 0; row < block_size; ++row) {
                std::copy_n(reduced_[row], block_size, augmented[row]);
                augmented[row][block_size + row] = 1;
                for (Index previous_row = 0; previous_row < row; ++previous_row) {
                    const double factor = augmented[previous_row][row];
                    for (Index column = 0; column < 2 * block_size; ++column)
                        augmented[row][column] -= factor * augmented[previous_row][column];
                }
                if (!(augmented[row][row] > 1e-10 * matrix[first_row + row][first_row + row])) return false;
                const double scale = 1 / std::sqrt(augmented[row][row]);
                for (double& value : augmented[row]) value *= scale;
                std::copy_n(&augmented[row][block_size], block_size, elimination_rows_[first_row + row] + first_row);
            }
            const StridedRows<const double> inverse = elimination_rows_.get_view(first_row, first_row);
            algebra_.multiply({inverse, reduced_.get_view(), matrix.get_mutable_view(first_row, first_row), block_size,
                               size - first_row, block_size});
            algebra_.multiply({inverse, negated_transpose_.get_view(), elimination_rows_.get_mutable_view(first_row),
                               block_size, first_row, block_size});
        }
        return true;
    }

    /// `column_count` is a multiple of `strip_width`.
    void operator()(Panel<double>& values, Index column_count) {
        for (Index column = 0; column < column_count; column += strip_width) {
            for (Index first_row = 0; first_row < size_; first_row += block_size) {
                algebra_.multiply({elimination_rows_.get_view(first_row), values.get_view(0, column),
                                   reduced_.get_mutable_view(), block_size, strip_width, first_row + block_size});
                for (Index row = 0; row < block_size; ++row)
                    std::memcpy(values[first_row + row] + column, reduced_[row], strip_width * sizeof(double));
            }
        }
    }

    static constexpr Index strip_width = 16;  ///< This many columns stay in the first-level cache.

private:
    static constexpr Index block_size = 8;

    PanelAlgebra algebra_;
    Index size_ = 0;
    /// The coefficients that give each whitened block of rows from the preceding whitened rows and its unwhitened rows.
    Panel<double> elimination_rows_;
    Panel<double> negated_transpose_;
    Panel<double> reduced_;
};

}  // namespace dorsal::cpu
