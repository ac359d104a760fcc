#pragma once

#include "dorsal/stats/permutation_scheme.hpp"
#include "dorsal/stats/resampling.hpp"

namespace dorsal::stats {

struct PermutationTest {
    double score = not_a_number;
    double p = not_a_number;            ///< One-sided: the null probability of a score >= `score`.
    double corrected_p = not_a_number;  ///< Corrected for the number of scores, by the maximum statistic.
    Index rounds = 0;
    bool exact = false;  ///< Whether all permutations were enumerated.
};

/// Computes one or more scores with item order[i] at index i. It is called concurrently from several threads.
using PermutationStatistic = std::function<std::vector<double>(const std::vector<Index>& order)>;

/// Returns the lowest score that ties with `score` within `tolerance`, which is relative if |score| > 1.
inline double compute_tie_threshold(double score, double tolerance = 1e-12) {
    return score - tolerance * std::max(1.0, std::abs(score));
}

/// p = (1 + rounds that score at least as high) / (1 + rounds), or the exact fraction if there are at most
/// `options.rounds` permutations. A NaN round counts as at least as high. The maximum statistic uses scores that are
/// standardised by their null distributions, so that a high-variance score does not dominate the others.
inline std::vector<PermutationTest> permutation_test(const Shuffle& shuffle, const PermutationStatistic& statistic,
                                                     ResamplingOptions options = {}) {
    options.validate();
    const std::vector<double> observed = statistic(make_indices(shuffle.items()));
    const Index exact_count = shuffle.count_permutations(options.rounds);
    if (exact_count > 0) options.rounds = exact_count;
    std::vector<ResamplingDistribution> null_distributions =
        collect_rounds(options, "Permuting", [&](Index round, Random& random) {
            return statistic(exact_count > 0 ? shuffle.get_permutation(round) : shuffle.draw_permutation(random));
        });

    const auto compute_tail_fraction = [](const std::vector<double>& values, double threshold) {
        const auto lower_count =
            std::count_if(values.begin(), values.end(), [&](double value) { return value < threshold; });
        return static_cast<double>(std::ssize(values) - lower_count) / static_cast<double>(values.size());
    };
    std::vector<PermutationTest> tests;
    std::vector<double> standardised(observed.size(), -HUGE_VAL);
    std::vector<double> maxima(options.rounds + (exact_count > 0 ? 0 : 1), -HUGE_VAL);
    for (std::size_t index = 0; index < observed.size(); ++index) {
        tests.push_back({.score = observed[index], .rounds = options.rounds, .exact = exact_count > 0});
        if (std::isnan(observed[index])) continue;
        std::vector<double>& null_values = null_distributions[index].values;
        if (exact_count == 0) null_values.push_back(observed[index]);
        tests[index].p = compute_tail_fraction(null_values, compute_tie_threshold(observed[index]));
        const double mean = null_distributions[index].mean();
        const double standard_deviation = std::sqrt(null_distributions[index].compute_variance());
        if (!(mean - standard_deviation < compute_tie_threshold(mean))) continue;
        standardised[index] = (compute_tie_threshold(observed[index]) - mean) / standard_deviation;
        for (std::size_t round = 0; round < null_values.size(); ++round)
            maxima[round] = std::fmax(maxima[round], (null_values[round] - mean) / standard_deviation);
    }
    for (std::size_t index = 0; index < tests.size(); ++index)
        tests[index].corrected_p = std::max(tests[index].p, compute_tail_fraction(maxima, standardised[index]));
    return tests;
}

}  // namespace dorsal::stats
