#pragma once

#include "dorsal/core/patterns.hpp"
#include "dorsal/store/array.hpp"

namespace dorsal {
namespace detail {

/// Groups the rows `channels` by unit: a factor above 10^4 between consecutive standard deviations starts a new group.
/// Scales each group to the median standard deviation of the largest group, and returns the number of scaled rows.
inline Index equalise_channel_units(Matrix<double>& channel_series, std::vector<Index> channels) {
    constexpr double min_unit_ratio = 1e4;
    std::vector<double> deviations(channel_series.rows());
    for (const Index channel : channels) {
        const auto series = channel_series.row(channel).array();
        deviations[channel] = std::sqrt((series - series.mean()).square().mean());
    }
    std::ranges::sort(channels, {}, [&](Index channel) { return deviations[channel]; });
    std::vector<Range> groups;  // Of indices into `channels`.
    for (Index index = 0; index < std::ssize(channels); ++index) {
        if (index == 0 || deviations[channels[index]] > min_unit_ratio * deviations[channels[index - 1]])
            groups.push_back({index, index});
        ++groups.back().end;
    }
    const auto get_median = [&](Range group) {
        return deviations[channels[std::midpoint(group.begin, group.end - 1)]];
    };
    const Range reference = std::ranges::max(groups, {}, &Range::size);
    Index rescaled_count = 0;
    for (const Range group : groups) {
        const double factor = get_median(reference) / get_median(group);
        // A single channel of tiny values is a flat channel's rounding error, which must not be amplified.
        if (group == reference || !std::isnormal(factor) || (group.size() == 1 && factor > 1)) continue;
        for (Index index = group.begin; index < group.end; ++index) channel_series.row(channels[index]) *= factor;
        rescaled_count += group.size();
    }
    return rescaled_count;
}

}  // namespace detail

/// In seconds. A width of 0 is one sample, and a step of 0 is the width.
struct Windowing {
    double width = 0;
    double step = 0;
};

/// Trials x channels x time, of MEG, EEG or spikes. Channels that are constant, or have a NaN, are excluded. Channels
/// in different physical units, such as tesla and volts, are brought to one scale.
class Epochs {
public:
    /// `times` are in seconds, one for each sample, and evenly spaced. `channel_names` is optional.
    Epochs(const Array& data, std::vector<double> times, std::vector<std::string> channel_names = {})
        : times_(std::move(times)), channel_names_(std::move(channel_names)) {
        if (data.extents.size() != 3 || data.values.empty())
            fail("epochs must have the shape trials x channels x time; got {}", data.shape());
        if (data.extents[2] != std::ssize(times_))
            fail("the last axis of the epochs must be time; got the shape {} and {} times", data.shape(),
                 times_.size());
        if (!channel_names_.empty() && data.extents[1] != std::ssize(channel_names_))
            fail("the second axis of the epochs must be channels; got the shape {} and {} channel names", data.shape(),
                 channel_names_.size());
        for (std::size_t index = 1; index < times_.size(); ++index) {
            if (!(std::abs(times_[index] - times_[index - 1] - get_sample_interval()) < 0.05 * get_sample_interval()))
                fail("times must increase in equal steps; sample {} is at {:g} s and its predecessor at {:g} s",
                     index + 1, times_[index], times_[index - 1]);
        }
        trial_count_ = data.extents[0];
        channel_series_.resize(data.extents[1], trial_count_ * get_sample_count());
        for (Index series = 0; series < trial_count_ * data.extents[1]; ++series)
            std::copy_n(&data.values[series * get_sample_count()], get_sample_count(),
                        &channel_series_(series % data.extents[1], series / data.extents[1] * get_sample_count()));
        screening_ = ChannelScreening::screen_channels(channel_series_);
        screening_.rescaled_count = detail::equalise_channel_units(channel_series_, screening_.usable_channels);
    }

    static std::vector<double> times_from(double start, double rate, Index sample_count) {
        if (!(rate > 0) || !std::isfinite(start + rate))
            fail("the sampling rate must be positive and finite, and the start time finite; got rate={:g}, start={:g}",
                 rate, start);
        std::vector<double> times(sample_count);
        for (Index sample = 0; sample < sample_count; ++sample)
            times[sample] = start + static_cast<double>(sample) / rate;
        return times;
    }

