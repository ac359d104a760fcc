#pragma once

#include <limits>
#include <span>

#include "dorsal/plan/fourier.hpp"
#include "dorsal/plan/operations.hpp"

// Splits a batch into equal, overlapping tiles for frequency-domain filtering.
//
// Each pass rebuilds or rereads the filters' spectra, and applies them to many tiles. Larger tiles waste less on
// overlap; more tiles share a pass's fixed cost. Each backend's cost model selects the tile size.

namespace dorsal::plan {

/// The machine parameters of the CPU cost model.
struct CostModelParameters {
    Index max_scratch_size = 0;  ///< In values.
    int thread_count = 1;

    /// Returns the number of filters whose spectra are built and used together.
    static constexpr Index get_filter_block_size() { return 32; }

    /// Reserves 1/8 of `free_bytes` for rounded sizes and small buffers.
    template <class T>
    static constexpr CostModelParameters from_free_memory(Index free_bytes, int thread_count) {
        return {free_bytes / 8 * 7 / Index{sizeof(T)}, thread_count};
    }
};

/// At stride 1, returns the output frame whose window starts at `first_input`, or -1 if that window exceeds its clip.
inline Index find_output_frame(const BatchLayout& input, const BatchLayout& output, Index first_input) {
    if (first_input >= input.frames()) return -1;
    const Index clip = input.find_clip_index(first_input);
    const Index frame = output.frame_offsets[clip] + first_input - input.frame_offsets[clip];
    return output.get_frame_range(clip).contains(frame) ? frame : -1;
}

/// Tiles along one axis. Each owns the outputs from its origin to the next tile's.
struct AxisTiles {
    Index length = 0;
    std::vector<Index> origins{};

    Index get_tile_count() const { return std::ssize(origins); }

    /// Returns the outputs that `tile` owns and whose windows, of length `window`, lie inside it.
    Range get_output_range(Index tile, Index window, Index input_extent) const {
        const Index valid_end = std::min(origins[tile] + length, input_extent) - window + 1;
        return {origins[tile], tile + 1 < get_tile_count() ? std::min(valid_end, origins[tile + 1]) : valid_end};
    }
};

/// A tile's index along each axis.
struct TileCoordinates {
    Index time;
    Index row;
    Index column;
};

struct Tiling {
    AxisTiles time{};
    AxisTiles rows{};
    AxisTiles columns{};
    Index pass_count = 1;
    double cost = std::numeric_limits<double>::infinity();  ///< In multiply-adds at peak throughput.

