#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/report/svg.hpp"

namespace dorsal::report {

/// Draws up to `max_frame_count` evenly spaced frames of `clip` side by side, with the pixel values of the model input.
inline Markup make_frames_figure(const Clip& clip, Index max_frame_count = 4, double height = 88) {
    const Shape& shape = clip.shape;
    if (shape.channels != 1 && shape.channels != 3)
        fail("{}: drawing a clip requires 1 (grey) or 3 (colour) channels; got {}", clip.name, shape.channels);
    const Index frame_count = std::min(max_frame_count, shape.time);
    const double width = height * static_cast<double>(shape.width) / static_cast<double>(shape.height);
    ClipWindow window(clip);
    Markup content;
    for (Index position = 0; position < frame_count; ++position) {
        const Index frame = (2 * position + 1) * shape.time / (2 * frame_count);
        std::vector<unsigned char> pixels;
        for (const float value : window.read({frame, frame + 1})) pixels.push_back(ByteScale{}.quantize(value));
        content += svg::draw_image({static_cast<double>(position) * (width + 2), 0, width, height}, pixels,
                                   shape.height, shape.width);
    }
    return svg::make_drawing(static_cast<double>(frame_count) * (width + 2), height, content);
}

}  // namespace dorsal::report
