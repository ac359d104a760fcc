#pragma once

#include "dorsal/layers/layer.hpp"
#include "dorsal/plan/bicubic.hpp"

namespace dorsal {

/// The input at scales 1, 1/2, 1/4 and so on, by antialiased bicubic downsampling. Odd sizes round down.
template <Index Scales>
struct Pyramid {
    static constexpr std::string_view kind = "Pyramid";

    Index scales = Scales;

    constexpr ShapeResult output(const Shapes& input) const {
        if (const Fault fault = check_sizes({{Scales, scales}}); fault != Fault::none) return {fault, input[0].shape};
        Shapes shapes;
        for (MapShape map : input) {
            if (map.label.scale != 0) return {Fault::too_many_scales, map.shape};
            for (const Shape full_resolution = map.shape; map.label.scale < scales; ++map.label.scale) {
                if (map.shape.height == 0 || map.shape.width == 0)
                    return {Fault::too_small_to_downsample, full_resolution};
                shapes.push_back(map);
                map.shape.height = placements(map.shape.height, 2, 2);
                map.shape.width = placements(map.shape.width, 2, 2);
            }
        }
        return shapes;
    }

    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const {
        for (Index map_index = 0; map_index < std::ssize(output); ++map_index) {
            const auto& full_resolution = input[map_index / scales];
            const Index factor = Index{1} << (map_index % scales);
            if (factor == 1) {
                output[map_index] = full_resolution;
            } else {
                context.backend.resample(full_resolution, output[map_index],
                                         plan::make_bicubic_downsampling(full_resolution.layout.height, factor),
                                         plan::make_bicubic_downsampling(full_resolution.layout.width, factor));
            }
        }
    }
};

}  // namespace dorsal
