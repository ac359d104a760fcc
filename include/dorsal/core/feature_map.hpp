#pragma once

#include <vector>

#include "dorsal/core/shape.hpp"

namespace dorsal {

/// The memory layout of a batch: batch x time x height x width x channels.
/// Clips may differ in length, so their frames are concatenated without padding.
struct BatchLayout {
    Index height = 0;
    Index width = 0;
    Index channels = 0;
    std::vector<Index> frame_offsets{0};  ///< The index of each clip's first frame, then the total frame count.

    static BatchLayout from_clip_shape(const Shape& clip_shape) {
        return {clip_shape.height, clip_shape.width, clip_shape.channels, {0, clip_shape.time}};
    }

    void append(const Shape& clip_shape) {
        height = clip_shape.height;
        width = clip_shape.width;
        channels = clip_shape.channels;
        frame_offsets.push_back(frames() + clip_shape.time);
    }

    Index clips() const { return std::ssize(frame_offsets) - 1; }
    Index frames() const { return frame_offsets.back(); }
    Range get_frame_range(Index clip_index) const { return {frame_offsets[clip_index], frame_offsets[clip_index + 1]}; }
    Index find_clip_index(Index frame_index) const {
        return std::ranges::upper_bound(frame_offsets, frame_index) - frame_offsets.begin() - 1;
    }
    Shape shape_of(Index clip_index) const { return {channels, get_frame_range(clip_index).size(), height, width}; }
    Index get_row_size() const { return width * channels; }
    Index get_frame_size() const { return height * get_row_size(); }
    Index size() const { return frames() * get_frame_size(); }
};

/// A batch of values in a backend's buffer, which host code cannot access directly.
template <class Buffer>
struct FeatureMap {
    BatchLayout layout;
    Buffer values;
    MapLabel label{};
};

}  // namespace dorsal
