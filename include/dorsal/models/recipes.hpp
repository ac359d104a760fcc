#pragma once

#include <optional>

#include "dorsal/decode/folds.hpp"
#include "dorsal/models/learned_file.hpp"
#include "dorsal/models/stream_inputs.hpp"
#include "dorsal/train/train.hpp"

namespace dorsal {

/// How a learned model is trained.
struct TrainingRecipe {
    enum class Initialisation { layer_default, he, peng };

    Optimiser optimiser = Sgd{};
    TrainingOptions training{};  ///< Here `checkpoint` is a directory, which receives one file per phase.
    Initialisation start = Initialisation::layer_default;
    Path initial_weights{};  ///< A saved model or ImageNet weights, for the convolutions of the colour or greyscale
                             ///< stream.
    Index hop = 0;           ///< Frames between training windows; 0 gives non-overlapping windows.

    /// Returns the published recipe. Peng's spatial stream also starts from ImageNet weights, and requires
    /// `InputScaling::make_peng_scaling`.
    static TrainingRecipe make_paper_recipe(Architecture architecture) {
        if (architecture <= Architecture::recurrent) return {};
        return {Sgd{.rate = 1e-4, .nesterov = true},
                {.epochs = 100, .batch = 16, .rate_halving_epochs = 3, .early_stopping_epochs = 10},
                Initialisation::peng};
    }

