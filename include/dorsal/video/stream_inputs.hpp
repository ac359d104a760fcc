#pragma once

#include "dorsal/models/stream_inputs.hpp"
#include "dorsal/video/flow.hpp"
#include "dorsal/video/video.hpp"

namespace dorsal::video {

/// Returns the file as the inputs of `model`. Frames are resized to the model's input size, ignoring their aspect
/// ratio. `transform_clip` is applied to each clip before any flow is computed.
inline StreamInputs open_stream_inputs(const VideoInfo& info, const LearnedModel& model,
                                       const std::function<Clip(const Clip&)>& transform_clip = std::identity()) {
    StreamInputs inputs;
    for (const InputModality modality : model.get_modalities()) {
        if (modality != InputModality::flow) {
            inputs.push_back(transform_clip(open_clip(info, model.get_frame_shape(modality), model.frame_rate)));
            continue;
        }
        const Index longest_side =
            model.flow.longest_side > 0 ? model.flow.longest_side : std::max(info.width, info.height);
        const Clip grey_clip = transform_clip(open_clip(info, Preparation{longest_side, model.frame_rate}));
        inputs.push_back(make_flow_clip(grey_clip, model.flow.method, model.height, model.width,
                                        static_cast<double>(info.width) / static_cast<double>(grey_clip.shape.width)));
    }
    return inputs;
}

}  // namespace dorsal::video
