#pragma once

#include "dorsal/cuda/kernels/responses.hpp"

// Filtering without a transform. A block takes a tile of cells, a few consecutive frames and a group of filters. A
// thread takes one cell, with the frames in its Lanes. Responses are pooled in shared memory, so they never reach
// global memory.

namespace dorsal::gpu {

inline constexpr int filters_per_block = 24;

/// Consecutive output frames of one clip.
struct FrameGroup {
    Index first_output;
    Index output_count;
    Index first_input;  ///< The frame of the first window's first tap. Padding may put it outside `clip`.
    Range clip;         ///< The clip's input frames.
};

/// What the direct and the folded kernel share: the block's position, the input with its padding, and the pooling.
template <class T>
struct SpatialFilterArguments {
    using Frames = Lanes<T>;
    static constexpr int tile_height = 16;
    static constexpr int tile_width = 8;
    static constexpr int thread_count = tile_height * tile_width;
    static constexpr int response_pitch = thread_count + 1;  ///< Puts adjacent filters in different banks.
    static constexpr Index response_bytes = Index{filters_per_block} * response_pitch * sizeof(Frames);

    const T* input;
    int height;
    int width;
    int channel_count;
    const FrameGroup* frame_groups;
    Index frame_group_count;
    int filter_group_count;
    BankView<T> bank;

    struct Tile {
        int filter_group;
        int top;
        int left;
        FrameGroup frames;
    };

    constexpr int get_tile_rows() const { return (bank.output_height + tile_height - 1) / tile_height; }
    constexpr int get_tile_columns() const { return (bank.output_width + tile_width - 1) / tile_width; }
    Index get_block_count() const {
        return frame_group_count * get_tile_rows() * get_tile_columns() * filter_group_count;
    }

    DORSAL_DEVICE Tile get_tile(int block_index) const {
        const int column = block_index / filter_group_count;
        const int row = column / get_tile_columns();
        return {block_index % filter_group_count, row % get_tile_rows() * tile_height,
                column % get_tile_columns() * tile_width, frame_groups[row / get_tile_rows()]};
    }

    /// The first channel of an input cell, or null for a cell of zero padding. Other positions are clamped.
    DORSAL_DEVICE const T* find_cell(Range clip, Index frame, int y, int x) const {
        const Index clamped_frame = minimum(maximum(frame, clip.begin), clip.end - 1);
        const int row = minimum(maximum(y, 0), height - 1);
        const int column = minimum(maximum(x, 0), width - 1);
        if (bank.filtering.pad == Pad::same && (clamped_frame != frame || row != y || column != x)) return nullptr;
        return input + (clamped_frame * height * width + (row * width + column)) * channel_count;
    }

    /// Converts each thread's dot products with `filters` to responses, and pools the block's into the targets. It
    /// overwrites the shared memory from its start, where a thread writes only elements with its own index.
    template <class Thread>
    DORSAL_DEVICE void pool_responses(const Thread& thread, const Tile& tile, Range filters,
                                      const Frames (&products)[filters_per_block], Frames squared_norms) const {
        Frames* responses = thread.template get_shared<Frames>();
        const auto first_filter = static_cast<int>(filters.begin);
        const auto filter_count = static_cast<int>(filters.size());
        PatchNorm<T> norms[Frames::size];
        DORSAL_GPU_UNROLL
        for (int i = 0; i < Frames::size; ++i)
            norms[i] = PatchNorm<T>::from_squared_norm(squared_norms[i], bank.filtering.response.patch_epsilon);
        DORSAL_GPU_UNROLL
        for (int filter = 0; filter < filters_per_block; ++filter) {
            const int index = first_filter + minimum(filter, filter_count - 1);
            const Frames values = products[filter] * bank.get_gain(index) + bank.get_bias(index);
            responses[filter * response_pitch + thread.index] =
                Frames::generate([&](int i) { return bank.compute_response(values[i], norms[i]); });
        }
        thread.synchronize();
        // Each thread handles one filter, and adjacent threads write adjacent channels.
        constexpr int cells_per_step = thread_count / filters_per_block;
        const int filter = thread.index % filters_per_block;
        const int first_cell = thread.index / filters_per_block;
        if (filter >= filter_count || first_cell >= cells_per_step) return;
        for (int index = 0; index < bank.target_count; ++index) {
            Target<T> target = bank.targets[index];
            target.values += first_filter + filter;
            pool_into(thread, target, tile, responses + filter * response_pitch, first_cell, cells_per_step);
        }
    }

private:
    /// The part of a window that lies in a tile, counted from the tile's edge.
    struct Extent {
        int begin;
        int end;
    };

    DORSAL_DEVICE static Extent clip_window(Range window, int tile_begin, int tile_size) {
        return {maximum(static_cast<int>(window.begin) - tile_begin, 0),
                minimum(static_cast<int>(window.end) - tile_begin, tile_size)};
    }