    /// Returns a recipe that also converges from random weights on a small dataset.
    static TrainingRecipe make_small_data_recipe(const LearnedModel& model) {
        const bool is_tacchetti = model.architecture <= Architecture::recurrent;
        return {Adam{.rate = is_tacchetti ? 1e-3 : 3e-4},
                {.epochs = 30, .batch = is_tacchetti ? 10 : 16, .rate_halving_epochs = 3, .early_stopping_epochs = 10},
                is_tacchetti ? Initialisation::layer_default : Initialisation::he,
                {},
                std::max<Index>(model.frames / 4, 1)};
    }
};

/// Video indices. Only `training` is required.
struct DatasetSplit {
    std::vector<Index> training;
    std::vector<Index> validation{};
    std::vector<Index> test{};
};

template <class B>
struct TrainingPhase {
    LearnedNetwork<B> learned;
    History history;
    Labels predicted;  ///< For each test video, by its windows' mean log-probability.
};

namespace detail {

template <class B>
LearnedNetwork<B> make_initial_network(const B& backend, const LearnedModel& model, const TrainingRecipe& recipe) {
    const Seed seed{recipe.training.seed.value + static_cast<std::uint64_t>(model.architecture)};
    LearnedNetwork<B> learned{model, make_network(backend, model, seed)};
    Network<B>& network = learned.network;
    if (recipe.start != TrainingRecipe::Initialisation::layer_default)
        initialise_weights(
            network,
            recipe.start == TrainingRecipe::Initialisation::he ? WeightInitializer::he : WeightInitializer::glorot,
            seed);
    if (recipe.start == TrainingRecipe::Initialisation::peng)
        initialise_weights(network, WeightInitializer::small, seed, "fc");
    if (recipe.start == TrainingRecipe::Initialisation::peng && model.architecture == Architecture::two_stream)
        initialise_weights(network, WeightInitializer::small, seed, "conv5");
    if (recipe.initial_weights.empty() || model.get_modalities().back() == InputModality::flow) return learned;
    load_weights(
        network, recipe.initial_weights,
        [get_tensor_name = inspect_learned_file(recipe.initial_weights).get_tensor_name](const std::string& name) {
            return name.starts_with("conv") || name.starts_with("pool") ? get_tensor_name(name) : "";
        });
    return learned;
}

template <class B>
Labels predict_videos(const LearnedNetwork<B>& learned, const StreamInputStore& input_store, const Labels& classes,
                      const std::vector<Index>& videos, Index batch_size) {
    const LearnedModel& model = learned.model;
    const Matrix<double> outputs = predict(
        learned.network, input_store.make_examples(videos, classes, model.frames, model.get_modalities()), batch_size);
    std::vector<Index> codes;
    Index first_row = 0;
    for (const Index video : videos) {
        const Index window_count = input_store.count_windows(video, model.frames);
        codes.push_back(argmax(Vector<double>(outputs.middleRows(first_row, window_count).colwise().sum())));
        first_row += window_count;
    }
    return classes.with_codes(std::move(codes));
}

}  // namespace detail

/// Trains a model on labelled videos. The two-stream network takes three phases: each stream alone, and then their
/// fusion with the streams frozen. The last phase holds the model. Decoded frames are stored in `scratch_directory`
/// meanwhile.
template <Backend B>
std::vector<TrainingPhase<B>> train_model(const B& backend, const LearnedModel& model,
                                          const std::vector<StreamInputs>& videos, const Labels& classes,
                                          const DatasetSplit& split, const TrainingRecipe& recipe,
                                          const Path& scratch_directory = std::filesystem::temp_directory_path()) {
    if (classes.size() != std::ssize(videos))
        fail("classes must have one label per video; got {} videos and {} labels", videos.size(), classes.size());
    if (classes.names() != model.classes)
        fail("the label categories ({}) must equal the model's classes ({}), in the same order", join(classes.names()),
             join(model.classes));
    require_learnable(classes, {{"the validation set", split.training, split.validation},
                                {"the test set", split.training, split.test}});
    if (!recipe.initial_weights.empty() && model.architecture == Architecture::temporal)
        fail("the temporal stream does not support initial weights; got {}", recipe.initial_weights.string());
    std::vector<Architecture> architectures{model.architecture};
    if (model.architecture == Architecture::two_stream)
        architectures.insert(architectures.begin(), {Architecture::spatial, Architecture::temporal});
    std::optional<StreamInputStore> input_store;
    std::vector<TrainingPhase<B>> phases;
    for (const Architecture architecture : architectures) {
        LearnedModel phase_model = model;
        phase_model.architecture = architecture;
        LearnedNetwork<B> learned = detail::make_initial_network(backend, phase_model, recipe);
        // Decoding is slow, so it follows network construction, which rejects an invalid model.
        if (!input_store)
            input_store.emplace(model, videos, scratch_directory, backend.threads, recipe.training.progress);
        for (std::size_t stream = 0; architecture == Architecture::two_stream && stream < 2; ++stream) {
            const std::string prefix(architecture_names[static_cast<int>(architectures[stream])]);
            const Network<B>& stream_network = phases[stream].learned.network;
            for (const auto& parameter : stream_network.parameters()) {
                if (parameter->name.starts_with("conv"))
                    learned.network.set_parameter(prefix + "." + parameter->name,
                                                  stream_network.get_parameter(parameter->name));
            }
            freeze(learned.network, prefix);
        }
        TrainingOptions training = recipe.training;
        const Index hop = recipe.hop > 0 ? recipe.hop : model.frames;
        training.validation =
            input_store->make_examples(split.validation, classes, model.frames, phase_model.get_modalities());
        if (split.validation.empty()) {
            training.rate_halving_epochs = 0;
            training.early_stopping_epochs = 0;
        }
        training.description = format_text(
            "{}{}{}", serialise_settings(phase_model).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
            static_cast<int>(recipe.start),
            recipe.initial_weights.empty() ? 0 : compute_file_checksum(recipe.initial_weights));
        // The fusion's checkpoint is valid only for the selected epochs of its streams.
        for (const TrainingPhase<B>& stream_phase :
             std::span(phases).first(architecture == Architecture::two_stream ? 2 : 0))
            training.description += format_text(" {}", stream_phase.history.selected_epoch);
        if (!training.checkpoint.empty())
            training.checkpoint /=
                format_text("{}.checkpoint.safetensors", architecture_names[static_cast<int>(architecture)]);
        const History history = train(
            learned.network, input_store->make_examples(split.training, classes, hop, phase_model.get_modalities()),
            CrossEntropy{}, recipe.optimiser, training);
        phases.push_back(
            {learned, history, detail::predict_videos(learned, *input_store, classes, split.test, training.batch)});
    }
    return phases;
}

}  // namespace dorsal
