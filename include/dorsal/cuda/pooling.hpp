#pragma once

#include "dorsal/cuda/device.hpp"
#include "dorsal/cuda/kernels/elementwise.hpp"
#include "dorsal/cuda/kernels/pooling.hpp"

// Pooling, resampling and copying channels.

namespace dorsal::gpu {

/// Calls `launch(input, output, count)` with Lanes if their size divides `count`, and with scalars otherwise. The
/// `count` that it passes is in the same unit.
template <class T, class Launch>
void vectorise_runs(T* input, T* output, Index count, const Launch& launch) {
    if (count % Lanes<T>::size != 0) return launch(input, output, narrow_extent(count));
    launch(as_lanes(input), as_lanes(output), narrow_extent(count / Lanes<T>::size));
}

struct AxisExtents {
    Index outer_count;
    Index length;
    Index inner_count;
};

/// Reduces each of `windows` along the middle axis of `input`.
template <class Device, class T, class Op>
void pool_axis(Device& device, T* input, const AxisExtents& extents, const std::vector<Range>& windows, T* output,
               bool merge, const Op& op) {
    const Buffer<Range> table = get_table(device, windows);
    vectorise_runs(input, output, extents.inner_count, [&]<class V>(V* source, V* destination, int inner_count) {
        enqueue_kernel(device, PoolAxisKernel<V, Op>{{},
                                                     source,
                                                     destination,
                                                     table.get_address(),
                                                     extents.outer_count,
                                                     narrow_extent(extents.length),
                                                     narrow_extent(table.size()),
                                                     inner_count,
                                                     merge,
                                                     op});
    });
}

inline std::vector<Range> list_windows(PoolAxis axis, Index input_extent, Index output_extent) {
    std::vector<Range> windows(output_extent);
    for (Index output = 0; output < output_extent; ++output)
        windows[output] = axis.get_input_range(output, input_extent);
    return windows;
}

template <class Device, class T, class Op>
void pool_space(Device& device, const DeviceMap<T>& input, DeviceMap<T>& output, PoolAxis axis, bool merge,
                const Op& op) {
    const BatchLayout& in = input.layout;
    const BatchLayout& out = output.layout;
    narrow_extent(in.get_frame_size());
    if (axis.window != whole && axis.window <= PoolSpaceKernel<T, Op>::max_window) {
        return vectorise_runs(input.values.get_address(), output.values.get_address(), in.channels,
                              [&]<class V>(V* source, V* destination, int channel_count) {
                                  enqueue_kernel(device, PoolSpaceKernel<V, Op>{{},
                                                                                source,
                                                                                destination,
                                                                                in.frames(),
                                                                                narrow_extent(in.height),
                                                                                narrow_extent(in.width),
                                                                                narrow_extent(out.height),
                                                                                narrow_extent(out.width),
                                                                                channel_count,
                                                                                axis,
                                                                                merge,
                                                                                op});
                              });
    }
    // A large window gives few outputs to distribute among threads, so it is reduced one axis at a time.
    const Index line_count = in.frames() * out.height;
    const Buffer<T> lines(device, line_count * in.get_row_size());
    pool_axis(device, input.values.get_address(), {in.frames(), in.height, in.get_row_size()},
              list_windows(axis, in.height, out.height), lines.get_address(), false, op);
    pool_axis(device, lines.get_address(), {line_count, in.width, in.channels}, list_windows(axis, in.width, out.width),
              output.values.get_address(), merge, op);
}

template <class Device, class T, class Op>
void pool_time(Device& device, const DeviceMap<T>& input, DeviceMap<T>& output, PoolAxis axis, const Op& op) {
    const BatchLayout& in = input.layout;
    pool_axis(device, input.values.get_address(), {1, in.frames(), in.get_frame_size()},
              plan::compute_time_windows(in, output.layout, axis), output.values.get_address(), false, op);
}

template <class Device, class T, class Op>
void pool_channels(Device& device, const DeviceMap<T>& input, DeviceMap<T>& output,
                   const ChannelGroupIndices& channel_groups, const Op& op) {
    const BatchLayout& in = input.layout;
    const Buffer<int> starts =
        get_table(device, std::vector<int>(channel_groups.starts.begin(), channel_groups.starts.end()));
    const Buffer<int> indices = get_table(
        device, std::vector<int>(channel_groups.channel_indices.begin(), channel_groups.channel_indices.end()));
    enqueue_kernel(device, PoolChannelsKernel<T, Op>{{},
                                                     input.values.get_address(),
                                                     output.values.get_address(),
                                                     starts.get_address(),
                                                     indices.get_address(),
                                                     in.size() / in.channels,
                                                     narrow_extent(in.channels),
                                                     narrow_extent(channel_groups.get_group_count()),
                                                     op});
}

template <class Device, class T>
void copy_channels(Device& device, const DeviceMap<T>& input, DeviceMap<T>& output, Index first_channel) {
    const BatchLayout& in = input.layout;
    launch_for_each(device,
                    CopyChannels<T>{plan::make_grid(in.size() / in.channels, in.channels), input.values.get_address(),
                                    output.values.get_address() + first_channel, output.layout.channels});
}

template <class Device, class T>
void resample_axis(Device& device, const T* input, const AxisExtents& extents, const Resampling& axis, T* output) {
    const Buffer<Index> first_inputs = get_table(device, axis.first_indices);
    const Buffer<T> weights = get_table(device, std::vector<T>(axis.weights.begin(), axis.weights.end()));
    launch_for_each(
        device, ResampleAxis<T>{plan::make_grid(extents.outer_count, first_inputs.size() * extents.inner_count), input,
                                extents.length * extents.inner_count, output, narrow_extent(extents.inner_count),
                                narrow_extent(axis.tap_count), first_inputs.get_address(), weights.get_address()});
}

template <class Device, class T>
void resample(Device& device, const DeviceMap<T>& input, DeviceMap<T>& output, const Resampling& row_resampling,
              const Resampling& column_resampling) {
    const BatchLayout& in = input.layout;
    const Index line_count = in.frames() * output.layout.height;
    const Buffer<T> lines(device, line_count * in.get_row_size());
    resample_axis<Device, T>(device, input.values.get_address(), {in.frames(), in.height, in.get_row_size()},
                             row_resampling, lines.get_address());
    resample_axis<Device, T>(device, lines.get_address(), {line_count, in.width, in.channels}, column_resampling,
                             output.values.get_address());
}

}  // namespace dorsal::gpu
