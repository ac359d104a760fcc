#pragma once

#include "dorsal/models/video_set.hpp"

namespace dorsal {

/// The size of a new learned model. 0 or an empty value selects the default.
struct NetworkSettings {
    double breadth = 1;
    std::vector<Index> size{};  ///< Width and height, or one value for both.
    Index frame_count = 0;
    std::string flow_method{};
    bool uses_paper_input = false;  ///< The published input size, scaling and optical flow, whatever the videos.
};

namespace detail {

/// Gives `model` the first video's aspect ratio, and shortens its window to the shortest video.
inline void fit_window_to_videos(LearnedModel& model, const VideoSet& videos) {
    constexpr Index max_side = 128;
    constexpr Index min_side = 76;
    constexpr Index min_frame_count = 8;
    const VideoDimensions& first_video = videos.dimensions.at(0);
    const auto [shorter_side, longer_side] = std::minmax(first_video.height, first_video.width);
    const Index scaled_side = std::max(max_side * shorter_side / longer_side, min_side);
    const bool is_portrait = first_video.height >= first_video.width;
    model.height = is_portrait ? max_side : scaled_side;
    model.width = is_portrait ? scaled_side : max_side;
    for (const VideoDimensions& video : videos.dimensions)
        model.frames = std::clamp<Index>(std::lround(video.duration * model.frame_rate), min_frame_count, model.frames);
}

}  // namespace detail

inline Architecture parse_architecture(const std::string& name) {
    return static_cast<Architecture>(find_index(name, architecture_names, "model"));
}

/// Configures a new model for `videos`. A `frame_rate` of 0 selects their most common one.
inline LearnedModel make_learned_model(Architecture architecture, std::vector<std::string> classes,
                                       const NetworkSettings& settings, double frame_rate, const VideoSet& videos) {
    LearnedModel model = LearnedModel::make_published(architecture, std::move(classes));
    model.breadth = settings.breadth;
    model.frame_rate = frame_rate > 0 ? frame_rate : videos.frame_rate;
    if (settings.uses_paper_input) {
        model.scaling = InputScaling::make_peng_scaling();
        model.flow = {FlowMethod::lucas_kanade, 0};
    } else {
        model.flow = {FlowMethod::dis, 320};
        if (model.get_modalities()[0] == InputModality::grey) detail::fit_window_to_videos(model, videos);
    }
    if (!settings.size.empty()) {
        model.width = settings.size.front();
        model.height = settings.size.back();
    }
    if (settings.frame_count != 0) model.frames = settings.frame_count;
    if (!settings.flow_method.empty())
        model.flow.method = static_cast<FlowMethod>(find_index(settings.flow_method, flow_method_names, "flow method"));
    model.validate();
    return model;
}

/// Whether a stream of the model with this `input` takes optical flow. It is then the last stream.
inline bool has_flow_stream(const ModelInput& input) {
    const auto* model = std::get_if<LearnedModel>(&input);
    return model != nullptr && model->get_modalities().back() == InputModality::flow;
}

}  // namespace dorsal
