#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/stats/bootstrap.hpp"

namespace dorsal {

/// In the unit of the times. Intervals are 95%, and NaN for one subject.
struct Latency {
    double peak = not_a_number;
    Interval peak_interval;
    double onset = not_a_number;  ///< When the rise to the peak crosses half of its height above chance.
    Interval onset_interval;
};

/// Returns the latencies of the mean of `curves`, subjects x times, with subjects bootstrapped. A curve with no effect
/// still has a peak, so test it first. The first significant time is omitted: it depends on noise and sample size.
inline Latency latency(const Matrix<double>& curves, const std::vector<double>& times, double chance = 0,
                       const ResamplingOptions& options = {}) {
    if (curves.cols() != std::ssize(times) || curves.size() == 0)
        fail("curves must be non-empty with one column per time; got {} x {} values and {} times", curves.rows(),
             curves.cols(), times.size());
    const Matrix<double> times_by_subjects = curves.transpose();
    const auto compute_peak_and_onset = [&](stats::Counts subject_counts) -> std::vector<double> {
        std::vector<double> heights(times.size());
        for (Index sample = 0; sample < times_by_subjects.rows(); ++sample)
            heights[sample] =
                stats::compute_weighted_mean(get_row_span(times_by_subjects, sample), subject_counts) - chance;
        const Index peak = argmax(heights);
        if (!(heights[peak] > 0)) return {not_a_number, not_a_number};
        const double half_height = heights[peak] / 2;
        Index onset_sample = peak;
        while (onset_sample > 0 && heights[onset_sample - 1] >= half_height) --onset_sample;
        if (onset_sample == 0) return {times[peak], not_a_number};
        return {times[peak], std::lerp(times[onset_sample - 1], times[onset_sample],
                                       (half_height - heights[onset_sample - 1]) /
                                           (heights[onset_sample] - heights[onset_sample - 1]))};
    };
    const std::vector<double> observed = compute_peak_and_onset(stats::make_unit_counts(curves.rows()));
    if (curves.rows() == 1) return {observed[0], {}, observed[1], {}};
    const std::vector<ResamplingDistribution> distributions =
        stats::bootstrap(curves.rows(), compute_peak_and_onset, options);
    return {observed[0], distributions[0].percentile_interval(), observed[1], distributions[1].percentile_interval()};
}

}  // namespace dorsal
