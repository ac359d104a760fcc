#pragma once

#include <utility>

#include "dorsal/core/matrix.hpp"

namespace dorsal {

/// An array of any rank, in C order.
struct Array {
    static constexpr Index max_element_count = Index{1} << 31U;

    std::vector<Index> extents;
    std::vector<double> values;

    std::string shape() const { return extents.empty() ? "a single number" : join(extents, " x "); }

    /// Returns a matrix view in which all axes after the first are flattened.
    Eigen::Map<const Matrix<double>> rows() const {
        if (extents.size() < 2 || values.empty())
            fail("expected a non-empty array with at least 2 axes and one row per item; its shape is: {}", shape());
        return matrix_view(values.data(), extents[0], std::ssize(values) / extents[0]);
    }

    /// Axis i of the result is axis axes[i] of this array.
    Array transposed(const std::vector<Index>& axes) const {
        std::vector<Index> source_strides(extents.size(), 1);
        for (Index axis = std::ssize(extents) - 1; axis > 0; --axis)
            source_strides[axis - 1] = source_strides[axis] * extents[axis];
        Array result{{}, allocate_vector<double>(std::ssize(values))};
        for (const Index axis : axes) result.extents.push_back(extents[axis]);
        std::vector<Index> coordinates(axes.size());
        Index source_index = 0;
        for (double& value : result.values) {
            value = values[source_index];
            for (Index axis = std::ssize(axes) - 1; axis >= 0; --axis) {
                source_index += source_strides[axes[axis]];
                ++coordinates[axis];
                if (coordinates[axis] < result.extents[axis]) break;
                source_index -= coordinates[axis] * source_strides[axes[axis]];
                coordinates[axis] = 0;
            }
        }
        return result;
    }

    Array reverse_axes() const {
        const std::vector<Index> axes = make_indices(std::ssize(extents));
        return transposed({axes.rbegin(), axes.rend()});
    }

    static Array from_fortran_order(const std::vector<Index>& extents, std::vector<double> values) {
        return Array{{extents.rbegin(), extents.rend()}, std::move(values)}.reverse_axes();
    }
};

}  // namespace dorsal
