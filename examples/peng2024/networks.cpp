// Training the networks, and reading their layers.

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/flow.hpp"
#include "dorsal/models/layer_features.hpp"
#include "dorsal/models/recipes.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::peng2024 {
namespace {

/// Flow is measured on frames of at least 112 pixels, in which point lights are still round.
std::vector<StreamInputs> render_stream_inputs(const stimuli::ActionSet& set, stimuli::Display display,
                                               const LearnedModel& model) {
    const Index side = std::max<Index>(model.height, 112);
    std::vector<StreamInputs> videos(set.clips.size());
    for (std::size_t video = 0; video < videos.size(); ++video) {
        const auto render_clip = [&](Index channels, Index pixels) {
            return stimuli::make_rendered_clip(set.clips[video].name, set.scene_factories[video], display,
                                               {channels, set.clips[video].shape.time, pixels, pixels});
        };
        for (const InputModality modality : model.get_modalities())
            videos[video].push_back(
                modality == InputModality::colour
                    ? render_clip(3, model.height)
                    : video::make_flow_clip(render_clip(1, side), model.flow.method, model.height, model.width));
    }
    return videos;
}

struct TrainingSet {
    std::function<std::vector<StreamInputs>(const LearnedModel&)> make_stream_inputs;
    Labels actions;
    Labels actors;
    double frame_rate;
};

/// The default substitutes for Human3.6M: other avatars that perform all eleven built-in actions, from random views.
TrainingSet make_training_set(const Arguments& arguments, Seed seed, const ExecutionContext& context) {
    if (!arguments.training.empty()) {
        const Manifest manifest(arguments.training);
        TrainingSet set{{}, manifest.labels("action"), manifest.labels("actor"), 0};
        analysis::require_distinct_clips(manifest);
        const auto infos = analysis::probe_manifest(manifest, context);
        set.frame_rate = video::most_common_rate(infos);
        set.make_stream_inputs = [infos](const LearnedModel& model) {
            std::vector<StreamInputs> videos(infos.size());
            std::ranges::transform(infos, videos.begin(),
                                   [&](const auto& info) { return video::open_stream_inputs(info, model); });
            return videos;
        };
        return set;
    }
    stimuli::ActionDesign design{arguments.resolve_size(0L, 3L, 14L, 14L),
                                 {0, 90, 180, 270},
                                 arguments.resolve_size(arguments.takes, 1L, 1L, 2L),
                                 {3, arguments.resolve_size(0L, 10L, 20L, 90L), 1, 1},
                                 Seed{Random(seed, -1000).generate_bits()},
                                 stimuli::get_all_actions()};
    design.view_jitter = 45;
    if (arguments.scale == "tiny") design.views = {45};
    const stimuli::ActionSet set = stimuli::action_set(design);
    return {[set](const LearnedModel& model) { return render_stream_inputs(set, stimuli::Display::avatar, model); },
            set.actions, set.actors, design.frame_rate};
}

/// The last seventh of `actors` is the test set, and the preceding seventh the validation set that selects the epoch.
DatasetSplit split_by_actor(const Labels& actors) {
    if (actors.categories() < 3) fail("training requires at least 3 actors; got {}", actors.categories());
    const Index held_out_actor_count = std::max<Index>(actors.categories() / 7, 1);
    DatasetSplit split;
    for (Index video = 0; video < actors.size(); ++video) {
        const Index split_index = (actors.categories() - 1 - actors[video]) / held_out_actor_count;
        (split_index == 0 ? split.test : split_index == 1 ? split.validation : split.training).push_back(video);
    }
    return split;
}

}  // namespace

Json ExperimentInputs::get_network_settings() const {
    const bool has_vgg_weights = !arguments.vgg.empty();
    return {{"scale", arguments.scale},
            {"takes", arguments.takes},
            {"width", has_vgg_weights ? 1 : arguments.resolve_size(arguments.width, 0.03, 0.125, 1.0)},
            {"size", arguments.resolve_size(arguments.size, 64L, 64L, 224L)},
            {"epochs", arguments.resolve_size(arguments.epochs, 1L, 12L, 100L)},
            {"flow", !arguments.flow.empty()      ? arguments.flow
                     : arguments.scale == "paper" ? "lucas-kanade"
                                                  : "dis"},
            {"tf32", context.uses_tf32()}};
}

Json ExperimentInputs::get_settings() const {
    return {{"seed", seed.value},
            {"videos", arguments.videos},
            {"motions", arguments.motions},
            {"brain", arguments.brain},
            {"training", arguments.training},
            {"vgg", arguments.vgg},
            {"alexnet", arguments.alexnet},
            {"frames", design_.shape.time},
            {"networks", get_network_settings()},
            {"pooling", arguments.pooling},
            {"time_shift", arguments.time_shift},
            {"rounds", rounds.rounds},
            {"device", arguments.execution.device},
            {"test_accuracies", test_accuracies}};
}

