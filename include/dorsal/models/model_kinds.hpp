#pragma once

#include "dorsal/core/edit_distance.hpp"
#include "dorsal/models/baseline_features.hpp"
#include "dorsal/models/learned_features.hpp"
#include "dorsal/models/stcnn_features.hpp"

// The kinds of model that `dorsal extract --model` and a study's [[models]] accept.

namespace dorsal {

enum class ModelFamily { fixed_template, learned, baseline };

struct ModelKind {
    ModelFamily family;
    std::vector<std::string> names{};             ///< Its built-in models; empty for a kind that is read from a file.
    bool (*accepts_file)(const Path&) = nullptr;  ///< Null for a built-in kind.

    bool is_saved() const { return accepts_file != nullptr; }
    bool is_sampled() const { return family == ModelFamily::fixed_template && !is_saved(); }
    bool is_untrained() const { return family == ModelFamily::learned && !is_saved(); }
};

/// A file has the first kind that accepts it.
inline std::vector<ModelKind> list_model_kinds() {
    return {{ModelFamily::fixed_template, {"stcnn"}},
            {ModelFamily::baseline, {"pixels", "motion-energy"}},
            {ModelFamily::learned, {architecture_names.begin(), architecture_names.end()}},
            {ModelFamily::fixed_template, {}, [](const Path& file) { return is_stcnn_file(file); }},
            {ModelFamily::learned, {}, [](const Path&) { return true; }}};
}

/// Whether `source` has the form of a path, which no built-in model's name has.
inline bool is_model_path(const std::string& source) {
    return source.find_first_of("./") != std::string::npos;
}

inline std::optional<ModelKind> find_builtin_model_kind(const std::string& name) {
    for (const ModelKind& kind : list_model_kinds()) {
        if (std::ranges::contains(kind.names, name)) return kind;
    }
    return std::nullopt;
}

/// Returns the kind of the built-in model or the file that `source` names.
inline ModelKind find_model_kind(const std::string& source) {
    if (const auto kind = find_builtin_model_kind(source)) return *kind;
    std::vector<std::string> names;
    for (const ModelKind& kind : list_model_kinds()) {
        if (kind.is_saved() && std::filesystem::exists(source) && kind.accepts_file(source)) return kind;
        names.append_range(kind.names);
    }
    if (!is_model_path(source)) fail("unknown model \"{}\"{}", source, format_suggestion(source, names));
    fail<FileError>("{}: no such file; a model is a saved file, or one of: {}", source, join(names));
}

/// Validates the model that `settings` describes against `videos`, without loading or sampling its weights.
template <Backend B>
FeatureModel make_feature_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const ModelKind kind = find_model_kind(settings.source);
    switch (kind.family) {
        case ModelFamily::fixed_template:
            return kind.is_saved() ? make_saved_stcnn_model(backend, settings, videos)
                                   : make_sampled_stcnn_model(backend, settings, videos);
        case ModelFamily::learned:
            return kind.is_saved() ? make_saved_learned_model(backend, settings, videos)
                                   : make_untrained_model(backend, settings, videos);
        case ModelFamily::baseline:
            return make_baseline_model(backend, settings, videos);
    }
    std::unreachable();
}

}  // namespace dorsal
