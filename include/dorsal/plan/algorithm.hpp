#pragma once

#include "dorsal/plan/tiling.hpp"

namespace dorsal {

/// The filtering algorithm. All give the same values, up to rounding error.
enum class Algorithm {
    automatic,  ///< The algorithm with the lowest estimated cost.
    direct,     ///< A matrix product over each patch. Supports any shape.
    folded,     ///< Shares work among filters that mirror each other. Requires one input channel and stride 1.
    spectral,   ///< In the frequency domain, over space and time. Requires stride 1.
};

namespace plan {

constexpr bool is_applicable(Algorithm algorithm, const FilterDescriptor& bank, Index channel_count) {
    return algorithm == Algorithm::direct ||
           (bank.stride == Stride{} && (algorithm != Algorithm::folded || channel_count == 1));
}

/// Selects the CPU algorithm for an unpadded `bank`. Returns `requested` if it is applicable and not `automatic`.
inline Algorithm choose_algorithm(Algorithm requested, const BatchLayout& input, const FilterDescriptor& bank,
                                  const CostModelParameters& cost_parameters) {
    if (!is_applicable(Algorithm::spectral, bank, input.channels)) return Algorithm::direct;
    if (requested != Algorithm::automatic && is_applicable(requested, bank, input.channels)) return requested;

    const BatchLayout output = bank.infer_output(input);
    const auto cell_count = static_cast<double>(output.height * output.width);
    // The direct algorithm reloads its accumulators for each row of the window.
    const Index direct_tap_count = bank.window.time * bank.window.space * (bank.window.space * input.channels + 8);
    const double direct_cost =
        cell_count * static_cast<double>(output.frames() * round_up(bank.filter_count, 16) * direct_tap_count);
    const Index folded_tap_count = bank.window.count_cells() / 3 + 30;
    const double folded_cost =
        is_applicable(Algorithm::folded, bank, input.channels)
            ? cell_count * static_cast<double>(round_up(output.frames(), 16) * bank.filter_count * folded_tap_count)
            : std::numeric_limits<double>::infinity();
    // A transform distributes its rounding error over the whole tile, so it is selected only if 1.5 times faster.
    const double spectral_cost = 1.5 * choose_tiling(input, {&bank, 1}, cost_parameters).cost;
    if (spectral_cost < std::min(direct_cost, folded_cost)) return Algorithm::spectral;
    return folded_cost < direct_cost ? Algorithm::folded : Algorithm::direct;
}

}  // namespace plan
}  // namespace dorsal
