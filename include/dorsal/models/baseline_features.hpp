#pragma once

#include "dorsal/models/baselines.hpp"
#include "dorsal/models/feature_model.hpp"

// The control models as a `FeatureModel`.

namespace dorsal {

/// `settings.source` is "pixels" or "motion-energy". Both have the single layer "features".
template <Backend B>
FeatureModel make_baseline_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const std::vector<std::string> layers{"features"};
    for (const std::string& layer : settings.layers) find_index(layer, layers, "layer");
    const FixedShapeInput input{baseline_frame_shape,
                                settings.frame_rate > 0 ? settings.frame_rate : videos.frame_rate};
    const auto extract_features = [backend, input, videos, is_pixel_model = settings.source == "pixels"](
                                      Range rows, const ClipTransform& transform, const Progress& progress) {
        const std::vector<Clip> clips = videos.open_clips(input, rows, transform);
        return std::vector{is_pixel_model ? compute_pixel_features(clips, backend.threads)
                                          : extract(make_motion_energy_network(backend), clips, progress)};
    };
    const nlohmann::ordered_json key = nlohmann::ordered_json::array({settings.source, input.frame_rate});
    return {layers, input, {.settings = key}, [extract_features](const Progress&) {
                return LoadedModel{extract_features};
            }};
}

}  // namespace dorsal
