#pragma once

#include "dorsal/cuda/kernels/common.hpp"
#include "dorsal/plan/convolution.hpp"

// The steps around the matrix products of learned convolutions, mostly as bodies for ForEachKernel.

namespace dorsal::gpu {

#define DORSAL_INLINE DORSAL_DEVICE
#include "dorsal/plan/winograd.inl"
#undef DORSAL_INLINE

/// Frames divided into tiles whose corners are 4 cells apart. Filters are frames of 3 x 3 cells with one tile each.
template <class T>
struct WinogradFrames {
    T* values;
    int height;
    int width;
    int padding;
    int tile_rows;
    int tile_columns;
    Range tiles;  ///< The tiles of this launch.

    struct Corner {
        Index frame;
        int row;
        int column;
    };

    DORSAL_DEVICE Corner get_corner(Index tile_in_launch) const {
        const Index tile = tiles.begin + tile_in_launch;
        const Index frame = tile / (tile_rows * tile_columns);
        const auto index = static_cast<int>(tile - frame * tile_rows * tile_columns);
        return {frame, index / tile_columns * 4 - padding, index % tile_columns * 4 - padding};
    }

    DORSAL_DEVICE bool contains(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }
};

/// Applies a matrix along both axes of `tile`, in place.
template <WinogradMatrix Matrix, class T>
DORSAL_DEVICE void transform_tile(T (&tile)[6][6]) {
    DORSAL_GPU_UNROLL
    for (int y = 0; y < get_input_side(Matrix); ++y) apply_winograd_1d<Matrix, T>(tile[y]);
    DORSAL_GPU_UNROLL
    for (int x = 0; x < get_output_side(Matrix); ++x) {
        T column[6];
        DORSAL_GPU_UNROLL
        for (int y = 0; y < 6; ++y) column[y] = tile[y][x];
        apply_winograd_1d<Matrix, T>(column);
        DORSAL_GPU_UNROLL
        for (int y = 0; y < 6; ++y) tile[y][x] = column[y];
    }
}

/// Writes 36 points x tiles x channels. The grid is tiles x channels, and tiles past the frames' are zero.
template <class T, WinogradMatrix Matrix>
struct WinogradToPoints {
    plan::Grid grid;
    WinogradFrames<T> frames;
    bool flips_filters;  ///< Rotates filters by 180 degrees.
    T* points;

    DORSAL_DEVICE void operator()(Index tile_index, int channel) const {
        constexpr int side = get_input_side(Matrix);
        const auto corner = frames.get_corner(tile_index);
        const T* frame = frames.values + corner.frame * frames.height * frames.width * grid.inner + channel;
        const bool is_flipped = Matrix == WinogradMatrix::filter && flips_filters;
        T tile[6][6] = {};
        DORSAL_GPU_UNROLL
        for (int i = 0; i < side * side; ++i) {
            const int y = corner.row + (is_flipped ? side - 1 - i / side : i / side);
            const int x = corner.column + (is_flipped ? side - 1 - i % side : i % side);
            const int offset = (y * frames.width + x) * grid.inner;
            if (tile_index < frames.tiles.size() && frames.contains(y, x)) tile[i / side][i % side] = frame[offset];
        }
        transform_tile<Matrix>(tile);
        T* result = points + tile_index * grid.inner + channel;
        DORSAL_GPU_UNROLL
        for (int i = 0; i < 36; ++i) {
            *result = tile[i / 6][i % 6];
            result += grid.outer * grid.inner;
        }
    }
};

/// Reads 36 points x split_count x tiles x channels, and sums over the splits.
template <class T, WinogradMatrix Matrix>
struct WinogradFromPoints {
    plan::Grid grid;
    const T* points;
    Index split_count;
    const T* bias;  ///< May be null.
    WinogradFrames<T> frames;

    DORSAL_DEVICE void operator()(Index tile_index, int channel) const {
        constexpr int side = get_output_side(Matrix);
        const Index plane_size = grid.outer * grid.inner;
        T tile[6][6] = {};
        for (Index split = 0; split < (Matrix == WinogradMatrix::output ? 1 : split_count); ++split) {
            const T* source = points + split * plane_size + tile_index * grid.inner + channel;
            DORSAL_GPU_UNROLL
            for (int i = 0; i < 36; ++i) {
                tile[i / 6][i % 6] += *source;
                source += split_count * plane_size;
            }
        }
        transform_tile<Matrix>(tile);
        const T offset = bias != nullptr ? bias[channel] : T(0);
        const auto corner = frames.get_corner(tile_index);
        T* frame = frames.values + corner.frame * frames.height * frames.width * grid.inner + channel;
        DORSAL_GPU_UNROLL
        for (int i = 0; i < side * side; ++i) {
            const int y = corner.row + i / side;
            const int x = corner.column + i % side;
            const int index = (y * frames.width + x) * grid.inner;
            if (frames.contains(y, x)) frame[index] = tile[i / side][i % side] + offset;
        }
    }
};

/// Three extents or coordinates, 32 bits wide.
struct Triple {
    int time;
    int row;
    int column;
};

/// The input patches of the output `cells`, as a matrix of cells x groups x taps x a group's channels.
struct PatchGeometry {
    Triple input;
    Triple output;
    Triple window;
    Triple stride;
    Triple padding;
    int channel_count;
    int group_channel_count;
    Range cells;  ///< Counted over all clips.
    int pitch;    ///< Values between two patches.
};

/// A thread copies one tap of a few consecutive patches. V is T or Lanes, and channels count V.
template <class V>
struct GatherPatchesKernel : LaunchBounds<> {
    static constexpr int patches_per_thread = sizeof(V) == 16 ? 8 : 16;

