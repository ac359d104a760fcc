#pragma once

#include <span>

#include "dorsal/stats/resampling.hpp"

namespace dorsal::stats {

/// The multiplicity of each item in a sample.
using Counts = std::span<const double>;

/// Computes one or more statistics of a sample. It is called concurrently from several threads.
using WeightedStatistic = std::function<std::vector<double>(Counts)>;

/// The factors that are sampled with replacement, and therefore those that inference generalises over.
enum class Resample { stimuli, subjects, both };

/// Returns `over`, or `Resample::stimuli` for a single subject, which allows inference over stimuli only.
inline Resample resolve_resampled_factors(Resample factors, Index subject_count) {
    if (factors == Resample::subjects && subject_count < 2)
        fail("resampling subjects requires at least 2 subjects; got {}", subject_count);
    return subject_count < 2 ? Resample::stimuli : factors;
}

inline std::vector<double> make_unit_counts(Index item_count) {
    std::vector<double> counts(item_count, 1);
    return counts;
}

inline std::vector<double> draw_with_replacement(Index item_count, Random& random) {
    std::vector<double> counts(item_count);
    for (Index draw_index = 0; draw_index < item_count; ++draw_index) ++counts[random.generate_index(item_count)];
    return counts;
}

/// Returns the item indices in ascending order, with index i repeated counts[i] times.
inline std::vector<Index> expand_counts(Counts counts) {
    std::vector<Index> indices;
    for (Index item = 0; item < std::ssize(counts); ++item)
        indices.insert(indices.end(), static_cast<std::size_t>(counts[item]), item);
    return indices;
}

/// An item whose count is 0 is ignored, even if its value is NaN.
inline double compute_weighted_mean(std::span<const double> values, Counts counts) {
    double sum = 0;
    double total_count = 0;
    for (std::size_t item = 0; item < values.size(); ++item) {
        sum += counts[item] > 0 ? counts[item] * values[item] : 0;
        total_count += counts[item];
    }
    return sum / total_count;
}

/// Returns the distribution of each output of `statistic` over samples of `item_count` items drawn with replacement.
inline std::vector<ResamplingDistribution> bootstrap(Index item_count, const WeightedStatistic& statistic,
                                                     const ResamplingOptions& options = {}) {
    if (item_count < 2) fail("a bootstrap requires at least 2 items; got {}", item_count);
    return collect_rounds(options, "Bootstrapping",
                          [&](Index, Random& random) { return statistic(draw_with_replacement(item_count, random)); });
}

}  // namespace dorsal::stats
