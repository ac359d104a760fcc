#pragma once

#include "dorsal/cpu/kernels.hpp"
#include "dorsal/cpu/resources.hpp"

namespace dorsal::cpu {

/// Runs a kernel of plan/pooling.hpp.
template <class Kernel>
void for_each_cell(int thread_count, const Kernel& kernel) {
    parallel_for(thread_count, kernel.grid.outer, [&](Index outer, Index) {
        for (int inner = 0; inner < kernel.grid.inner; ++inner) kernel(outer, inner);
    });
}

template <class T>
void pool_space(const Resources& resources, const HostMap<T>& input, HostMap<T>& output, PoolAxis axis, bool merge) {
    const auto pool_block = DORSAL_DISPATCH(resources.instruction_set, pool_block<T>);
    const BatchLayout& input_layout = input.layout;
    const BatchLayout& output_layout = output.layout;
    auto scratch = resources.allocate_scratch<T>(input_layout.get_row_size());
    parallel_for_ranges(
        resources.thread_count, output_layout.frames() * output_layout.height, [&](Range output_rows, Index worker) {
            for (Index frame = output_rows.begin / output_layout.height; frame * output_layout.height < output_rows.end;
                 ++frame) {
                const Index first_row = frame * output_layout.height;
                const Range rows =
                    Range{output_rows.begin - first_row, output_rows.end - first_row}.within({0, output_layout.height});
                pool_block({{input.values.data() + frame * input_layout.get_frame_size(),
                             {0, input_layout.height},
                             {0, input_layout.width},
                             input_layout.get_row_size(),
                             input_layout.channels},
                            {output.values.data() + (first_row + rows.begin) * output_layout.get_row_size(),
                             rows,
                             {0, output_layout.width},
                             output_layout.get_row_size(),
                             output_layout.channels},
                            input_layout.channels,
                            axis,
                            input_layout.height,
                            input_layout.width,
                            merge,
                            scratch[worker],
                            true});
            }
        });
}

template <class T>
void pool_time(const Resources& resources, const HostMap<T>& input, HostMap<T>& output, PoolAxis axis) {
    constexpr Index block_size = 8192;  // Small enough that frames shared by two windows stay in the cache.
    const auto reduce = DORSAL_DISPATCH(resources.instruction_set, reduce_rows<T, ReductionKind::maximum>);
    const Index frame_size = input.layout.get_frame_size();
    const Index block_count = ceil_div(frame_size, block_size);
    parallel_for(resources.thread_count, input.layout.clips() * block_count, [&](Index task, Index) {
        const Range input_frames = input.layout.get_frame_range(task / block_count);
        const Range output_frames = output.layout.get_frame_range(task / block_count);
        const Index offset = task % block_count * block_size;
        for (Index frame = 0; frame < output_frames.size(); ++frame) {
            const Range window = axis.get_input_range(frame, input_frames.size());
            reduce(output.values.data() + (output_frames.begin + frame) * frame_size + offset,
                   {input.values.data() + (input_frames.begin + window.begin) * frame_size + offset, frame_size},
                   window.size(), std::min(block_size, frame_size - offset), false);
        }
    });
}

template <class T>
void pool_channels(const Resources& resources, const HostMap<T>& input, HostMap<T>& output,
                   const ChannelGroupIndices& groups) {
    const Index channel_count = input.layout.channels;
    const Index group_count = groups.get_group_count();
    auto scratch = resources.allocate_scratch<T>(16 * (channel_count + group_count));
    std::fill_n(scratch.values.data(), scratch.values.size(), T(0));
    parallel_for_ranges(resources.thread_count, input.layout.size() / channel_count, [&](Range cells, Index worker) {
        DORSAL_DISPATCH(resources.instruction_set, pool_channel_groups<T>)
        ({input.values.data() + cells.begin * channel_count, output.values.data() + cells.begin * group_count,
          cells.size(), channel_count, group_count, groups.starts.data(), groups.channel_indices.data(),
          scratch[worker]});
    });
}

}  // namespace dorsal::cpu
