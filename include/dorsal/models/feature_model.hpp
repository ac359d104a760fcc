#pragma once

#include <nlohmann/json.hpp>

#include "dorsal/models/layer_features.hpp"
#include "dorsal/models/learned_settings.hpp"
#include "dorsal/models/sampling.hpp"

// The interface between the kinds of model and the code that extracts their features.

namespace dorsal {

/// The parameters of a new fixed-template model, other than its seed and frame rate.
struct StcnnSettings {
    Index template_count = Sampling{}.templates;
    Grouping grouping = Grouping::none;
    Placement placement = Placement::uniform;
    Match match = Match::normalised;
    bool mirror = false;
    Index longest_side = Preparation{}.longest_side;
    Labels groups{};  ///< As in `Sampling`.
    Labels views{};
};

/// Each kind of model reads the fields that apply to it.
struct FeatureModelSettings {
    std::string source = "stcnn";       ///< The name of a built-in model, or the path of a saved one.
    std::vector<std::string> layers{};  ///< Empty selects the model's representation; "all", every learned layer.
    double frame_rate = 0;              ///< 0 for the most common one. A saved model has its own.
    Seed seed{};
    StcnnSettings stcnn{};
    NetworkSettings network{};
    SpatialPooling space = SpatialPooling::maximum;
    WindowPooling windows = WindowPooling::mean;
};

/// Returns a matrix for each layer, with a row for each video in `rows`.
using FeatureFunction = std::function<std::vector<Matrix<float>>(Range rows, const ClipTransform&, const Progress&)>;

/// A model whose weights are in the memory of a backend.
struct LoadedModel {
    FeatureFunction extract_features;
    std::optional<Stcnn> sampled_model{};  ///< Set if the templates were sampled from the videos.
};

/// Everything that a video's features depend on, other than that video and the backend's rounding.
struct FeatureDependencies {
    nlohmann::ordered_json settings;
    Path model_file{};                 ///< Empty for a built-in model.
    bool includes_all_videos = false;  ///< Whether they include the content of the set's other videos.
};

/// A model that has been validated against a `VideoSet`. It holds no weights until `load` is called.
struct FeatureModel {
    std::vector<std::string> layers;
    ModelInput input;
    FeatureDependencies dependencies;
    std::function<LoadedModel(const Progress&)> load;
};

}  // namespace dorsal
