#pragma once

#include "dorsal/cuda/kernels/spatial_filter.hpp"

// One-channel float32 filters at stride 1, as sums of the parity parts of plan/parity_parts.hpp. A patch is folded
// across its middle row and column, so each part needs a quarter of the taps.

namespace dorsal::gpu {

/// A block's accumulators hold this many parts of a parity: those of 8 directions x 3 speeds of moving Gabors.
constexpr int get_part_capacity(int parity) {
    return parity == 0 ? 9 : parity == 3 ? 3 : 6;
}

constexpr int get_first_part(int parity) {
    return parity == 0 ? 0 : 3 + 6 * parity;
}

/// Consecutive filters whose distinct parts fit the accumulators.
struct FoldedGroup {
    Range filters;
    Lanes<int> parts[filters_per_block];    ///< For each filter and parity, an accumulator's index.
    Lanes<float> signs[filters_per_block];  ///< For each filter and parity, a factor: 1, -1 or 0.
};

/// How a group's weights are stored: segments x row pairs x column pairs x parities x taps x parts, with each parity
/// padded to whole Lanes. A segment is up to `tap_count` frames of the window.
struct FoldedWeightLayout {
    int tap_count;

    /// A thread's four frames and five taps span the two Lanes that it loads. Longer windows advance one at a time.
    static constexpr FoldedWeightLayout choose_for_window(Index window_frames) {
        return {window_frames <= 3 ? 3 : window_frames == 5 ? 5 : 4};
    }

    constexpr int get_segment_count(Window window) const { return static_cast<int>(ceil_div(window.time, tap_count)); }

    /// In Lanes, within one cell pair. Parity 4 gives the size of a pair.
    constexpr int get_parity_offset(int parity) const {
        int offset = 0;
        for (int i = 0; i < parity; ++i) offset += (tap_count * get_part_capacity(i) + 3) / 4;
        return offset;
    }

    /// In Lanes.
    constexpr Index get_group_size(Window window) const {
        const Index pair_count = plan::get_folded_length(window.space);
        return get_segment_count(window) * pair_count * pair_count * get_parity_offset(4);
    }

    /// Returns the size, in Lanes, of the input that a block's tile reads.
    constexpr Index get_input_size(Window window) const {
        using Arguments = SpatialFilterArguments<float>;
        return (get_segment_count(window) + 1) * (Arguments::tile_height + window.space - 1) *
               (Arguments::tile_width + window.space - 1);
    }

    constexpr Index get_shared_bytes(Window window) const {
        return std::max((get_group_size(window) + get_input_size(window)) * Index{sizeof(Lanes<float>)},
                        Index{SpatialFilterArguments<float>::response_bytes});
    }
};

template <int TapCount>
struct FoldedFilterKernel : LaunchBounds<SpatialFilterArguments<float>::thread_count, 3> {
    using Arguments = SpatialFilterArguments<float>;
    using Frames = Lanes<float>;

    Arguments arguments;
    const FoldedGroup* groups;
    const Frames* weights;

    LaunchShape get_launch_shape() const {
        return {arguments.get_block_count(), Arguments::thread_count,
                get_layout().get_shared_bytes(arguments.bank.filtering.window)};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Window window = arguments.bank.filtering.window;
        const auto tile = arguments.get_tile(thread.block_index);
        Frames* shared = thread.template get_shared<Frames>();
        const auto weight_count = static_cast<int>(get_layout().get_group_size(window));
        for (int i = thread.index; i < weight_count; i += Arguments::thread_count)
            thread.copy_async(shared + i, weights + Index{tile.filter_group} * weight_count + i);
        thread.commit_copies();
        load_input(thread, tile, shared + weight_count);
        thread.template wait_for_copies<0>();
        thread.synchronize();

        Frames parts[filters_per_block] = {};
        const Frames squared_norms = correlate(thread.index, shared + weight_count, shared, parts);
        thread.synchronize();

        // Registers cannot be indexed at run time, so the parts are staged in the thread's column of shared memory.
        Frames* column = shared + thread.index;
        DORSAL_GPU_UNROLL
        for (int part = 0; part < filters_per_block; ++part) column[part * Arguments::response_pitch] = parts[part];
        const FoldedGroup& group = groups[tile.filter_group];
        Frames products[filters_per_block] = {};
        DORSAL_GPU_UNROLL
        for (int filter = 0; filter < filters_per_block; ++filter) {
            const Lanes<int> indices = group.parts[filter];
            const Frames signs = group.signs[filter];
            DORSAL_GPU_UNROLL
            for (int parity = 0; parity < 4; ++parity)
                products[filter] += column[indices[parity] * Arguments::response_pitch] * signs[parity];
        }
        arguments.pool_responses(thread, tile, group.filters, products, squared_norms);
    }

private:
    static constexpr int frame_count = Frames::size + TapCount - 1;  ///< Input frames of a thread, in one segment.

    static constexpr FoldedWeightLayout get_layout() { return {TapCount}; }