    template <class Thread>
    DORSAL_DEVICE void pool_into(const Thread& thread, const Target<T>& target, const Tile& tile,
                                 const Frames* responses, int first_cell, int cell_step) const {
        const Range rows = target.axis.get_output_range({tile.top, minimum(tile.top + tile_height, bank.output_height)},
                                                        bank.output_height, target.shape.height);
        const Range columns = target.axis.get_output_range(
            {tile.left, minimum(tile.left + tile_width, bank.output_width)}, bank.output_width, target.shape.width);
        if (rows.empty()) return;
        const Index frame_size = target.shape.get_frame_size();
        const Index row_size = target.shape.width * target.shape.channels;
        for (Index column = columns.begin + first_cell; column < columns.end; column += cell_step) {
            const Extent window_columns =
                clip_window(target.axis.get_input_range(column, bank.output_width), tile.left, tile_width);
            T* result = target.get_cell(tile.frames.first_output, rows.begin, column);
            for (Index row = rows.begin; row < rows.end; ++row) {
                const Extent window_rows =
                    clip_window(target.axis.get_input_range(row, bank.output_height), tile.top, tile_height);
                Frames max_values = -std::numeric_limits<T>::infinity();
                DORSAL_GPU_PRAGMA(unroll 1)
                for (int y = window_rows.begin; y < window_rows.end; ++y) {
                    DORSAL_GPU_PRAGMA(unroll 2)
                    for (int x = window_columns.begin; x < window_columns.end; ++x)
                        max_values = combine(Maximum{}, max_values, responses[y * tile_width + x]);
                }
                DORSAL_GPU_UNROLL
                for (int i = 0; i < Frames::size; ++i) {
                    if (i < tile.frames.output_count) merge_maximum(thread, result + i * frame_size, max_values[i]);
                }
                result += row_size;
            }
        }
    }
};

/// From filters x taps to groups x taps x filters_per_block, padded with zeros.
template <class T>
struct GroupWeights {
    plan::Grid grid;
    const T* input;
    Index filter_count;
    T* output;

    DORSAL_DEVICE void operator()(Index group, int index) const {
        const Index filter = group * filters_per_block + index % filters_per_block;
        const int tap_count = grid.inner / filters_per_block;
        output[group * grid.inner + index] =
            filter < filter_count ? input[filter * tap_count + index / filters_per_block] : T(0);
    }
};

/// Takes any window, stride, padding and channel count. All threads of a warp read the same weights.
template <class T>
struct DirectFilterKernel : LaunchBounds<SpatialFilterArguments<T>::thread_count, 3> {
    using Arguments = SpatialFilterArguments<T>;
    using Frames = Lanes<T>;

    Arguments arguments;
    const T* weights;  ///< From GroupWeights.

    LaunchShape get_launch_shape() const {
        return {arguments.get_block_count(), Arguments::thread_count, Arguments::response_bytes};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const FilterDescriptor& filtering = arguments.bank.filtering;
        const auto tile = arguments.get_tile(thread.block_index);
        const auto side = static_cast<int>(filtering.window.space);
        const auto stride = static_cast<int>(filtering.stride.space);
        const auto padding = static_cast<int>(filtering.get_leading_padding(side));
        const int y = tile.top + thread.index / Arguments::tile_width;
        const int x = tile.left + thread.index % Arguments::tile_width;
        const Index first_filter = Index{tile.filter_group} * filters_per_block;
        const T* weight = weights + first_filter * filtering.window.count_cells() * arguments.channel_count;
        Frames products[filters_per_block] = {};
        Frames squared_norms{};
        const bool is_inside = y < arguments.bank.output_height && x < arguments.bank.output_width;
        for (Index dt = 0; is_inside && dt < filtering.window.time; ++dt) {
            for (int tap = 0; tap < side * side; ++tap) {
                const T* cells[Frames::size];
                DORSAL_GPU_UNROLL
                for (int i = 0; i < Frames::size; ++i) {
                    cells[i] =
                        arguments.find_cell(tile.frames.clip, tile.frames.first_input + i * filtering.stride.time + dt,
                                            y * stride + tap / side - padding, x * stride + tap % side - padding);
                }
                for (int channel = 0; channel < arguments.channel_count; ++channel) {
                    const Frames values =
                        Frames::generate([&](int i) { return cells[i] != nullptr ? cells[i][channel] : T(0); });
                    squared_norms += values * values;
                    DORSAL_GPU_UNROLL
                    for (int part = 0; part < filters_per_block / Frames::size; ++part) {
                        const Lanes<T> loaded = reinterpret_cast<const Lanes<T>*>(weight)[part];
                        DORSAL_GPU_UNROLL
                        for (int i = 0; i < Frames::size; ++i) products[part * Frames::size + i] += values * loaded[i];
                    }
                    weight += filters_per_block;
                }
            }
        }
        const Range filters{first_filter, minimum(first_filter + filters_per_block, filtering.filter_count)};
        arguments.pool_responses(thread, tile, filters, products, squared_norms);
    }
};

}  // namespace dorsal::gpu
