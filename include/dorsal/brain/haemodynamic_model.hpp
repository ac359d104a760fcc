#pragma once

#include <algorithm>
#include <vector>

#include "dorsal/core/index.hpp"
#include "dorsal/core/matrix.hpp"

namespace dorsal {

/// In seconds from the start of the first volume. A duration of 0 is an impulse.
struct Event {
    double onset;
    double duration;
    double amplitude = 1;  ///< The height of the boxcar.
};

/// An event's regressor: its boxcar convolved with SPM's canonical response. Times are rounded as nilearn rounds them,
/// to a grid of about `repetition_time` / 50, so that the betas equal nilearn's.
class HaemodynamicModel {
public:
    static constexpr double min_repetition_time = 0.01;
    static constexpr double max_repetition_time = 100;

    HaemodynamicModel(Index volume_count, double repetition_time, double slice_reference = 0)
        : repetition_time_(repetition_time) {
        constexpr double oversampling = 50;
        constexpr double response_seconds = 32;
        constexpr double lead_seconds = 24;
        if (!(repetition_time >= min_repetition_time && repetition_time <= max_repetition_time))
            fail("the repetition time must be from {:g} to {:g} seconds; got {:g}", min_repetition_time,
                 max_repetition_time, repetition_time);
        if (!(slice_reference >= 0 && slice_reference <= 1))
            fail("the slice reference must be from 0 to 1; got {:g}", slice_reference);
        if (volume_count < 3) fail("a run must have at least 3 volumes; got {}", volume_count);
        const auto last_volume = static_cast<double>(volume_count - 1);
        volume_times_ = linspace(slice_reference * repetition_time, (last_volume + slice_reference) * repetition_time,
                                 volume_count);
        const double start = volume_times_[0] - lead_seconds;
        const double end = volume_times_.back() * (1 + 1 / last_volume);
        const double step = repetition_time / oversampling;
        grid_ = linspace(start, end, std::lrint((end - start) / step + 1));

        const auto compute_gamma_density = [](double time, double shape) {
            return time > 0 ? std::pow(time, shape - 1) * std::exp(-time) / std::tgamma(shape) : 0;
        };
        double sum = 0;
        for (const double time : linspace(0, response_seconds, std::lrint(response_seconds / step))) {
            sum += compute_gamma_density(time - step, 6) - 0.167 * compute_gamma_density(time - step, 16);
            step_response_.push_back(sum);
        }
        for (double& value : step_response_) value /= sum;
    }

    Index get_volume_count() const { return std::ssize(volume_times_); }
    double get_repetition_time() const { return repetition_time_; }
    const std::vector<double>& get_volume_times() const { return volume_times_; }

    Vector<double> compute_regressor(const Event& event) const {
        const Range boxcar = find_boxcar(event);
        return Vector<double>::NullaryExpr(std::ssize(volume_times_), [&](Index volume) {
            const Index next = find_grid_index(volume_times_[volume]);
            return event.amplitude *
                   std::lerp(compute_response(boxcar, next - 1), compute_response(boxcar, next),
                             (volume_times_[volume] - grid_[next - 1]) / (grid_[next] - grid_[next - 1]));
        });
    }

    /// Returns whether `event.onset` is within the time grid, which extends to the end of the last volume.
    bool is_event_in_run(const Event& event) const { return event.onset >= grid_[0] && event.onset < grid_.back(); }

    /// Returns whether the response to `event` reaches half its peak between the first and the last volume. If it does
    /// not, the event's beta is dominated by noise.
    bool is_response_recorded(const Event& event) const {
        const Range boxcar = find_boxcar(event);
        const Index first_index = find_grid_index(volume_times_.front());
        const Index last_index = find_grid_index(volume_times_.back());
        double peak = 0;
        double recorded_peak = 0;
        for (Index index = boxcar.begin; index < boxcar.end + std::ssize(step_response_); ++index) {
            const double response = compute_response(boxcar, index);
            peak = std::max(peak, response);
            if (index >= first_index && index <= last_index) recorded_peak = std::max(recorded_peak, response);
        }
        return recorded_peak >= peak / 2;
    }

private:
    Index find_grid_index(double time) const {
        return std::min(std::ranges::lower_bound(grid_, time), grid_.end() - 1) - grid_.begin();
    }

    /// Returns the grid indices that `event` covers; at least one.
    Range find_boxcar(const Event& event) const {
        if (!std::isfinite(event.onset + event.duration + event.amplitude) || event.duration < 0)
            fail(
                "an event's values must be finite, and its duration >= 0; got onset={:g}, duration={:g}, "
                "amplitude={:g}",
                event.onset, event.duration, event.amplitude);
        const Index onset_index = find_grid_index(event.onset);
        return {onset_index, std::max(find_grid_index(event.onset + event.duration), onset_index + 1)};
    }

    double compute_response(const Range& boxcar, Index grid_index) const {
        const auto get_step_response = [&](Index steps) {
            return steps < 0 ? 0 : step_response_[std::min(steps, std::ssize(step_response_) - 1)];
        };
        return get_step_response(grid_index - boxcar.begin) - get_step_response(grid_index - boxcar.end);
    }

    static std::vector<double> linspace(double first, double last, Index count) {
        std::vector<double> values(count);
        // The multiplication and the addition must not be fused: onsets often fall exactly on a grid point.
        for (Index index = 0; index < count; ++index)
            values[index] = static_cast<double>(index) * ((last - first) / static_cast<double>(count - 1));
        for (double& value : values) value += first;
        values.back() = last;
        return values;
    }

    double repetition_time_;
    std::vector<double> volume_times_;
    std::vector<double> grid_;
    std::vector<double> step_response_;
};

}  // namespace dorsal
