#pragma once

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/analysis/model_options.hpp"
#include "dorsal/data/default_folds.hpp"
#include "dorsal/models/recipes.hpp"

// Training of a learned model on the labelled videos of a manifest.

namespace dorsal::analysis {

/// The name of the trained model in the output directory.
inline constexpr const char* trained_model_filename = "model.safetensors";

struct TrainOptions {
    std::string manifest;
    std::string label;
    std::string model = "model4";
    std::string output_directory;
    std::string hold_out;
    std::vector<std::string> test_groups;
    std::vector<std::string> validation_groups;
    bool skips_validation = false;
    NetworkSettings network;
    double frame_rate = 0;
    double dropout = 0.5;
    std::string recipe = "small";
    std::string initial_weights;
    std::string optimiser;
    double learning_rate = 0;
    Index epoch_count = 0;
    Index batch_size = 0;
    Index hop_length = 0;
    std::uint64_t seed = 0;

    OptionTable list_options() {
        OptionTable table{
            make_manifest_option(manifest),
            make_label_option(label),
            {"model", &model, "model4, recurrent, spatial, temporal, two-stream, alexnet or original-alexnet"},
            make_output_option(output_directory, "Directory for model.safetensors, the checkpoints and the report"),
            {"hold_out", &hold_out, "Column whose values are kept apart; by default as in `dorsal classify`"},
            {.name = "test",
             .value = &test_groups,
             .help = "Its values to test on, once training is over",
             .needs = {"hold_out"}},
            {.name = "validation",
             .value = &validation_groups,
             .help = "Its values that choose the epoch; by default a fifth of the rest",
             .needs = {"hold_out"}},
            {.name = "no_validation",
             .value = &skips_validation,
             .help = "Train on all the rest, and keep the last epoch",
             .excludes = {"validation"}}};
        append_options(table, network_option_group, list_network_options(network));
        append_options(table, network_option_group,
                       {make_frame_rate_option(frame_rate),
                        {"dropout", &dropout, "In the hidden layers of the streams and AlexNet"}});
        append_options(table, "Training, where 0 is the recipe's own",
                       {{.name = "recipe",
                         .value = &recipe,
                         .help = "small learns from nothing on a small set; paper is as published",
                         .choices = {"small", "paper"}},
                        {"init", &initial_weights, "A saved model or ImageNet weights, to start the convolutions from",
                         OptionRole::input_path},
                        {.name = "optimiser",
                         .value = &optimiser,
                         .help = "By default the recipe's",
                         .choices = {"adam", "sgd", "nesterov"}},
                        {"rate", &learning_rate, "The learning rate"},
                        {"epochs", &epoch_count, "The most, for each phase"},
                        {"batch", &batch_size, "Windows in a step"},
                        {.name = "hop",
                         .value = &hop_length,
                         .help = "Frames from one training window to the next",
                         .min_value = 0},
                        make_random_seed_option(seed)});
        return table;
    }
};

struct TrainInputs {
    Labels classes;
    DatasetSplit split;
    LearnedModel model;
    std::vector<StreamInputs> videos;
};

struct TestScores {
    double accuracy;
    double chance_level;
    Matrix<Index> confusion;
};

struct TrainedPhase {
    LearnedModel model;
    std::vector<NamedTensor> weights;
    History history;
    std::optional<TestScores> test_scores{};  ///< Empty without test videos.
};

struct TrainResult {
    TrainingRecipe recipe;
    std::vector<TrainedPhase> phases{};  ///< The last one holds the model.
    bool uses_tf32 = false;
};

/// Without `validation_groups` or `skips_validation`, a random fifth of the non-test groups is used for validation.
inline DatasetSplit make_dataset_split(const TrainOptions& options, const Labels& groups) {
    std::vector<std::string> remaining_groups = groups.names();
    const auto hold_out_groups = [&](const std::vector<std::string>& names) {
        std::vector<Index> items = groups.items_with(names);
        for (const std::string& name : names) {
            const std::size_t erased_count = std::erase(remaining_groups, name);
            if (erased_count == 0) fail("group \"{}\" occurs twice in --test and --validation", name);
        }
        return items;
    };
    DatasetSplit split;
    split.test = hold_out_groups(options.test_groups);
    std::vector<std::string> validation_groups = options.validation_groups;
    if (validation_groups.empty() && !options.skips_validation) {
        validation_groups = remaining_groups;
        Random(Seed{options.seed}).shuffle(validation_groups);
        validation_groups.resize(ceil_div(std::ssize(remaining_groups), 5));
    }
    split.validation = hold_out_groups(validation_groups);
    if (remaining_groups.empty()) fail("no groups remain for training after holding out --test and --validation");
    split.training = groups.items_with(remaining_groups);
    return split;
}

inline TrainingRecipe make_training_recipe(const TrainOptions& options, const LearnedModel& model) {
    TrainingRecipe recipe = options.recipe == "paper" ? TrainingRecipe::make_paper_recipe(model.architecture)
                                                      : TrainingRecipe::make_small_data_recipe(model);
    if (options.optimiser == "adam" && !std::holds_alternative<Adam>(recipe.optimiser)) recipe.optimiser = Adam{};
    if (options.optimiser == "sgd" || options.optimiser == "nesterov") {
        if (!std::holds_alternative<Sgd>(recipe.optimiser)) recipe.optimiser = Sgd{};
        std::get<Sgd>(recipe.optimiser).nesterov = options.optimiser == "nesterov";
    }
    if (options.learning_rate != 0)
        std::visit([&](auto& optimiser) { optimiser.rate = options.learning_rate; }, recipe.optimiser);
    if (options.epoch_count != 0) recipe.training.epochs = options.epoch_count;
    if (options.batch_size != 0) recipe.training.batch = options.batch_size;
    if (options.hop_length != 0) recipe.hop = options.hop_length;
    recipe.initial_weights = options.initial_weights;
    recipe.training.seed = Seed{options.seed};
    recipe.training.checkpoint = options.output_directory;
    return recipe;
}

inline TrainInputs load_inputs(const TrainOptions& options, const ExecutionContext& context) {
    const Architecture architecture = parse_architecture(options.model);
    const Manifest manifest(options.manifest);
    const Labels classes = manifest.labels(options.label).sorted();
    with_error_context(options.manifest, [&] { require_two_classes(classes); });
    const Labels groups = choose_groups(manifest, options.hold_out, classes, Seed{options.seed}).groups;
    const DatasetSplit split =
        with_error_context(options.manifest, [&] { return make_dataset_split(options, groups); });
    std::optional<InputScaling> initial_scaling;
    if (!options.initial_weights.empty()) initial_scaling = inspect_learned_file(options.initial_weights).model.scaling;
    // This follows the read of the initial weights, so that it fails if they are the same file.
    require_writable(Path(options.output_directory) / trained_model_filename);
    require_distinct_clips(manifest);

    const VideoSet videos = open_manifest_videos(manifest, context);
    NetworkSettings network = options.network;
    network.uses_paper_input = options.recipe == "paper";
    LearnedModel model = make_learned_model(architecture, classes.names(), network, options.frame_rate, videos);
    model.dropout = options.dropout;
    if (initial_scaling) {
        model.scaling.mean = initial_scaling->mean;
        model.scaling.deviation = initial_scaling->deviation;
    }
    return {classes, split, model, videos.open_rows(model, videos.get_rows(), {})};
}

/// Writes a checkpoint to the output directory after each epoch, and resumes from one that is there.
/// `on_epoch_end` reports progress, so it is not called in a quiet `context`.
inline TrainResult run_analysis(const TrainOptions& options, const TrainInputs& inputs, const ExecutionContext& context,
                                const std::function<void(const EpochMetrics&, Index epoch_index)>& on_epoch_end = {}) {
    TrainResult result{.recipe = make_training_recipe(options, inputs.model), .uses_tf32 = context.uses_tf32()};
    TrainingRecipe recipe = result.recipe;
    recipe.training.progress = context.progress;
    if (on_epoch_end && !context.is_quiet())
        recipe.training.on_epoch_end = [&](const EpochMetrics& epoch, Index epoch_index) {
            context.clear_progress();
            on_epoch_end(epoch, epoch_index);
        };
    Path scratch_directory = std::filesystem::absolute(options.output_directory);
    while (!std::filesystem::exists(scratch_directory)) scratch_directory = scratch_directory.parent_path();

    const Labels test_labels = inputs.classes.select(inputs.split.test);
    context.with_backend([&](const auto& backend) {
        for (const auto& [learned, history, predicted] : train_model(
                 backend, inputs.model, inputs.videos, inputs.classes, inputs.split, recipe, scratch_directory)) {
            result.phases.push_back({learned.model, export_weights(learned.network), history});
            if (test_labels.size() == 0) continue;
            result.phases.back().test_scores =
                TestScores{balanced_accuracy(test_labels, predicted), 1 / static_cast<double>(test_labels.categories()),
                           compute_confusion_matrix(test_labels, predicted)};
        }
    });
    return result;
}

}  // namespace dorsal::analysis