    Index trials() const { return trial_count_; }
    Index get_sample_count() const { return std::ssize(times_); }
    const std::vector<double>& times() const { return times_; }
    const ChannelScreening& get_screening() const { return screening_; }
    const std::vector<std::string>& get_channel_names() const { return channel_names_; }

    /// Returns the samples in the time interval [start, end).
    Range samples_between(double start, double end) const {
        const auto find_first_sample = [&](double time) {
            return std::ranges::lower_bound(times_, time - 1e-3 * get_sample_interval()) - times_.begin();
        };
        const Range sample_range{find_first_sample(start), find_first_sample(end)};
        if (sample_range.empty())
            fail("there are no samples from {:g} to {:g} s; the epochs span {:g} to {:g} s", start, end, times_.front(),
                 times_.back());
        return sample_range;
    }

    /// Width and step are rounded to whole samples. An incomplete last window is dropped.
    std::vector<Range> windows(const Windowing& windowing = {}) const {
        const auto convert_to_samples = [&](double seconds) {
            if (!(seconds >= 0 && seconds < get_sample_interval() * (static_cast<double>(get_sample_count()) + 0.5)))
                fail("a window width or step must be from 0 to the epoch duration, {:g} s; got {:g} s",
                     get_sample_interval() * static_cast<double>(get_sample_count()), seconds);
            return std::max<Index>(std::lround(seconds / get_sample_interval()), 1);
        };
        const Index width = convert_to_samples(windowing.width);
        const Index step = windowing.step == 0 ? width : convert_to_samples(windowing.step);
        std::vector<Range> sample_ranges;
        for (Index first = 0; first + width <= get_sample_count(); first += step)
            sample_ranges.push_back({first, first + width});
        return sample_ranges;
    }

    /// Returns the midpoint of each window, in seconds.
    std::vector<double> get_window_midpoints(const std::vector<Range>& windows) const {
        std::vector<double> midpoints(windows.size());
        for (std::size_t index = 0; index < windows.size(); ++index)
            midpoints[index] = (times_.at(windows[index].begin) + times_.at(windows[index].end - 1)) / 2;
        return midpoints;
    }

    /// Returns trials x usable channels, averaged over `window`.
    Matrix<double> patterns(Range window) const {
        if (window.empty() || window.begin < 0 || window.end > get_sample_count())
            fail("the window [{}, {}) must be a non-empty range of the epochs' {} samples", window.begin, window.end,
                 get_sample_count());
        return Matrix<double>::NullaryExpr(trial_count_, std::ssize(screening_.usable_channels),
                                           [&](Index trial, Index channel) {
                                               return channel_series_.row(screening_.usable_channels[channel])
                                                   .segment(trial * get_sample_count() + window.begin, window.size())
                                                   .mean();
                                           });
    }

    /// Keeps only `trials`, and screens the channels again.
    void retain_trials(const std::vector<Index>& trials) {
        const Index sample_count = get_sample_count();
        const Index rescaled_count = screening_.rescaled_count;
        trial_count_ = std::ssize(trials);
        Matrix<double> series(channel_series_.rows(), trial_count_ * sample_count);
        for (Index index = 0; index < trial_count_; ++index)
            series.middleCols(index * sample_count, sample_count) =
                channel_series_.middleCols(trials[index] * sample_count, sample_count);
        channel_series_ = std::move(series);
        screening_ = ChannelScreening::screen_channels(channel_series_);
        screening_.rescaled_count = rescaled_count;
    }

    /// Returns (channel, time) x trials, including unusable channels: the input of a searchlight with `over_time`.
    Matrix<double> make_channel_time_matrix() const {
        return Matrix<double>::NullaryExpr(
            channel_series_.rows() * get_sample_count(), trial_count_, [&](Index row, Index trial) {
                return channel_series_(row / get_sample_count(), trial * get_sample_count() + row % get_sample_count());
            });
    }

private:
    double get_sample_interval() const {
        return get_sample_count() > 1 ? (times_.back() - times_.front()) / static_cast<double>(get_sample_count() - 1)
                                      : 1;
    }

    std::vector<double> times_;
    std::vector<std::string> channel_names_;
    Index trial_count_ = 0;
    Matrix<double> channel_series_;  ///< Channels x (trial, time).
    ChannelScreening screening_;
};

}  // namespace dorsal
