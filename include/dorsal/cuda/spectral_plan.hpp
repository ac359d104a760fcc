#pragma once

#include "dorsal/cuda/kernels/transforms.hpp"
#include "dorsal/plan/algorithm.hpp"

// The GPU's cost model for frequency-domain filtering. A cost counts values moved through device memory.

namespace dorsal::gpu {

/// The maximum tile extent along each axis, limited by the transforms' shared memory.
inline constexpr Index max_tile_length = 96;

/// Multiply-adds that take as long as moving one value.
inline constexpr double multiply_adds_per_value = 30;

struct SpectralPlan {
    plan::Tiling tiling;
    Index chunk_size = 0;  ///< Filters whose products are in memory together.
    bool caches_filter_spectra = false;
};

struct SpectralMemory {
    Index scratch_value_count = 0;
    Index cache_value_count = 0;  ///< The part of the scratch that may be cached between batches.
    Shape cached_tile{};          ///< If known, the filters' spectra exist already, for this tile.
};

class SpectralPlanner {
public:
    SpectralPlanner(const BatchLayout& input, std::span<const FilterDescriptor> banks, const SpectralMemory& memory)
        : input_(input), banks_(banks), memory_(memory), channel_count_(round_up(input.channels, channels_per_step)) {
        for (const FilterDescriptor& bank : banks) filter_count_ += bank.filter_count;
    }

    /// The cost is infinite if even the smallest tiles and chunks do not fit.
    SpectralPlan choose_plan() const {
        SpectralPlan best_plan = search_plan(std::min<Index>(64, round_up(filter_count_, 8)));
        if (std::isinf(best_plan.tiling.cost)) return search_plan(8);
        // Larger chunks read the input's spectra less often.
        const Shape tile = best_plan.tiling.get_tile_shape(input_.channels);
        while (best_plan.chunk_size < filter_count_) {
            const plan::TileCost larger_chunk_cost = estimate_cost(tile, best_plan.chunk_size + 64);
            if (larger_chunk_cost.scratch_per_pass +
                    best_plan.tiling.get_tiles_per_pass() * larger_chunk_cost.scratch_per_tile >
                memory_.scratch_value_count)
                break;
            best_plan.chunk_size += 64;
        }
        return best_plan;
    }

private:
    SpectralPlan search_plan(Index chunk_size) const {
        plan::TilingLimits limits{.max_scratch_size = memory_.scratch_value_count,
                                  .max_tiles_per_pass = 128,
                                  .max_tile = {0, max_tile_length, max_tile_length, max_tile_length}};
        if (memory_.cached_tile.is_known()) {
            limits.min_tile = memory_.cached_tile;
            limits.max_tile = memory_.cached_tile;
        }
        plan::Tiling tiling = plan::search_tilings(input_, banks_, limits,
                                                   [&](const Shape& tile) { return estimate_cost(tile, chunk_size); });
        const bool is_cached = can_cache_filter_spectra(tiling.get_tile_shape(input_.channels));
        return {std::move(tiling), chunk_size, is_cached};
    }

    static Index count_cells(const Shape& tile) { return tile.time * tile.height * tile.width; }

    bool can_cache_filter_spectra(const Shape& tile) const {
        return memory_.cached_tile.is_known() ||
               count_cells(tile) * channel_count_ * filter_count_ <= memory_.cache_value_count;
    }

    plan::TileCost estimate_cost(const Shape& tile, Index chunk_size) const {
        const Index cell_count = count_cells(tile);
        const bool is_cached = can_cache_filter_spectra(tile);
        const double transform_cost =
            static_cast<double>(tile.time + tile.height + tile.width) / 2 / multiply_adds_per_value;
        const auto channel_count = static_cast<double>(channel_count_);
        const auto filter_count = static_cast<double>(filter_count_);
        // Tensor cores take a product's two multiply-adds for each channel in the time of one.
        const double cost_per_cell = channel_count * (6 + transform_cost) +
                                     filter_count * (3 + transform_cost / 2 + channel_count / multiply_adds_per_value);
        const Index stored_filter_count = memory_.cached_tile.is_known() ? 0 : is_cached ? filter_count_ : chunk_size;
        // Each transform needs scratch of up to twice its result.
        return {.per_tile = static_cast<double>(cell_count) * cost_per_cell,
                .per_pass = static_cast<double>(cell_count) * channel_count * filter_count * (is_cached ? 1.5 : 4),
                .scratch_per_tile = cell_count * (channel_count_ + std::max(channel_count_, 2 * chunk_size)),
                .scratch_per_pass =
                    cell_count * channel_count_ * (stored_filter_count + 2 * std::min<Index>(chunk_size, 32))};
    }

    const BatchLayout& input_;
    std::span<const FilterDescriptor> banks_;
    SpectralMemory memory_;
    Index channel_count_;  ///< With padding.
    Index filter_count_ = 0;
};

/// Returns whether spectral filtering applies to `bank` on `input`, and is `requested_algorithm` or expected to be
/// clearly faster.
inline bool prefers_spectral(Algorithm requested_algorithm, const BatchLayout& input, const FilterDescriptor& bank,
                             Index scratch_value_count) {
    if (bank.pad != Pad::none || !plan::is_applicable(Algorithm::spectral, bank, input.channels) ||
        std::max(bank.window.space, bank.window.time) > max_tile_length)
        return false;
    if (requested_algorithm != Algorithm::automatic) return requested_algorithm == Algorithm::spectral;
    const BatchLayout output = bank.infer_output(input);
    const Index padded_output_size = output.size() / bank.filter_count * round_up(bank.filter_count, 24);
    const double direct_cost = static_cast<double>(padded_output_size) *
                               static_cast<double>(bank.window.count_cells() * input.channels) /
                               multiply_adds_per_value;
    // A transform spreads its rounding error over the tile, so the direct kernel is preferred at similar cost.
    return 1.5 * SpectralPlanner(input, {&bank, 1}, {scratch_value_count}).choose_plan().tiling.cost < direct_cost;
}

}  // namespace dorsal::gpu
