#pragma once

#include "dorsal/cpu/panel.hpp"
#include "dorsal/rsa/compare.hpp"
#include "dorsal/stats/permutation.hpp"

namespace dorsal::rsa {

using stats::PermutationTest;

namespace detail {

/// Unrolled by 4, which more than halves the run time at -O2.
inline void gather(const double* values, const Index* positions, Index count, double* output) {
    Index i = 0;
    for (; i + 4 <= count; i += 4) {
        const std::array chunk{values[positions[i]], values[positions[i + 1]], values[positions[i + 2]],
                               values[positions[i + 3]]};
        std::ranges::copy(chunk, output + i);
    }
    for (; i < count; ++i) output[i] = values[positions[i]];
}

/// Returns a function that computes each model's mean score with the subjects' stimuli permuted by `order`.
inline stats::PermutationStatistic make_permutation_statistic(const AlignedRdms& rdms,
                                                              const AnyComparator& comparator) {
    if (!comparator.make_operands || !rdms.is_complete) {
        return [&](const std::vector<Index>& order) {
            return compute_mean_scores(
                compute_score_table(rdms.models, resample_rdms(rdms.subjects, order), comparator),
                stats::make_unit_counts(std::ssize(rdms.subjects)));
        };
    }
    // A permutation only reorders the prepared values, and the mean of dot products is the dot product with the mean.
    cpu::Panel<double> models;
    models.resize(std::ssize(rdms.models), rdms.pair_count);
    for (Index model = 0; model < std::ssize(rdms.models); ++model)
        std::copy_n(comparator.make_operands(rdms.models[model].values()).left.begin(), rdms.pair_count, models[model]);
    Matrix<double> mean = Matrix<double>::Zero(rdms.condition_count, rdms.condition_count);
    for (const Rdm& subject : rdms.subjects) {
        const std::vector<double> right_operand = comparator.make_operands(subject.values()).right;
        Rdm::for_each_pair(rdms.condition_count, [&](Index pair, Index a, Index b) {
            mean(a, b) += right_operand[pair] / static_cast<double>(rdms.subjects.size());
            mean(b, a) = mean(a, b);
        });
    }
    return [&rdms, models = std::move(models), mean = std::move(mean)](const std::vector<Index>& order) {
        std::vector<double> scores(rdms.models.size());
        constexpr Index block_size = 1024;  // One block stays in the L1 cache during the loop over models.
        alignas(64) std::array<double, block_size> permuted;
        Index a = 0;
        Index b = 1;
        for (Index first_pair = 0; first_pair < rdms.pair_count; first_pair += block_size) {
            const Index size = std::min(block_size, rdms.pair_count - first_pair);
            for (Index filled_count = 0; filled_count < size;) {
                const Index count = std::min(size - filled_count, rdms.condition_count - b);
                gather(&mean(order[a], 0), &order[b], count, &permuted[filled_count]);
                filled_count += count;
                b += count;
                if (b < rdms.condition_count) continue;
                ++a;
                b = a + 1;
            }
            for (Index model = 0; model < std::ssize(scores); ++model)
                scores[model] += dot(Pairs(models[model] + first_pair, size), Pairs(permuted.data(), size));
        }
        return scores;
    };
}

}  // namespace detail

/// Permutes stimuli, rows and columns together, identically for every subject. `shuffle` restricts the permutations;
/// its items are in the condition order of the subjects' first labelled RDM.
inline std::vector<PermutationTest> permutation_test(const std::vector<Rdm>& models, RdmSpan subjects,
                                                     const AnyComparator& comparator = Spearman{},
                                                     const ResamplingOptions& options = {},
                                                     const std::optional<stats::Shuffle>& shuffle = {}) {
    const detail::AlignedRdms rdms(models, subjects);
    if (shuffle && shuffle->items() != rdms.condition_count)
        fail("the RDMs have {} conditions, but shuffle has {} items", rdms.condition_count, shuffle->items());
    return stats::permutation_test(shuffle.value_or(stats::Shuffle::make_unrestricted(rdms.condition_count)),
                                   detail::make_permutation_statistic(rdms, comparator), options);
}

inline PermutationTest permutation_test(const Rdm& model, RdmSpan subjects,
                                        const AnyComparator& comparator = Spearman{},
                                        const ResamplingOptions& options = {},
                                        const std::optional<stats::Shuffle>& shuffle = {}) {
    return permutation_test(std::vector{model}, subjects, comparator, options, shuffle)[0];
}

}  // namespace dorsal::rsa