    PatchGeometry geometry;
    int tap_count;  ///< Values in a patch.
    const V* input;
    V* patches;

    LaunchShape get_launch_shape() const {
        return cover_threads(ceil_div(geometry.cells.size(), patches_per_thread) * tap_count);
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const auto& [in, out, window, stride, padding, channel_count, group_channel_count, cells, pitch] = geometry;
        const Index run = get_global_index(thread) / tap_count;
        const Index first = run * patches_per_thread;
        if (first >= cells.size()) return;
        const auto tap_index = static_cast<int>(get_global_index(thread) - run * tap_count);
        const int tap_cell = tap_index / group_channel_count;
        const int tap_line = tap_cell / window.column;
        const int tap_frame = tap_line / window.row;
        const Triple tap{tap_frame % window.time - padding.time, tap_line % window.row - padding.row,
                         tap_cell % window.column - padding.column};
        const V* source = input + (tap_frame / window.time * group_channel_count + tap_index % group_channel_count);
        const int clip_size = out.time * out.row * out.column;
        Index clip = (cells.begin + first) / clip_size;
        const auto cell = static_cast<int>(cells.begin + first - clip * clip_size);
        Triple position{cell / out.column / out.row, cell / out.column % out.row, cell % out.column};
        V values[patches_per_thread] = {};
        DORSAL_GPU_UNROLL
        for (int i = 0; i < patches_per_thread; ++i) {
            const int t = position.time * stride.time + tap.time;
            const int y = position.row * stride.row + tap.row;
            const int x = position.column * stride.column + tap.column;
            const int offset = (y * in.column + x) * channel_count;
            if (first + i < cells.size() && is_in_range(t, in.time) && is_in_range(y, in.row) &&
                is_in_range(x, in.column))
                values[i] = source[(clip * in.time + t) * (in.row * in.column * channel_count) + offset];
            position.column = increment_with_wraparound(position.column, out.column);
            if (position.column != 0) continue;
            position.row = increment_with_wraparound(position.row, out.row);
            if (position.row != 0) continue;
            position.time = increment_with_wraparound(position.time, out.time);
            if (position.time == 0) ++clip;
        }
        DORSAL_GPU_UNROLL
        for (int i = 0; i < patches_per_thread; ++i) {
            if (first + i < cells.size()) patches[(first + i) * pitch + tap_index] = values[i];
        }
    }

private:
    /// Whether 0 <= index < extent.
    static constexpr bool is_in_range(int index, int extent) {
        return static_cast<unsigned>(index) < static_cast<unsigned>(extent);
    }

    /// Returns (`index` + 1) modulo `extent`, without a division.
    static constexpr int increment_with_wraparound(int index, int extent) {
        return index + 1 == extent ? 0 : index + 1;
    }
};

/// The transpose of GatherPatchesKernel: each input value adds its copies in the patches. The grid is frames x values.
template <class V>
struct SumPatches {
    plan::Grid grid;
    PatchGeometry geometry;
    Index first_frame;
    const V* patches;
    V* input_gradient;

    DORSAL_DEVICE void operator()(Index frame_in_launch, int index) const {
        const auto& [in, out, window, stride, padding, channel_count, group_channel_count, cells, pitch] = geometry;
        const Index frame = first_frame + frame_in_launch;
        const Index clip = frame / in.time;
        const int channel = index % channel_count;
        const int t = static_cast<int>(frame - clip * in.time) + padding.time;
        const int y = index / channel_count / in.column + padding.row;
        const int x = index / channel_count % in.column + padding.column;
        const int group_size = window.time * window.row * window.column * group_channel_count;
        const V* source = patches + (channel / group_channel_count * group_size + channel % group_channel_count);
        const Range frames = list_outputs(t, window.time, stride.time, out.time);
        const Range rows = list_outputs(y, window.row, stride.row, out.row);
        const Range columns = list_outputs(x, window.column, stride.column, out.column);
        V sum{};
        for (Index output_t = frames.begin; output_t < frames.end; ++output_t) {
            for (Index output_y = rows.begin; output_y < rows.end; ++output_y) {
                const Index line = ((clip * out.time + output_t) * out.row + output_y) * out.column;
                const Index tap =
                    ((t - output_t * stride.time) * window.row + y - output_y * stride.row) * window.column + x;
                const Range stored = columns.within({cells.begin - line, cells.end - line});
                DORSAL_GPU_PRAGMA(unroll 4)
                for (Index output_x = stored.begin; output_x < stored.end; ++output_x)
                    sum += source[(line + output_x - cells.begin) * pitch +
                                  (tap - output_x * stride.column) * group_channel_count];
            }
        }
        input_gradient[frame * grid.inner + index] += sum;
    }

private:
    /// The outputs whose window covers a padded position.
    static constexpr Range list_outputs(int position, int window, int stride, int output_count) {
        return {std::max(position - window + stride, 0) / stride, std::min(position / stride + 1, output_count)};
    }
};

}  // namespace dorsal::gpu