std::vector<StreamInputs> ExperimentInputs::make_stream_inputs(Index display, const LearnedModel& model) const {
    if (files_[display].empty())
        return render_stream_inputs(stimuli::action_set(design_), static_cast<stimuli::Display>(display), model);
    std::vector<StreamInputs> videos;
    for (const video::VideoInfo& info : files_[display]) {
        videos.push_back(video::open_stream_inputs(info, model));
        for (Clip& clip : videos.back()) clip = pad_or_truncate_clip(clip, design_.shape.time);
    }
    return videos;
}

ExperimentInputs::ExtractionResult ExperimentInputs::extract_features(NetworkKind network_kind) const {
    const Json sizes = get_network_settings();
    const Seed network_seed{network_kind == NetworkKind::independent ? Random(seed, -2000).generate_bits()
                                                                     : seed.value};
    ExtractionResult result{std::vector<Features>(displays.size()), {}};
    const auto read_layers = [&](const auto& learned, const std::string& prefix,
                                 const std::vector<std::string>& names) {
        const auto space = static_cast<SpatialPooling>(find_index(arguments.pooling, spatial_pooling_names, "pooling"));
        for (const Index display : displays) {
            for (auto& [name, rows] :
                 layer_features(learned.network, learned.model, make_stream_inputs(display, learned.model),
                                {names, space, WindowPooling::concatenate, 16, context.progress}))
                result.first[display].emplace_back(prefix + name, std::move(rows));
        }
    };
    context.with_backend([&](const auto& backend) {
        if (network_kind == NetworkKind::alexnet && !arguments.alexnet.empty())
            return read_layers(load_learned(backend, arguments.alexnet), "", {});
        const TrainingSet set = make_training_set(arguments, network_seed, context);
        LearnedModel model = LearnedModel::make_published(
            network_kind == NetworkKind::alexnet ? Architecture::alexnet : Architecture::two_stream,
            set.actions.names());
        model.breadth = sizes["width"];
        model.width = sizes["size"];
        model.height = model.width;
        model.frame_rate = set.frame_rate;
        model.flow = {static_cast<FlowMethod>(find_index(sizes["flow"], flow_method_names, "flow")),
                      arguments.scale == "paper" ? 0 : 320};
        const bool uses_paper_recipe = network_kind != NetworkKind::alexnet && !arguments.vgg.empty();
        TrainingRecipe recipe = uses_paper_recipe ? TrainingRecipe::make_paper_recipe(model.architecture)
                                                  : TrainingRecipe::make_small_data_recipe(model);
        if (uses_paper_recipe) {
            recipe.initial_weights = arguments.vgg;
            model.scaling.flow_divisor = 1;
        }
        recipe.hop = arguments.scale == "paper" ? 0 : 5;
        recipe.training.epochs = sizes["epochs"];
        recipe.training.seed = network_seed;
        recipe.training.progress = context.progress;
        recipe.training.checkpoint = cache.get_entry_path({"checkpoints", training_digest_, sizes, network_seed.value});
        std::filesystem::create_directories(cache.get_directory());
        const DatasetSplit split = split_by_actor(set.actors);
        for (const auto& phase : train_model(backend, model, set.make_stream_inputs(model), set.actions, split, recipe,
                                             cache.get_directory())) {
            const Architecture architecture = phase.learned.model.architecture;
            result.second.push_back(balanced_accuracy(set.actions.select(split.test), phase.predicted));
            if (architecture == Architecture::alexnet) read_layers(phase.learned, "", {});
            if (architecture == Architecture::two_stream)
                read_layers(phase.learned, "fusion ", {"conv5", "fc1", "fc2"});
            if (architecture < Architecture::two_stream)
                read_layers(phase.learned, format_text("{} ", architecture_names[static_cast<int>(architecture)]),
                            {"conv1", "conv2", "conv3", "conv4", "conv5", "fc1", "fc2"});
        }
    });
    return result;
}

const Layers& ExperimentInputs::get_layers(Index display, NetworkKind network_kind) {
    if (layers_.contains({display, network_kind})) return layers_.at({display, network_kind});
    const auto [features, accuracies] = cache.get_or_compute(
        {"layers", network_kind, stimuli_digest_, training_digest_, get_network_settings(), arguments.pooling},
        [&] { return extract_features(network_kind); });
    test_accuracies[std::array{"spatial, temporal and two-stream", "those of the ground truth",
                               "alexnet"}[static_cast<int>(network_kind)]] = accuracies;
    const Index window_count = ceil_div(design_.shape.time, 10);
    for (const Index display_index : displays) {
        for (const auto& [name, rows] : features[display_index]) {
            layers_[{display_index, network_kind}].push_back(
                {name, rows.cast<double>(), with_error_context(name, [&, &values = rows] {
                     return arguments.time_shift
                                ? rsa::rdm(values, rsa::LeastOverShifts<rsa::SpearmanDistance>{{}, window_count})
                                : rsa::rdm(values, rsa::SpearmanDistance{});
                 })});
        }
    }
    return layers_.at({display, network_kind});
}

}  // namespace dorsal::peng2024
