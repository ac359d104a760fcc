#pragma once

#include <Eigen/Core>
#include <cmath>
#include <span>
#include <string_view>
#include <type_traits>

#include "dorsal/core/error.hpp"
#include "dorsal/core/huge_pages.hpp"

namespace dorsal {

/// One row per clip, stimulus or trial.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// Returns an uninitialised matrix, advised to use transparent huge pages.
template <class T>
Matrix<T> allocate_matrix(Index row_count, Index column_count) {
    Matrix<T> matrix(row_count, column_count);
    advise_huge_pages(matrix.data(), matrix.size() * Index{sizeof(T)});
    return matrix;
}

/// Returns a matrix view of the row-major buffer `values`.
template <class T>
Eigen::Map<const Matrix<T>> matrix_view(const T* values, Index row_count, Index column_count) {
    return {values, row_count, column_count};
}

template <class M>
concept EigenMatrix = std::is_base_of_v<Eigen::EigenBase<M>, M>;

template <class M>
concept XtensorArray = requires(const M& array) {
    array.dimension();
    array.shape();
};

/// An Eigen expression or a two-dimensional xtensor expression, of any numeric type.
template <class M>
concept MatrixLike = EigenMatrix<M> || XtensorArray<M>;

/// Returns a float64 copy, so that results do not depend on the element type or layout of `input`.
template <MatrixLike M>
Matrix<double> to_matrix(const M& input) {
    if constexpr (EigenMatrix<M>) {
        Matrix<double> copy = allocate_matrix<double>(input.rows(), input.cols());
        // Assigning to a block, which cannot be resized, avoids a false-positive g++ warning in Eigen 5.
        copy.topRows(copy.rows()) = input.template cast<double>();
        return copy;
    } else {
        if (input.dimension() != 2) fail("expected an array with 2 axes; got {}", input.dimension());
        Matrix<double> copy = allocate_matrix<double>(input.shape()[0], input.shape()[1]);
        for (Index row = 0; row < copy.rows(); ++row) {
            for (Index column = 0; column < copy.cols(); ++column) {
                copy(row, column) = static_cast<double>(input(row, column));
            }
        }
        return copy;
    }
}

template <class T>
std::span<const T> get_row_span(const Matrix<T>& matrix, Index row) {
    return {matrix.data() + row * matrix.cols(), static_cast<std::size_t>(matrix.cols())};
}

/// Returns the rows of `matrix` at `row_indices`, in that order.
template <class T>
Matrix<T> select_rows(const Matrix<T>& matrix, const std::vector<Index>& row_indices) {
    Matrix<T> selected = allocate_matrix<T>(std::ssize(row_indices), matrix.cols());
    for (Index row = 0; row < selected.rows(); ++row)
        std::copy_n(matrix.data() + row_indices[row] * matrix.cols(), matrix.cols(),
                    selected.data() + row * matrix.cols());
    return selected;
}

/// Returns the index of the first maximum. NaN compares less than every number.
template <class Values>
Index argmax(const Values& values) {
    const auto is_less = [](double a, double b) { return std::isnan(a) ? !std::isnan(b) : a < b; };
    return std::max_element(values.begin(), values.end(), is_less) - values.begin();
}

/// Throws an `ErrorType` that gives the 1-based row and column of the first NaN or infinity in `values`.
template <class ErrorType = UndefinedStatisticError>
void require_finite(const Matrix<double>& values, std::string_view description) {
    if (std::isfinite(values.sum())) return;
    for (Index index = 0; index < values.size(); ++index) {
        const double value = values.data()[index];
        if (std::isfinite(value)) continue;
        fail<ErrorType>("{} must be finite, but row {}, column {} is {}", description, index / values.cols() + 1,
                        index % values.cols() + 1, std::isnan(value) ? "NaN" : "infinite");
    }
}

}  // namespace dorsal
