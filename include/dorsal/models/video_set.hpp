#pragma once

#include <variant>

#include "dorsal/models/stream_inputs.hpp"

// Videos as a model sees them, independently of how they are decoded.

namespace dorsal {

/// Frames of one shape, whatever the aspect ratio of the video.
struct FixedShapeInput {
    Shape frame_shape;
    double frame_rate;
};

/// The input that a model requires of a video: a grey clip with its aspect ratio preserved, a clip of a fixed frame
/// shape, or a clip for each stream of a learned model.
using ModelInput = std::variant<Preparation, FixedShapeInput, LearnedModel>;

/// Edits a clip of the video at `row`, before any optical flow is computed. An empty function leaves clips unchanged.
using ClipTransform = std::function<Clip(const Clip& clip, Index row)>;

struct VideoDimensions {
    Index height;
    Index width;
    double duration;  ///< In seconds.
};

struct VideoSet {
    std::vector<VideoDimensions> dimensions;
    double frame_rate;  ///< The most common one.

    /// Returns the videos at `rows` as `input` specifies. Frames are decoded as they are read.
    std::function<std::vector<StreamInputs>(const ModelInput& input, Range rows, const ClipTransform&)> open_rows;

    Range get_rows() const { return {0, std::ssize(dimensions)}; }

    /// As `open_rows`, for an `input` of one stream.
    std::vector<Clip> open_clips(const ModelInput& input, Range rows, const ClipTransform& transform = {}) const {
        std::vector<Clip> clips;
        clips.reserve(rows.size());
        for (const StreamInputs& streams : open_rows(input, rows, transform)) clips.push_back(streams.front());
        return clips;
    }
};

}  // namespace dorsal