    /// Stores the padded input as groups of frames x rows x columns.
    template <class Thread>
    DORSAL_DEVICE void load_input(const Thread& thread, const Arguments::Tile& tile, Frames* staged) const {
        const FilterDescriptor& filtering = arguments.bank.filtering;
        const auto side = static_cast<int>(filtering.window.space);
        const auto padding = static_cast<int>(filtering.get_leading_padding(side));
        const int pitch = Arguments::tile_width + side - 1;
        const int cell_count = (Arguments::tile_height + side - 1) * pitch;
        for (int segment = 0; segment <= get_layout().get_segment_count(filtering.window); ++segment) {
            const Index first_frame = tile.frames.first_input + Index{segment} * Frames::size;
            for (int cell = thread.index; cell < cell_count; cell += Arguments::thread_count) {
                staged[segment * cell_count + cell] = Frames::generate([&](int i) {
                    const float* value =
                        arguments.find_cell(tile.frames.clip, first_frame + i, tile.top + cell / pitch - padding,
                                            tile.left + cell % pitch - padding);
                    return value != nullptr ? *value : 0.0F;
                });
            }
        }
    }

    /// Adds to each part's dot products, and returns the patches' squared norms.
    DORSAL_DEVICE Frames correlate(int cell, const Frames* staged, const Frames* weight,
                                   Frames (&parts)[filters_per_block]) const {
        const Window window = arguments.bank.filtering.window;
        const auto side = static_cast<int>(window.space);
        const int pitch = Arguments::tile_width + side - 1;
        const int segment_size = (Arguments::tile_height + side - 1) * pitch;
        const Frames* patch = staged + cell / Arguments::tile_width * pitch + cell % Arguments::tile_width;
        Frames squared_norms{};
        for (auto remaining_tap_count = static_cast<int>(window.time); remaining_tap_count > 0;
             remaining_tap_count -= TapCount) {
            float squared_frame_norms[frame_count] = {};
            int far_y = side - 1;
            for (int near_y = 0; near_y <= far_y; ++near_y) {
                int far_x = side - 1;
                for (int near_x = 0; near_x <= far_x; ++near_x) {
                    const int offsets[4] = {far_y * pitch + far_x, far_y * pitch + near_x, near_y * pitch + far_x,
                                            near_y * pitch + near_x};
                    // A middle row or column is read twice, and has no odd part.
                    const float duplicate_weight = (near_y == far_y ? 0.5F : 1.0F) * (near_x == far_x ? 0.5F : 1.0F);
                    float folded[4][frame_count];
                    fold_corners(patch, segment_size, offsets, duplicate_weight, folded, squared_frame_norms);
                    accumulate<0>(folded[0], weight, parts);
                    if (near_x != far_x) accumulate<1>(folded[1], weight, parts);
                    if (near_y != far_y) accumulate<2>(folded[2], weight, parts);
                    if (near_x != far_x && near_y != far_y) accumulate<3>(folded[3], weight, parts);
                    weight += get_layout().get_parity_offset(4);
                    --far_x;
                }
                --far_y;
            }
            DORSAL_GPU_UNROLL
            for (int tap = 0; tap < TapCount; ++tap) {
                if (tap < remaining_tap_count)
                    squared_norms += Frames::generate([&](int i) { return squared_frame_norms[tap + i]; });
            }
            patch += segment_size;
        }
        return squared_norms;
    }

    DORSAL_DEVICE static void fold_corners(const Frames* patch, int segment_size, const int (&offsets)[4],
                                           float duplicate_weight, float (&folded)[4][frame_count],
                                           float (&squared_norms)[frame_count]) {
        DORSAL_GPU_UNROLL
        for (int corner = 0; corner < 4; ++corner) {
            const Frames loaded[2] = {patch[offsets[corner]], patch[offsets[corner] + segment_size]};
            DORSAL_GPU_UNROLL
            for (int i = 0; i < frame_count; ++i) folded[corner][i] = loaded[i / Frames::size][i % Frames::size];
        }
        DORSAL_GPU_UNROLL
        for (int i = 0; i < frame_count; ++i) {
            squared_norms[i] += duplicate_weight * (folded[0][i] * folded[0][i] + folded[1][i] * folded[1][i] +
                                                    folded[2][i] * folded[2][i] + folded[3][i] * folded[3][i]);
            apply_sum_and_difference(folded[0][i], folded[1][i]);
            apply_sum_and_difference(folded[2][i], folded[3][i]);
            apply_sum_and_difference(folded[0][i], folded[2][i]);
            apply_sum_and_difference(folded[1][i], folded[3][i]);
        }
    }

    template <int Parity>
    DORSAL_DEVICE static void accumulate(const float (&folded)[frame_count], const Frames* pair_weights,
                                         Frames (&parts)[filters_per_block]) {
        constexpr int capacity = get_part_capacity(Parity);
        constexpr int offset = get_layout().get_parity_offset(Parity);
        Frames loaded{};
        DORSAL_GPU_UNROLL
        for (int index = 0; index < TapCount * capacity; ++index) {
            if (index % Frames::size == 0) loaded = pair_weights[offset + index / Frames::size];
            Frames& sums = parts[get_first_part(Parity) + index % capacity];
            DORSAL_GPU_UNROLL
            for (int i = 0; i < Frames::size; ++i)
                sums[i] += folded[index / capacity + i] * loaded[index % Frames::size];
        }
    }
};

}  // namespace dorsal::gpu
