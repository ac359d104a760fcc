#pragma once

#include "dorsal/layers/learned.hpp"

namespace dorsal {

/// Pads the rows and columns of each map with `before` and `after` cells of zeros. Negative values crop.
struct Border {
    static constexpr std::string_view kind = "Border";

    Index before = 0;
    Index after = 0;

    constexpr ShapeResult output(Shapes maps) const {
        for (auto& [shape, label] : maps) {
            const Shape input_shape = shape;
            for (Index* extent : {&shape.height, &shape.width}) {
                if (*extent == dynamic) continue;
                *extent += before + after;
                if (*extent < 1) return {Fault::window_too_large, input_shape};
            }
        }
        return maps;
    }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        for (std::size_t map = 0; map < input.size(); ++map)
            plan::pad_or_crop<T>(context.backend, input[map], result[map], make_indices(input[map].layout.frames()),
                                 -before);
    }
};

}  // namespace dorsal
