#pragma once

#include <optional>

#include "dorsal/layers/channel_groups.hpp"
#include "dorsal/layers/layer.hpp"

namespace dorsal {

/// The maximum within each group of channels. Each input map gives an output map with one channel per group that it
/// contains.
template <Index Groups = dynamic>
struct ChannelPool {
    static constexpr std::string_view kind = "ChannelPool";

    std::optional<ChannelGroups> groups{};

    constexpr ShapeResult output(const Shapes& input) const {
        if (!std::is_constant_evaluated()) return infer_run_time_shapes(input);
        // `groups` is run-time data, so the output shape is known at compile time only for a single input map.
        if (input.size() > 1) return Shapes{};
        Shapes shapes = input;
        shapes[0].shape.channels = Groups;
        return shapes;
    }

    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const {
        auto next_output = output.begin();
        for_each_map_groups(get_shapes(input), [&](Index map, const ChannelGroupIndices& group_indices) {
            context.backend.pool_channels(input[map], *next_output, group_indices);
            ++next_output;
        });
    }

    /// Erases `Groups`, which has already been validated, so that a network holds only one instantiation of this layer.
    ChannelPool<> bind_input_shape(const Shapes& /*input*/) const { return {groups}; }

    /// Calls `visit(map, group_indices)` for each input map that contains a group. Returns the total channel count.
    template <class Visitor>
    Index for_each_map_groups(const Shapes& input, const Visitor& visit) const {
        Range channels;
        for (Index map = 0; map < input.size(); ++map) {
            channels = {channels.end, channels.end + input[map].shape.channels};
            if (const ChannelGroupIndices group_indices = groups->make_group_indices(channels);
                group_indices.get_group_count() > 0)
                visit(map, group_indices);
        }
        return channels.end;
    }

private:
    ShapeResult infer_run_time_shapes(const Shapes& input) const {
        if (!groups) return {Fault::unresolved_dynamic_size, input[0].shape};
        if (const Fault fault = check_sizes({{Groups, groups->size()}}); fault != Fault::none)
            return {fault, input[0].shape};
        Shapes shapes;
        Index assigned_group_count = 0;
        const Index channel_count =
            for_each_map_groups(input, [&](Index map_index, const ChannelGroupIndices& group_indices) {
                MapShape map = input[map_index];
                map.shape.channels = group_indices.get_group_count();
                shapes.push_back(map);
                assigned_group_count += group_indices.get_group_count();
            });
        if (assigned_group_count == groups->size()) return shapes;
        const bool all_in_range = groups->make_group_indices({0, channel_count}).get_group_count() == groups->size();
        return {all_in_range ? Fault::group_spans_maps : Fault::invalid_channel_count, input[0].shape};
    }
};

}  // namespace dorsal
