#pragma once

#include "dorsal/models/feature_model.hpp"
#include "dorsal/models/learned_file.hpp"

// The learned models as a `FeatureModel`.

namespace dorsal {

/// The layer name that selects every layer of a learned model.
inline constexpr const char* all_layers = "all";

namespace detail {

/// Returns the layers that `requested_layers` selects. A narrow network has the same names, and needs little memory.
template <Backend B>
std::vector<std::string> select_learned_layers(const B& backend, LearnedModel model,
                                               const std::vector<std::string>& requested_layers) {
    model.breadth = 0.01;
    const Network<B> network = make_network(backend, model);
    if (requested_layers.empty()) return {model.get_representation_layer()};
    if (requested_layers == std::vector<std::string>{all_layers}) return network.get_layer_names();
    for (const std::string& layer : requested_layers) network.up_to(layer);
    return requested_layers;
}

/// `load_network` returns the network of `model`. `dependencies` identifies its weights.
template <Backend B>
FeatureModel make_learned_feature_model(const B& backend, const LearnedModel& model,
                                        const std::function<Network<B>()>& load_network,
                                        FeatureDependencies dependencies, const FeatureModelSettings& settings,
                                        const VideoSet& videos) {
    const LayerFeatureOptions options{
        with_error_context(settings.source, [&] { return select_learned_layers(backend, model, settings.layers); }),
        settings.space, settings.windows};
    if (settings.windows == WindowPooling::concatenate)
        require_equal_window_counts(model, videos.open_rows(model, videos.get_rows(), {}));
    const auto load_model = [=](const Progress&) {
        return LoadedModel{[model, options, videos, network = load_network()](
                               Range rows, const ClipTransform& transform, const Progress& progress) {
            LayerFeatureOptions run_options = options;
            run_options.progress = progress;
            return layer_features(network, model, videos.open_rows(model, rows, transform), run_options) |
                   std::views::as_rvalue | std::views::values | std::ranges::to<std::vector<Matrix<float>>>();
        }};
    };
    dependencies.settings = {dependencies.settings, serialise_settings<nlohmann::ordered_json>(model), settings.space,
                             settings.windows};
    return {options.layers, model, std::move(dependencies), load_model};
}

}  // namespace detail

/// An architecture with random weights.
template <Backend B>
FeatureModel make_untrained_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const LearnedModel model = make_learned_model(parse_architecture(settings.source), {"a", "b"}, settings.network,
                                                  settings.frame_rate, videos);
    const auto load_network = [backend, model, seed = settings.seed] {
        Network<B> network = make_network(backend, model, seed);
        initialise_weights(network, WeightInitializer::he, seed);
        return network;
    };
    return detail::make_learned_feature_model<B>(backend, model, load_network, {settings.seed.value}, settings, videos);
}

template <Backend B>
FeatureModel make_saved_learned_model(const B& backend, const FeatureModelSettings& settings, const VideoSet& videos) {
    const Path file = settings.source;
    LearnedModel model = inspect_learned_file(file).model;
    if (model.frame_rate == 0) model.frame_rate = videos.frame_rate;
    const auto load_network = [backend, file] { return load_learned(backend, file).network; };
    return detail::make_learned_feature_model<B>(backend, model, load_network, {nullptr, file}, settings, videos);
}

}  // namespace dorsal