    Index get_tiles_per_frame() const { return rows.get_tile_count() * columns.get_tile_count(); }
    Index get_tile_count() const { return time.get_tile_count() * get_tiles_per_frame(); }
    Index get_tiles_per_pass() const { return ceil_div(get_tile_count(), pass_count); }
    Shape get_tile_shape(Index channel_count) const {
        return {channel_count, time.length, rows.length, columns.length};
    }
    TileCoordinates get_coordinates(Index tile) const {
        return {tile / get_tiles_per_frame(), tile / columns.get_tile_count() % rows.get_tile_count(),
                tile % columns.get_tile_count()};
    }
};

/// Returns the number of values in a block of filters after folding and the transform along their rows.
constexpr Index get_filter_rows_size(const Shape& tile, Window window) {
    return 4 * get_folded_length(window.time) * get_folded_length(window.space) * tile.width * tile.channels *
           CostModelParameters::get_filter_block_size();
}

/// Returns tiles of `length` cells that cover every position of each of `windows` inside each segment
/// [starts[i], starts[i + 1]). A tile may span several segments.
inline AxisTiles make_axis_tiles(std::span<const Index> starts, std::span<const Index> windows, Index length) {
    const Index end = starts.back();
    const auto find_window_origin = [&](Index position, Index window) {
        for (auto next = std::ranges::upper_bound(starts, position); next != starts.end(); ++next) {
            if (position + window <= *next) return position;
            position = *next;
        }
        return end;
    };
    AxisTiles tiles{.length = length};
    for (Index origin = 0; origin < end;) {
        tiles.origins.push_back(origin);
        Index next = end;
        for (const Index window : windows)
            next = std::min(next, find_window_origin(origin + length - window + 1, window));
        origin = next;
    }
    return tiles;
}

/// For each tile count that can cover an axis, returns the tiles of minimum even length. Lengths are within `lengths`,
/// which is inclusive, unless a window is longer.
inline std::vector<AxisTiles> make_candidate_tiles(std::span<const Index> starts, std::span<const Index> windows,
                                                   Range lengths) {
    const Index min_length = std::max(round_up(*std::ranges::max_element(windows), 2), lengths.begin);
    const Index max_length = std::max(min_length, lengths.end);
    std::vector<AxisTiles> candidates;
    for (Index length = min_length; length <= max_length; length += 2) {
        AxisTiles tiles = make_axis_tiles(starts, windows, length);
        if (candidates.empty() || tiles.get_tile_count() < candidates.back().get_tile_count())
            candidates.push_back(std::move(tiles));
        if (candidates.back().get_tile_count() == 1) break;
    }
    return candidates;
}

/// The cost in multiply-adds and the scratch size in values, for one tile shape.
struct TileCost {
    double per_tile = 0;
    double per_pass = 0;
    Index scratch_per_tile = 0;
    Index scratch_per_pass = 0;
};

/// The constant terms model memory traffic and shuffles, in multiply-adds per value.
inline TileCost estimate_tile_cost(const Shape& tile, std::span<const FilterDescriptor> banks,
                                   const CostModelParameters& cost_parameters) {
    const Index filter_block_size = CostModelParameters::get_filter_block_size();
    const auto to_double = [](Index value) { return static_cast<double>(value); };
    const Index cell_count = tile.time * tile.height * tile.width;
    TileCost cost{.per_tile = to_double(tile.size()) * (to_double(tile.time + tile.height + tile.width) / 2 + 150),
                  .scratch_per_tile = tile.size() + cell_count * filter_block_size};
    for (const FilterDescriptor& bank : banks) {
        const Shape output_shape = bank.infer_output(tile);
        const double filter_count = to_double(round_up(bank.filter_count, 16));
        const double inverse_cost =
            to_double(output_shape.time) / 2 *
            (1 + (to_double(output_shape.width) * (1 + to_double(output_shape.height) / to_double(tile.width)) + 100) /
                     to_double(tile.time));
        cost.per_tile += filter_count * to_double(cell_count) * (2 * to_double(tile.channels) + 20 + inverse_cost);

        const Index frame_count = 2 * get_folded_length(bank.window.time);
        const Index side = 2 * get_folded_length(bank.window.space);
        const double rebuild_cost = to_double(cell_count) * (to_double(frame_count) / 2 + 8) +
                                    to_double(frame_count * tile.height * tile.width) * (to_double(side) / 2 + 16) +
                                    to_double(frame_count * side * (tile.width + side)) * 40;
        cost.per_pass += filter_count * to_double(tile.channels) * rebuild_cost;
        const Index scratch_size = get_filter_rows_size(tile, bank.window) +
                                   frame_count * 32 * cost_parameters.thread_count * tile.channels * filter_block_size;
        cost.scratch_per_pass = std::max(cost.scratch_per_pass, scratch_size);
    }
    return cost;
}

struct TilingLimits {
    Index max_scratch_size = 0;  ///< In values.
    Index max_tiles_per_pass = 0;
    Shape min_tile{0, 0, 0, 0};
    Shape max_tile{};
};

/// Returns the tiling that minimises `estimate_cost(get_tile_shape)` within `limits`. If none fits, returns the one
/// with the smallest scratch size, with an infinite cost. `banks` must be unpadded, have stride 1 and fit every clip.
template <class CostModel>
Tiling search_tilings(const BatchLayout& input, std::span<const FilterDescriptor> banks, const TilingLimits& limits,
                      const CostModel& estimate_cost) {
    std::vector<Index> durations;
    std::vector<Index> sides;
    for (const FilterDescriptor& bank : banks) {
        durations.push_back(bank.window.time);
        sides.push_back(bank.window.space);
    }
    const auto& [max_scratch_size, max_tiles_per_pass, min_tile, max_tile] = limits;
    const auto time_candidates = make_candidate_tiles(input.frame_offsets, durations, {min_tile.time, max_tile.time});
    const auto row_candidates =
        make_candidate_tiles(std::array<Index, 2>{0, input.height}, sides, {min_tile.height, max_tile.height});
    const auto column_candidates =
        make_candidate_tiles(std::array<Index, 2>{0, input.width}, sides, {min_tile.width, max_tile.width});

    Tiling best{time_candidates.front(), row_candidates.front(), column_candidates.front()};
    best.pass_count = best.get_tile_count();
    for (const AxisTiles& time : time_candidates) {
        for (const AxisTiles& rows : row_candidates) {
            for (const AxisTiles& columns : column_candidates) {
                const TileCost tile_estimate =
                    estimate_cost(Shape{input.channels, time.length, rows.length, columns.length});
                const Index tile_capacity =
                    (max_scratch_size - tile_estimate.scratch_per_pass) / tile_estimate.scratch_per_tile;
                if (tile_capacity < 1) continue;
                const Index tile_count = time.get_tile_count() * rows.get_tile_count() * columns.get_tile_count();
                const Index pass_count = ceil_div(tile_count, std::min(tile_capacity, max_tiles_per_pass));
                const double cost = static_cast<double>(tile_count) * tile_estimate.per_tile +
                                    static_cast<double>(pass_count) * tile_estimate.per_pass;
                if (cost < best.cost) best = {time, rows, columns, pass_count, cost};
            }
        }
    }
    return best;
}

/// Selects the CPU tiling. With more than 64 tiles in a pass, the products of one frequency exceed the cache.
inline Tiling choose_tiling(const BatchLayout& input, std::span<const FilterDescriptor> banks,
                            const CostModelParameters& cost_parameters) {
    Shape max_tile{0, 128, 128, 128};
    for (const FilterDescriptor& bank : banks) {
        max_tile.time = std::max(max_tile.time, 2 * round_up(bank.window.time, 2));
        max_tile.height = std::max(max_tile.height, 2 * round_up(bank.window.space, 2));
    }
    max_tile.width = max_tile.height;
    return search_tilings(
        input, banks,
        {.max_scratch_size = cost_parameters.max_scratch_size, .max_tiles_per_pass = 64, .max_tile = max_tile},
        [&](const Shape& tile) { return estimate_tile_cost(tile, banks, cost_parameters); });
}

}  // namespace dorsal::plan
