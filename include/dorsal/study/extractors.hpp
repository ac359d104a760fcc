#pragma once

#include "dorsal/analysis/video_files.hpp"
#include "dorsal/models/model_kinds.hpp"
#include "dorsal/study/engine.hpp"

// Adapts a `FeatureModel` to a study's entries, frame-order controls and cache.

namespace dorsal::study {
namespace detail {

inline FeatureModelSettings make_model_settings(const ModelEntry& entry, const Stimuli& stimuli, const Study& study) {
    FeatureModelSettings settings{.source = is_model_path(entry.source)
                                                ? Path(expand_placeholders(study.directory, entry.source)).string()
                                                : entry.source,
                                  .layers = entry.layers,
                                  .seed = study.seed,
                                  .stcnn = {.template_count = entry.templates,
                                            .grouping = static_cast<Grouping>(entry.grouping),
                                            .mirror = entry.mirror,
                                            .longest_side = entry.longest_side,
                                            .groups = analysis::read_crossed_labels(stimuli.table, entry.group_by)},
                                  .network = {.breadth = entry.breadth},
                                  .space = static_cast<SpatialPooling>(entry.over_space),
                                  .windows = static_cast<WindowPooling>(entry.over_windows)};
    if (settings.layers.empty() && find_model_kind(settings.source).family == ModelFamily::learned)
        settings.layers = {all_layers};
    return settings;
}

/// The shuffle seed of a clip depends on its file's content, not on its row in the manifest.
inline ClipTransform make_frame_order_transform(FrameOrder order, const Stimuli& stimuli, const StudyContext& context) {
    return [order, &stimuli, &context](const Clip& clip, Index row) {
        const Seed seed{context.study.seed.value ^ std::stoull(stimuli.digests[row].substr(0, 16), nullptr, 16)};
        return reorder_frames(clip, order, seed, context.cache.get_directory());
    };
}

inline Json make_extractor_key(const FeatureDependencies& dependencies, const Stimuli& stimuli) {
    const auto& [settings, model_file, includes_all_videos] = dependencies;
    return Json::array({settings, model_file.empty() ? "" : Hasher::hash_file(model_file),
                        includes_all_videos ? Hasher::hash_value(stimuli.digests) : ""});
}

inline std::vector<std::string> list_model_notes(const FeatureModel& model, const std::string& source,
                                                 const Stimuli& stimuli) {
    std::vector<std::string> notes;
    if (find_model_kind(source).is_untrained())
        notes.push_back(format_text("The network {} is untrained: its weights are random.", source));
    if (has_flow_stream(model.input) && stimuli.table.has_column("flow"))
        notes.emplace_back("The manifest's column flow is not used: a study computes optical flow from the videos.");
    return notes;
}

template <Backend B>
Extractor make_extractor(const B& backend, const ModelEntry& entry, const Stimuli& stimuli,
                         const StudyContext& context) {
    const FeatureModelSettings settings = make_model_settings(entry, stimuli, context.study);
    const FeatureModel model = make_feature_model(backend, settings, analysis::make_video_set(stimuli.videos));
    const auto loaded_function = std::make_shared<FeatureFunction>();
    const auto extract_features = [loaded_function, load_model = model.load, &stimuli, &context](Range rows,
                                                                                                 FrameOrder order) {
        if (!*loaded_function) *loaded_function = load_model({}).extract_features;
        return (*loaded_function)(rows, make_frame_order_transform(order, stimuli, context), {});
    };
    return {model.layers, make_extractor_key(model.dependencies, stimuli), extract_features,
            [loaded_function] { *loaded_function = nullptr; }, list_model_notes(model, settings.source, stimuli)};
}

}  // namespace detail

template <Backend B>
Engine engine_for(const B& backend) {
    Json arithmetic = "cpu";
    if constexpr (requires { backend.tf32; }) arithmetic = backend.tf32 ? "tf32" : "gpu";
    return {backend, arithmetic,
            [backend](const ModelEntry& entry, const Stimuli& stimuli, const StudyContext& context) {
                return detail::make_extractor(backend, entry, stimuli, context);
            }};
}

}  // namespace dorsal::study
