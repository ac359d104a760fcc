#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/report/svg.hpp"

namespace dorsal::report {

/// The minimum and maximum of the finite values included so far. Both are NaN until one is included.
struct Bounds {
    double low = not_a_number;
    double high = not_a_number;

    void include(double value) {
        if (!std::isfinite(value)) return;
        low = std::fmin(low, value);
        high = std::fmax(high, value);
    }

    void include(const Interval& interval) {
        include(interval.low);
        include(interval.high);
    }

    template <class Items>
    void include_all(const Items& items) {
        for (const auto& item : items) include(item);
    }

    /// Returns `values` scaled linearly so that `low` maps to 0 and `high` to 1.
    Matrix<double> normalise_values(const Matrix<double>& values) const {
        return (values.array() - low) / (high > low ? high - low : 1);
    }
};

/// Maps values to pixels, over a range extended to round tick values. Values outside it, such as infinity, are clamped.
class Axis {
public:
    Axis(double low, double high, double from_pixel, double to_pixel) : from_pixel_(from_pixel), to_pixel_(to_pixel) {
        if (!(high > low)) {
            if (std::isnan(low)) low = 0;
            high = low + 1;
        }
        step_ = std::pow(10, std::floor(std::log10((high - low) / 3)));
        for (const double factor : {2.0, 2.5, 2.0}) step_ *= (high - low) / step_ > 8 ? factor : 1;
        tick_indices_ = {std::lround(std::floor(low / step_ + 1e-9)), std::lround(std::ceil(high / step_ - 1e-9))};
    }

    double operator()(double value) const {
        const double fraction =
            (value / step_ - static_cast<double>(tick_indices_.begin)) / static_cast<double>(tick_indices_.size());
        return std::lerp(from_pixel_, to_pixel_, std::clamp(fraction, 0.0, 1.0));
    }

    std::vector<double> get_ticks() const {
        std::vector<double> values;
        for (Index tick_index = tick_indices_.begin; tick_index <= tick_indices_.end; ++tick_index)
            values.push_back(step_ * static_cast<double>(tick_index));
        return values;
    }

    static const char* get_grid_colour(double tick) { return tick == 0 ? "#566170" : "#e6e9ee"; }

private:
    double from_pixel_;
    double to_pixel_;
    double step_;
    Range tick_indices_;
};

}  // namespace dorsal::report
