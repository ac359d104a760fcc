#pragma once

#include <mutex>

#include "dorsal/cpu/backend.hpp"
#include "dorsal/cpu/panel.hpp"
#include "dorsal/plan/searchlight.hpp"

namespace dorsal {

/// Scores prepared `rdms`, a row for each centre, against every permutation of every model, as one matrix product whose
/// permuted operand is generated one panel at a time.
inline plan::NullCounts count_permutation_exceedances(const Cpu& backend, const Matrix<float>& rdms,
                                                      const Matrix<double>& scores,
                                                      const plan::PermutedModels& models) {
    constexpr Index panel_width = 64;
    constexpr Index panel_depth = 320;
    const Index centre_count = rdms.rows();
    const Index round_count = models.permutations.rows();
    const Index condition_count = models.permutations.cols();
    const std::vector<std::int32_t> pair_indices = plan::make_pair_indices(condition_count);
    const cpu::Resources resources = backend.get_resources();
    plan::NullCounts counts{Matrix<std::int32_t>::Zero(scores.cols(), centre_count),
                            Matrix<float>(scores.cols(), round_count)};
    std::vector<std::array<cpu::Panel<float>, 2>> scratch(resources.thread_count);
    std::mutex counts_mutex;
    parallel_for(resources.thread_count, scores.cols() * ceil_div(round_count, panel_width),
                 [&](Index task, Index worker) {
                     const Index model = task % scores.cols();
                     const Index first_round = task / scores.cols() * panel_width;
                     const Index panel_round_count = std::min(panel_width, round_count - first_round);
                     auto& [permuted, products] = scratch[worker];
                     permuted.resize(panel_depth, panel_width);
                     products.resize(centre_count, panel_width);
                     const float* square_rdm = &models.square_rdms(model, 0);
                     for (Index first_term = 0; first_term < rdms.cols(); first_term += panel_depth) {
                         const Index term_count = std::min(panel_depth, rdms.cols() - first_term);
                         for (Index round = 0; round < panel_round_count; ++round) {
                             const std::int32_t* permutation = &models.permutations(first_round + round, 0);
                             const std::int32_t* pairs = &pair_indices[2 * first_term];
                             for (Index term = 0; term < term_count; ++term)
                                 permuted[term][round] = square_rdm[permutation[pairs[2 * term]] * condition_count +
                                                                    permutation[pairs[2 * term + 1]]];
                         }
                         DORSAL_DISPATCH(resources.instruction_set, multiply<float>)
                         ({{&rdms(0, first_term), rdms.cols()},
                           permuted.get_view(),
                           products.get_mutable_view(),
                           centre_count,
                           panel_width,
                           term_count,
                           first_term == 0 ? cpu::StoreMode::assign : cpu::StoreMode::add});
                     }
                     std::vector<std::int32_t> exceedance_counts(centre_count);
                     std::array<float, panel_width> maxima{};
                     maxima.fill(-HUGE_VALF);
                     for (Index centre = 0; centre < centre_count; ++centre) {
                         const auto threshold = static_cast<float>(scores(centre, model) - plan::float_tie_tolerance);
                         float* row = products[centre];
                         std::fill(row + panel_round_count, row + panel_width, -HUGE_VALF);
                         std::int32_t count = 0;
                         for (Index round = 0; round < panel_width; ++round) {
                             count += row[round] >= threshold ? 1 : 0;
                             maxima[round] = row[round] > maxima[round] ? row[round] : maxima[round];
                         }
                         exceedance_counts[centre] = count;
                     }
                     std::copy_n(maxima.begin(), panel_round_count, &counts.maxima(model, first_round));
                     const std::scoped_lock lock(counts_mutex);
                     for (Index centre = 0; centre < centre_count; ++centre)
                         counts.exceedance_counts(model, centre) += exceedance_counts[centre];
                 });
    return counts;
}

/// Returns an empty scorer: the searchlight's generic host code is the CPU implementation.
inline plan::BlockScorer make_sphere_rsa_scorer(const Cpu& /*backend*/, const plan::SphereRsaArguments& /*arguments*/) {
    return {};
}

}  // namespace dorsal
