#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "dorsal/core/error.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/core/progress.hpp"
#include "dorsal/core/random.hpp"

namespace dorsal {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Interval {
    double low = not_a_number;
    double high = not_a_number;
};

/// A statistic's value in each round of resampling. NaN marks a degenerate round, such as one with a constant RDM.
struct ResamplingDistribution {
    std::vector<double> values;

    Index count_degenerate_rounds() const {
        return std::count_if(values.begin(), values.end(), [](double value) { return std::isnan(value); });
    }

    /// Excludes degenerate rounds.
    double mean() const {
        double sum = 0;
        for (const double value : values) sum += std::isnan(value) ? 0 : value;
        return sum / static_cast<double>(std::ssize(values) - count_degenerate_rounds());
    }

    double compute_variance() const {
        const double sample_mean = mean();
        double sum_of_squares = 0;
        for (const double value : values)
            sum_of_squares += std::isnan(value) ? 0 : (value - sample_mean) * (value - sample_mean);
        const Index count = std::ssize(values) - count_degenerate_rounds();
        return count > 1 ? sum_of_squares / static_cast<double>(count - 1) : not_a_number;
    }

    /// Returns the central interval that contains the fraction `level` of the non-degenerate rounds, interpolated as by
    /// numpy.quantile. Both bounds are NaN if all rounds are degenerate.
    Interval percentile_interval(double level = 0.95) const {
        if (!(level > 0 && level < 1)) fail("the interval level must be in (0, 1); got {:g}", level);
        std::vector<double> sorted = values;
        std::erase_if(sorted, [](double value) { return std::isnan(value); });
        if (sorted.empty()) return {};
        std::ranges::sort(sorted);
        const auto compute_quantile = [&](double probability) {
            const double position = probability * static_cast<double>(sorted.size() - 1);
            const auto lower_index = static_cast<std::size_t>(position);
            return std::lerp(sorted[lower_index], sorted[std::min(lower_index + 1, sorted.size() - 1)],
                             position - std::floor(position));
        };
        return {compute_quantile((1 - level) / 2), compute_quantile((1 + level) / 2)};
    }
};

/// Each round derives a separate random stream from `seed`. Results therefore do not depend on the number of threads,
/// and equal seeds give paired rounds across models.
struct ResamplingOptions {
    Index rounds = 10'000;
    Seed seed{};
    int threads = get_default_thread_count();
    Progress progress{};

    ResamplingOptions limit_rounds(Index max_rounds) const {
        ResamplingOptions limited_options = *this;
        limited_options.rounds = std::min(rounds, max_rounds);
        return limited_options;
    }

    void validate() const {
        constexpr Index max_rounds = 10'000'000;
        if (rounds < 1 || rounds > max_rounds)
            fail("the number of rounds must be from 1 to {}; got {}", max_rounds, rounds);
    }
};

/// Calls `body(range, worker)` in parallel on subranges of [0, permutation_count), and reports progress between
/// batches.
template <class Body>
void run_rounds(const ResamplingOptions& options, std::string_view task_name, Index round_count, const Body& body) {
    const Index batch_count = std::clamp<Index>(round_count / (Index{64} * std::max(options.threads, 1)), 1, 100);
    options.progress.update(task_name, 0, round_count);
    for (Index batch_index = 0; batch_index < batch_count; ++batch_index) {
        const Range batch = partition_range(round_count, batch_count, batch_index);
        parallel_for_ranges(options.threads, batch.size(), [&](Range local_range, Index worker) {
            body(Range{batch.begin + local_range.begin, batch.begin + local_range.end}, worker);
        });
        options.progress.update(task_name, batch.end, round_count);
    }
}

/// Returns the distribution over rounds of each output of `compute_round(round, random)`.
inline std::vector<ResamplingDistribution> collect_rounds(
    const ResamplingOptions& options, std::string_view task_name,
    const std::function<std::vector<double>(Index, Random&)>& compute_round) {
    options.validate();
    const auto run_round = [&](Index round) {
        Random random(options.seed, round);
        return compute_round(round, random);
    };
    std::vector<ResamplingDistribution> distributions;
    for (const double value : run_round(0)) distributions.push_back({std::vector(options.rounds, value)});
    run_rounds(options, task_name, options.rounds, [&](Range round_range, Index) {
        for (Index round = std::max<Index>(round_range.begin, 1); round < round_range.end; ++round) {
            const std::vector<double> values = run_round(round);
            if (values.size() != distributions.size())
                fail("the statistic returned {} values in round 0 but {} in round {}", distributions.size(),
                     values.size(), round);
            for (std::size_t index = 0; index < values.size(); ++index)
                distributions[index].values[round] = values[index];
        }
    });
    return distributions;
}

}  // namespace dorsal
