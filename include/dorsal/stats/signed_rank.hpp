#pragma once

#include "dorsal/stats/ranks.hpp"
#include "dorsal/stats/t_tests.hpp"

namespace dorsal::stats {

struct SignedRank {
    double statistic;  ///< The sum of the ranks of the positive differences.
    Index count;       ///< Differences of zero are dropped.
    double p;
    bool exact;
};

/// Wilcoxon's test that values are symmetric about `null_value`. Exact, ties included, for up to 500 values; beyond
/// that, by the normal approximation with the variance of the tied ranks.
inline SignedRank signed_rank(std::span<const double> values, double null_value = 0, Tail tail = Tail::two_sided) {
    constexpr Index max_exact_count = 500;
    detail::validate_sample(values, 1);
    std::vector<double> retained_values(values.begin(), values.end());
    std::erase(retained_values, null_value);
    std::vector<double> magnitudes(retained_values.size());
    std::ranges::transform(retained_values, magnitudes.begin(),
                           [&](double value) { return std::abs(value - null_value); });
    const std::vector<double> ranks = compute_ranks(magnitudes);
    const Index count = std::ssize(retained_values);
    double statistic = 0;
    for (Index i = 0; i < count; ++i) statistic += retained_values[i] > null_value ? ranks[i] : 0;

    if (count > max_exact_count) {
        const double mean = std::accumulate(ranks.begin(), ranks.end(), 0.0) / 2;
        const double variance = std::inner_product(ranks.begin(), ranks.end(), ranks.begin(), 0.0) / 4;
        const double erfc_argument = (statistic - mean) / std::sqrt(2 * variance);
        return {statistic, count,
                detail::compute_p_value(std::erfc(erfc_argument) / 2, std::erfc(-erfc_argument) / 2, tail), false};
    }
    // The distribution of twice the statistic, which is an integer even with ties, over all sign assignments.
    std::vector<double> probabilities(count * (count + 1) + 1);
    probabilities[0] = 1;
    Index max_sum = 0;
    for (const double rank : ranks) {
        const Index doubled_rank = std::lround(2 * rank);
        max_sum += doubled_rank;
        for (Index sum = max_sum; sum >= 0; --sum)
            probabilities[sum] =
                (probabilities[sum] + (sum >= doubled_rank ? probabilities[sum - doubled_rank] : 0)) / 2;
    }
    const auto observed = probabilities.begin() + std::lround(2 * statistic);
    return {statistic, count,
            detail::compute_p_value(std::accumulate(observed, probabilities.end(), 0.0),
                                    std::accumulate(probabilities.begin(), observed + 1, 0.0), tail),
            true};
}

/// Tests the differences a - b.
inline SignedRank paired_signed_rank(std::span<const double> a, std::span<const double> b,
                                     Tail tail = Tail::two_sided) {
    return signed_rank(detail::compute_differences(a, b), 0, tail);
}

}  // namespace dorsal::stats
