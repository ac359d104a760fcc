#pragma once

#include "dorsal/models/feature_model.hpp"
#include "dorsal/models/stcnn_extractor.hpp"
#include "dorsal/models/stcnn_file.hpp"

// The fixed-template models as a `FeatureModel`.

namespace dorsal {

/// Replaces a frame rate of 0 with the most common one of `videos`.
inline Preparation resolve_frame_rate(Preparation preparation, const VideoSet& videos) {
    preparation.validate();
    if (preparation.frame_rate == 0) preparation.frame_rate = videos.frame_rate;
    return preparation;
}

/// Returns all `videos` as clips. Throws if the frames of one are too small for a fixed-template model.
inline std::vector<Clip> open_stcnn_clips(const VideoSet& videos, const Preparation& preparation) {
    std::vector<Clip> clips = videos.open_clips(preparation, videos.get_rows());
    for (const auto& [clip, source] : std::views::zip(clips, videos.dimensions)) {
        if (std::min(clip.shape.height, clip.shape.width) >= tacchetti::least_side) continue;
        const std::string advice = std::min(source.height, source.width) >= tacchetti::least_side
                                       ? format_text(
                                             "; the source is {} x {}, so create the model with a larger --max-side "
                                             "(max_side in a study)",
                                             source.width, source.height)
                                       : "";
        fail("{}: frame size {} x {} is below the model's minimum of {} pixels on each side{}", clip.name,
             clip.shape.width, clip.shape.height, tacchetti::least_side, advice);
    }
    return clips;
}

namespace detail {

/// Returns the layers that `settings` selects. Throws unless each exists and has the same size for all `clips`.
template <Backend B>
std::vector<std::string> select_stcnn_layers(const B& backend, const FeatureModelSettings& settings,
                                             const Variant& variant, const std::vector<Clip>& clips) {
    std::vector<std::string> layers = settings.layers;
    if (layers.empty()) layers.emplace_back("features");
    const Network<B> network = make_uninitialised_stcnn(backend, variant);
    for (const std::string& layer : layers) count_features(network.up_to(layer), clips);
    return layers;
}

template <Backend B>
FeatureFunction make_stcnn_function(const B& backend, const Stcnn& model, const std::vector<std::string>& layers,
                                    const Preparation& preparation, const VideoSet& videos) {
    return [extractor = StcnnExtractor(backend, model, videos.open_clips(preparation, videos.get_rows())), layers,
            preparation, videos](Range rows, const ClipTransform& transform, const Progress& progress) {
        const std::vector<Clip> clips = videos.open_clips(preparation, rows, transform);
        std::vector<Matrix<float>> features;
        features.reserve(layers.size());
        for (const std::string& layer : layers)
            features.push_back(extractor.extract_layer(layer, clips, rows.begin, progress));
        return features;
    };
}

}  // namespace detail

/// A model whose templates are sampled from `videos` when it is loaded.
template <Backend B>
FeatureModel make_sampled_stcnn_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const StcnnSettings& stcnn = settings.stcnn;
    const Preparation preparation = resolve_frame_rate({stcnn.longest_side, settings.frame_rate}, videos);
    const std::vector<Clip> clips = open_stcnn_clips(videos, preparation);
    const std::vector<std::string> layers = detail::select_stcnn_layers(backend, settings, {}, clips);
    require_memory_for_templates(backend, stcnn.template_count * (stcnn.mirror ? 2 : 1));
    const Sampling sampling{stcnn.template_count, stcnn.groups, stcnn.views, stcnn.placement, settings.seed};
    const auto load_model = [=](const Progress& progress) {
        Stcnn model = sample_stcnn(backend, clips, sampling, progress);
        model.preparation = preparation;
        model.match = stcnn.match;
        model.mirror = stcnn.mirror;
        if (stcnn.grouping != Grouping::none) model.groups = template_groups(model, stcnn.grouping, sampling.seed);
        if (has_structured_groups(model)) record_source_clips(model, clips, backend.threads);
        return LoadedModel{detail::make_stcnn_function(backend, model, layers, preparation, videos), std::move(model)};
    };
    // The structured binding stops compiling when StcnnSettings gains a field that the key lacks.
    const auto& [template_count, grouping, placement, match, mirror, longest_side, groups, views] = stcnn;
    const nlohmann::ordered_json key{"stcnn",
                                     template_count,
                                     grouping,
                                     placement,
                                     match,
                                     mirror,
                                     longest_side,
                                     groups.members(),
                                     views.members(),
                                     preparation.frame_rate,
                                     settings.seed.value};
    return {layers, preparation, {.settings = key, .includes_all_videos = true}, load_model};
}

template <Backend B>
FeatureModel make_saved_stcnn_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const Path file = settings.source;
    const Stcnn header = inspect_stcnn_file(file);
    const Preparation preparation = resolve_frame_rate(header.preparation, videos);
    const std::vector<std::string> layers =
        detail::select_stcnn_layers(backend, settings, header.variant, open_stcnn_clips(videos, preparation));
    const auto load_model = [=](const Progress&) {
        return LoadedModel{detail::make_stcnn_function(backend, load_stcnn(file), layers, preparation, videos)};
    };
    // Model 3's features depend on whether it was sampled from any of the videos.
    return {layers, preparation, {preparation.frame_rate, file, has_structured_groups(header)}, load_model};
}

}  // namespace dorsal
