#pragma once

#include <optional>
#include <vector>

#include "dorsal/core/matrix.hpp"

namespace dorsal::stats {

/// An orthonormal basis, built by modified Gram-Schmidt. There is no pivoting: a vector in the span of the earlier ones
/// adds no axis, so a later redundant predictor explains no variance.
class OrthonormalBasis {
public:
    /// A vector is linearly dependent if the norm of its residual is at most `tolerance` times its own norm.
    explicit OrthonormalBasis(double tolerance = 1e-8) : tolerance_(tolerance) {}

    const std::vector<Vector<double>>& get_axes() const { return axes_; }

    /// Returns the component of `values` that is orthogonal to every axis.
    Vector<double> project_out(Vector<double> values) const {
        const double initial_squared_norm = values.squaredNorm();
        subtract_projections(values);
        // Cancellation leaves rounding error along the axes, which a second pass removes.
        if (values.squaredNorm() < initial_squared_norm / 2) subtract_projections(values);
        return values;
    }

    /// Returns `project_out(values)` with a norm of 1, or nullopt if `values` is linearly dependent, 0 or NaN.
    std::optional<Vector<double>> compute_unit_residual(Vector<double> values) const {
        const double min_norm = tolerance_ * values.norm();
        values = project_out(std::move(values));
        const double norm = values.norm();
        if (!(norm > min_norm)) return std::nullopt;
        values *= 1 / norm;
        return values;
    }

    /// Appends `compute_unit_residual(values)` to the axes, if it has a value.
    void add_vector(Vector<double> values) {
        if (std::optional<Vector<double>> axis = compute_unit_residual(std::move(values)))
            axes_.push_back(std::move(*axis));
    }

    /// Removes all but the first `axis_count` axes.
    void truncate_axes(std::size_t axis_count) { axes_.resize(std::min(axis_count, axes_.size())); }

private:
    void subtract_projections(Vector<double>& values) const {
        for (const Vector<double>& axis : axes_) values -= axis.dot(values) * axis;
    }

    double tolerance_;
    std::vector<Vector<double>> axes_;
};

}  // namespace dorsal::stats
