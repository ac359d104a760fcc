#pragma once

#include "dorsal/io/table.hpp"
#include "dorsal/models/video_set.hpp"
#include "dorsal/video/stream_inputs.hpp"

// Probed video files and their labels, as the inputs of models.

namespace dorsal::analysis {

/// Opens `info` as `input` specifies, and applies `transform_clip` to each decoded clip.
inline StreamInputs open_model_input(const video::VideoInfo& info, const ModelInput& input,
                                     const std::function<Clip(const Clip&)>& transform_clip) {
    if (const auto* model = std::get_if<LearnedModel>(&input))
        return video::open_stream_inputs(info, *model, transform_clip);
    if (const auto* fixed_input = std::get_if<FixedShapeInput>(&input))
        return {transform_clip(video::open_clip(info, fixed_input->frame_shape, fixed_input->frame_rate))};
    return {transform_clip(video::open_clip(info, std::get<Preparation>(input)))};
}

inline VideoSet make_video_set(std::vector<video::VideoInfo> infos) {
    VideoSet videos{{}, video::most_common_rate(infos), {}};
    videos.dimensions.reserve(infos.size());
    for (const video::VideoInfo& info : infos) videos.dimensions.push_back({info.height, info.width, info.duration});
    videos.open_rows = [shared_infos = std::make_shared<const std::vector<video::VideoInfo>>(std::move(infos))](
                           const ModelInput& input, Range rows, const ClipTransform& transform) {
        std::vector<StreamInputs> inputs;
        inputs.reserve(rows.size());
        for (Index row = rows.begin; row < rows.end; ++row) {
            const auto transform_clip = [&](const Clip& clip) { return transform ? transform(clip, row) : clip; };
            inputs.push_back(open_model_input(shared_infos->at(row), input, transform_clip));
        }
        return inputs;
    };
    return videos;
}

/// Returns a category for each combination of the values in `columns`, or no labels if `columns` is empty.
inline Labels read_crossed_labels(const Table& table, const std::vector<std::string>& columns) {
    Labels labels;
    for (const std::string& column : columns)
        labels = labels.size() == 0 ? table.labels(column) : labels.crossed_with(table.labels(column));
    return labels;
}

}  // namespace dorsal::analysis
