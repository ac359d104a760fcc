#pragma once

#include <limits>

#include "dorsal/plan/operations.hpp"

// Pooling with any binary operation, as kernels that compute one output per call. The CPU backend uses them for
// user-defined operations.

namespace dorsal::plan {

/// A kernel is called with each (outer, inner) in this grid, in any order. `inner` is 32 bits wide, because 32-bit
/// division is much faster on a GPU. Consecutive values of `inner` should access consecutive addresses.
struct Grid {
    Index outer = 0;
    int inner = 0;
};

inline Grid make_grid(Index outer, Index inner) {
    constexpr Index max_inner = std::numeric_limits<int>::max() / 2;
    if (inner > max_inner) fail("the size of a frame or tile must be at most {} values; got {}", max_inner, inner);
    return {outer, static_cast<int>(inner)};
}

struct Sum {
    template <class T>
    DORSAL_HOST_DEVICE T operator()(T a, T b) const {
        return a + b;
    }
};

struct PoolAxes {
    PoolAxis rows;
    PoolAxis columns;
};

template <class T, class Op>
struct SpatialPoolKernel {
    Grid grid;
    const T* input;
    Shape input_shape;
    T* output;
    int output_width;
    PoolAxes axes;
    bool merge;
    Op op;

    void operator()(Index frame, int index) const {
        const auto channel_count = static_cast<int>(input_shape.channels);
        const Range rows = axes.rows.get_input_range(index / channel_count / output_width, input_shape.height);
        const Range columns = axes.columns.get_input_range(index / channel_count % output_width, input_shape.width);
        const T* input_row = input + frame * input_shape.get_frame_size() +
                             (rows.begin * input_shape.width + columns.begin) * channel_count + index % channel_count;
        const auto width = static_cast<int>(columns.size());
        T accumulator = *input_row;
        for (Index y = rows.begin; y < rows.end; ++y) {
            for (int x = y == rows.begin ? 1 : 0; x < width; ++x)
                accumulator = op(accumulator, input_row[Index{x} * channel_count]);
            input_row += input_shape.width * channel_count;
        }
        T& result = output[frame * grid.inner + index];
        result = merge ? op(result, accumulator) : accumulator;
    }
};

template <class T, class Op>
SpatialPoolKernel<T, Op> make_spatial_pool_kernel(const T* input, const BatchLayout& input_layout, T* output,
                                                  const BatchLayout& output_layout, PoolAxes axes, bool merge, Op op) {
    return {make_grid(output_layout.frames(), output_layout.get_frame_size()),
            input,
            input_layout.shape_of(0),
            output,
            static_cast<int>(output_layout.width),
            axes,
            merge,
            op};
}

/// Returns the range of input frames that each output frame pools.
inline std::vector<Range> compute_time_windows(const BatchLayout& input_layout, const BatchLayout& output_layout,
                                               PoolAxis axis) {
    std::vector<Range> windows;
    for (Index clip = 0; clip < input_layout.clips(); ++clip) {
        for (Index frame = 0; frame < output_layout.get_frame_range(clip).size(); ++frame) {
            const Range window = axis.get_input_range(frame, input_layout.get_frame_range(clip).size());
            windows.push_back(
                {input_layout.frame_offsets[clip] + window.begin, input_layout.frame_offsets[clip] + window.end});
        }
    }
    return windows;
}

template <class T, class Op>
struct TemporalPoolKernel {
    Grid grid;
    const T* input;
    T* output;
    const Range* windows;
    Op op;

    void operator()(Index frame, int index) const {
        const Range window = windows[frame];
        T accumulator = input[window.begin * grid.inner + index];
        for (Index input_frame = window.begin + 1; input_frame < window.end; ++input_frame)
            accumulator = op(accumulator, input[input_frame * grid.inner + index]);
        output[frame * grid.inner + index] = accumulator;
    }
};

template <class T, class Op>
TemporalPoolKernel<T, Op> make_temporal_pool_kernel(const T* input, T* output, const BatchLayout& output_layout,
                                                    const Range* windows, Op op) {
    return {make_grid(output_layout.frames(), output_layout.get_frame_size()), input, output, windows, op};
}

template <class T, class Op>
struct ChannelPoolKernel {
    Grid grid;
    const T* input;
    Shape input_shape;
    T* output;
    int group_count;
    const Index* starts;  ///< As in ChannelGroupIndices.
    const Index* channel_indices;
    Op op;

    void operator()(Index frame, int index) const {
        const T* cell = input + frame * input_shape.get_frame_size() + index / group_count * input_shape.channels;
        const Range entries{starts[index % group_count], starts[index % group_count + 1]};
        T accumulator = cell[channel_indices[entries.begin]];
        for (Index entry = entries.begin + 1; entry < entries.end; ++entry)
            accumulator = op(accumulator, cell[channel_indices[entry]]);
        output[frame * grid.inner + index] = accumulator;
    }
};

template <class T, class Op>
ChannelPoolKernel<T, Op> make_channel_pool_kernel(const T* input, const BatchLayout& input_layout, T* output,
                                                  Index group_count, const Index* starts, const Index* channel_indices,
                                                  Op op) {
    return {make_grid(input_layout.frames(), input_layout.height * input_layout.width * group_count),
            input,
            input_layout.shape_of(0),
            output,
            static_cast<int>(group_count),
            starts,
            channel_indices,
            op};
}

}  // namespace dorsal::plan
