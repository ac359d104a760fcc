#pragma once

#include "dorsal/layers/channel_pool.hpp"
#include "dorsal/layers/fusion.hpp"
#include "dorsal/layers/learned.hpp"

// The backward passes of the layers that the fixed-template models also use, kept separate so that those models do not
// compile them. As in PyTorch, the gradient of a maximum goes to the first of any tied inputs.

namespace dorsal::detail {

/// The contribution of one input map to one output map. `group_indices` lists each output's inputs on the pooled axis.
struct PoolingLink {
    Index input;
    Index output;
    ChannelGroupIndices group_indices;
    Index input_extent;  ///< The input's extent along the pooled axis.
    Index inner_size;    ///< The number of contiguous values per index of that axis.
};

/// Returns, for each input index, the indices of the outputs whose groups contain it.
inline ChannelGroupIndices invert_group_indices(const ChannelGroupIndices& group_indices, Index input_extent) {
    ChannelGroupIndices inverted{std::vector<Index>(input_extent + 2),
                                 std::vector<Index>(group_indices.channel_indices.size())};
    for (const Index input : group_indices.channel_indices) ++inverted.starts[input + 2];
    std::partial_sum(inverted.starts.begin(), inverted.starts.end(), inverted.starts.begin());
    for (Index output = 0; output < group_indices.get_group_count(); ++output) {
        for (Index index = group_indices.starts[output]; index < group_indices.starts[output + 1]; ++index) {
            Index& cursor = inverted.starts[group_indices.channel_indices[index] + 1];
            inverted.channel_indices[cursor] = output;
            ++cursor;
        }
    }
    inverted.starts.pop_back();
    return inverted;
}

template <class B, class T>
void backpropagate_max(const B& backend, const BackwardPass<B, T>& pass, const std::vector<PoolingLink>& links) {
    std::vector<BufferOf<B, T>> argmax_buffers(pass.output.size());
    std::vector<Index> code_counts(pass.output.size());
    std::vector<char> is_written(pass.input.size());
    for (const PoolingLink& link : links) {
        const auto& input = pass.input[link.input];
        const auto& output = pass.output[link.output];
        const Index first_code = code_counts[link.output];
        code_counts[link.output] += link.input_extent;
        if (code_counts[link.output] > 1 << 24)
            fail("training supports pooling over at most 2^24 cells; got {}", code_counts[link.output]);
        if (first_code == 0) argmax_buffers[link.output] = backend.template allocate<T>(output.layout.size());
        const auto launch_over_groups = [&](const ChannelGroupIndices& groups, const auto& make_kernel) {
            const auto starts = plan::copy_to_device(backend, groups.starts);
            const auto indices = plan::copy_to_device(backend, groups.channel_indices);
            launch_kernel(backend,
                          make_kernel(plan::PoolIndexLists{link.input_extent, link.group_indices.get_group_count(),
                                                           starts.get_address(), indices.get_address(), first_code}));
        };
        T* argmax_codes = argmax_buffers[link.output].get_address();
        launch_over_groups(link.group_indices, [&](const plan::PoolIndexLists& axis) {
            return plan::MaxPoolArgmaxKernel<T>{
                plan::make_grid(output.layout.size() / link.inner_size, link.inner_size), axis,
                input.values.get_address(), output.values.get_address(), argmax_codes};
        });
        launch_over_groups(invert_group_indices(link.group_indices, link.input_extent),
                           [&](const plan::PoolIndexLists& axis) {
                               return plan::MaxPoolBackwardKernel<T>{
                                   plan::make_grid(input.layout.size() / link.inner_size, link.inner_size),
                                   axis,
                                   argmax_codes,
                                   pass.of_output[link.output].values.get_address(),
                                   pass.of_input[link.input].values.get_address(),
                                   is_written[link.input] != 0};
                           });
        is_written[link.input] = 1;
    }
    for (std::size_t map = 0; map < is_written.size(); ++map) {
        if (is_written[map] == 0) backend.fill(pass.of_input[map].values, T(0));
    }
}

inline ChannelGroupIndices make_spatial_group_indices(const BatchLayout& input_layout, const BatchLayout& output_layout,
                                                      PoolAxis axis) {
    ChannelGroupIndices group_indices;
    for (Index cell = 0; cell < output_layout.height * output_layout.width; ++cell) {
        const Range rows = axis.get_input_range(cell / output_layout.width, input_layout.height);
        const Range columns = axis.get_input_range(cell % output_layout.width, input_layout.width);
        for (Index y = rows.begin; y < rows.end; ++y) {
            for (Index x = columns.begin; x < columns.end; ++x)
                group_indices.channel_indices.push_back(y * input_layout.width + x);
        }
        group_indices.starts.push_back(std::ssize(group_indices.channel_indices));
    }
    return group_indices;
}

inline ChannelGroupIndices ranges_to_group_indices(const std::vector<Range>& ranges) {
    ChannelGroupIndices group_indices;
    for (const Range range : ranges) {
        for (Index index = range.begin; index < range.end; ++index) group_indices.channel_indices.push_back(index);
        group_indices.starts.push_back(std::ssize(group_indices.channel_indices));
    }
    return group_indices;
}

/// Runs the backward pass of a MaxPool stage, ChannelPool or ConcatChannels. Returns false for any other `step`.
template <class B, class T>
bool backpropagate_pooling(const B& backend, const Step<B, T>& step, const BackwardPass<B, T>& pass) {
    const Shapes shapes = get_shapes(pass.input);
    std::vector<PoolingLink> links;
    if (const auto* space_pool = step.template get_layer_as<SpacePool>()) {
        for (const auto& [input, output, axis] : space_pool->make_links(shapes)) {
            const BatchLayout& input_layout = pass.input[input].layout;
            links.push_back({input, output, make_spatial_group_indices(input_layout, pass.output[output].layout, axis),
                             input_layout.height * input_layout.width, input_layout.channels});
        }
    } else if (const auto* channel_pool = step.template get_layer_as<ChannelPool<>>()) {
        channel_pool->for_each_map_groups(shapes, [&](Index map, const ChannelGroupIndices& group_indices) {
            links.push_back({map, std::ssize(links), group_indices, shapes[map].shape.channels, 1});
        });
    }
    for (Index map = 0; map < shapes.size(); ++map) {
        const BatchLayout& input_layout = pass.input[map].layout;
        if (const auto* time_pool = step.template get_layer_as<TimePool>()) {
            const PoolAxis axis{time_pool->window, time_pool->stride};
            links.push_back(
                {map, map,
                 ranges_to_group_indices(plan::compute_time_windows(input_layout, pass.output[map].layout, axis)),
                 input_layout.frames(), input_layout.get_frame_size()});
        } else if (step.template get_layer_as<ChannelWindowPool>() != nullptr) {
            links.push_back(
                {map, map,
                 ChannelWindowPool::make_group_indices(input_layout.channels, pass.output[map].layout.channels),
                 input_layout.channels, 1});
        } else if (step.template get_layer_as<ConcatChannels>() != nullptr) {
            const ConcatChannels::Destination destination = ConcatChannels::find_destination(shapes, map);
            const auto& concatenated_gradient = pass.of_output[destination.map];
            launch_kernel(backend, plan::SliceChannelsKernel<T>{
                                       make_cell_grid(pass.input[map]),
                                       concatenated_gradient.values.get_address() + destination.first_channel,
                                       concatenated_gradient.layout.channels, pass.of_input[map].values.get_address()});
        }
    }
    if (!links.empty()) backpropagate_max(backend, pass, links);
    return !links.empty() || step.template get_layer_as<ConcatChannels>() != nullptr;
}

}  // namespace dorsal::detail
