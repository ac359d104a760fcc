#pragma once

#include "dorsal/layers/layer.hpp"

namespace dorsal {

/// Concatenates the branches' maps along channels, in branch order. Each scale gives one map.
struct ConcatChannels {
    static constexpr std::string_view kind = "ConcatChannels";

    /// The output map that receives an input map's channels, and their offset in it.
    struct Destination {
        Index map;
        Index first_channel;
    };

    constexpr ShapeResult output(const Shapes& input) const {
        Shapes shapes;
        for (const auto& [shape, label] : input) {
            const Index output_index = shapes.find({.scale = label.scale});
            if (output_index == shapes.size()) {
                shapes.push_back({shape, {.scale = label.scale}});
                continue;
            }
            Shape& concatenated = shapes[output_index].shape;
            if (!are_extents_compatible(concatenated.time, shape.time) ||
                !are_extents_compatible(concatenated.height, shape.height) ||
                !are_extents_compatible(concatenated.width, shape.width)) {
                return {Fault::map_size_mismatch, shape};
            }
            concatenated.channels = concatenated.channels == dynamic || shape.channels == dynamic
                                        ? dynamic
                                        : concatenated.channels + shape.channels;
        }
        return shapes;
    }

    constexpr Reach reach() const { return {}; }

    static Destination find_destination(const Shapes& input, Index map) {
        const Index scale = input[map].label.scale;
        Destination destination{ConcatChannels{}.output(input).shapes.find({.scale = scale}), 0};
        for (Index earlier_map = 0; earlier_map < map; ++earlier_map)
            destination.first_channel +=
                input[earlier_map].label.scale == scale ? input[earlier_map].shape.channels : 0;
        return destination;
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const {
        for (Index map = 0; map < std::ssize(input); ++map) {
            const Destination target = find_destination(get_shapes(input), map);
            context.backend.copy_channels(input[map], output[target.map], target.first_channel);
        }
    }
};

}  // namespace dorsal
