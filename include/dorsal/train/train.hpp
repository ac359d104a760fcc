#pragma once

#include <chrono>

#include "dorsal/core/progress.hpp"
#include "dorsal/store/checksum.hpp"
#include "dorsal/train/checkpoint.hpp"
#include "dorsal/train/examples.hpp"

namespace dorsal {

struct TrainingOptions {
    Index epochs = 30;
    Index batch = 10;
    Examples validation{};  ///< If not empty, the weights of the epoch with the lowest validation loss are selected.
    Index rate_halving_epochs =
        0;  ///< Epochs without a lower validation loss before the rate is halved; 0 disables this.
    double min_rate = 1e-6;
    Index early_stopping_epochs =
        0;              ///< Epochs without a lower validation loss before training stops; 0 disables this.
    Path checkpoint{};  ///< Written after each epoch. If it exists, the run resumes from it.
    double checkpoint_seconds = 600;  ///< The interval between checkpoints within an epoch.
    std::string description{};        ///< Additional settings that a checkpoint must match.
    Seed seed{};
    Progress progress{};
    std::function<void(const EpochMetrics&, Index epoch_index)> on_epoch_end{};
};

struct History {
    std::vector<EpochMetrics> epochs;
    Index selected_epoch;  ///< The zero-based index of the epoch whose weights the network has.
};

/// Returns one row of outputs per example.
template <class B, class T>
Matrix<double> predict(const Network<B, T>& network, const Examples& examples, Index batch_size = 16) {
    if (batch_size < 1) fail("the batch size must be at least 1; got {}", batch_size);
    const std::vector<Index> indices = make_indices(examples.size());
    Matrix<double> outputs;
    for (Index first = 0; first < examples.size(); first += batch_size) {
        const auto batch_indices = std::span(indices).subspan(first, std::min(batch_size, examples.size() - first));
        const Matrix<double> rows = download_scores<B, T>(
            network.backend(), network.run(examples.batch<T>(network.backend(), batch_indices)).output);
        if (first == 0) outputs.resize(examples.size(), rows.cols());
        outputs.middleRows(first, rows.rows()) = rows;
    }
    return outputs;
}

namespace detail {

inline std::vector<Index> select_class_codes(const Labels& classes, std::span<const Index> indices) {
    std::vector<Index> codes(indices.size());
    for (std::size_t index = 0; index < indices.size(); ++index) codes[index] = classes[indices[index]];
    return codes;
}

inline double count_correct(const Matrix<double>& outputs, std::span<const Index> classes) {
    double correct_count = 0;
    for (Index row = 0; row < outputs.rows(); ++row)
        correct_count += argmax(get_row_span(outputs, row)) == classes[row] ? 1 : 0;
    return correct_count;
}

/// Unlike `std::hash`, gives the same value on every platform.
inline std::uint64_t hash_text(const std::string& text, std::uint64_t hash = 0) {
    for (const char character : text) hash = Random(Seed{hash}, static_cast<unsigned char>(character)).generate_bits();
    return hash;
}

/// Returns a checksum of every value of every example.
inline std::uint64_t compute_examples_checksum(const Examples& examples, int threads) {
    const Index stream_count = std::ssize(examples.streams);
    std::vector<std::uint64_t> checksums(examples.size() * stream_count);
    parallel_for(threads, std::ssize(checksums), [&](Index index, Index) {
        const Clip& clip = examples.streams[index % stream_count][index / stream_count];
        checksums[index] = compute_checksum(ClipWindow(clip).read({0, clip.shape.time}));
    });
    return compute_checksum<std::uint64_t>(checksums);
}

/// Formats the settings that a checkpoint must match. `options.epochs` is omitted, so a finished run can be extended.
template <class B, class T>
std::string format_run_settings(const Network<B, T>& network, const Examples& examples, const Optimiser& optimiser,
                                const TrainingOptions& options) {
    std::uint64_t data_hash = 0;
    for (const Examples* dataset : {&examples, &options.validation}) {
        for (Index index = 0; index < dataset->size(); ++index) {
            const Clip& clip = dataset->streams[0][index];
            data_hash = hash_text(format_text("{} {}{}", dataset->classes[index], clip.name, format_shape(clip.shape)),
                                  data_hash);
        }
    }
    std::uint64_t model_hash = hash_text(options.description);
    for (const auto& parameter : network.parameters())
        model_hash = hash_text(
            format_text("{}{}{:d}", parameter->name, join(parameter->extents), parameter->is_trainable()), model_hash);
    const auto* sgd = std::get_if<Sgd>(&optimiser);
    const auto* adam = std::get_if<Adam>(&optimiser);
    const std::string optimiser_settings =
        sgd != nullptr
            ? format_text("SGD {}{}", join(std::array{sgd->rate, sgd->momentum, sgd->weight_decay}, " "),
                          sgd->nesterov ? " Nesterov" : "")
            : "Adam " + join(std::array{adam->rate, adam->beta1, adam->beta2, adam->epsilon, adam->weight_decay}, " ");
    return format_text("{}, batch {}, seed {}, halving {} to {:g}, stopping {}, data {}, model {}", optimiser_settings,
                       options.batch, options.seed.value, options.rate_halving_epochs, options.min_rate,
                       options.early_stopping_epochs, data_hash, model_hash);
}

/// Ends the current epoch: validates, stores the best weights, and halves the learning rate on a plateau.
template <class B, class T>
void finish_epoch(Checkpoint<B, T>& checkpoint, Index example_count, const Loss& loss, const TrainingOptions& options) {
    TrainingState& state = checkpoint.state;
    EpochMetrics epoch{.loss = state.sums.loss / static_cast<double>(example_count),
                       .accuracy = state.sums.accuracy / static_cast<double>(example_count),
                       .rate = checkpoint.optimiser_state.rate};
    if (const Examples& validation = options.validation; validation.size() > 0) {
        const Matrix<double> outputs = predict(checkpoint.network, validation, options.batch);
        const std::vector<Index> classes = select_class_codes(validation.classes, make_indices(validation.size()));
        epoch.validation_loss = loss(outputs, classes).mean;
        epoch.validation_accuracy = count_correct(outputs, classes) / static_cast<double>(validation.size());
        if (!std::isfinite(epoch.validation_loss)) {
            const std::vector invalid_example{argmax(Vector<double>(
                outputs.array().isFinite().rowwise().all().select(Vector<double>::Zero(outputs.rows()), 1)))};
            fail("the validation loss is not finite, starting with {}; try a lower learning rate",
                 Tape<B, T>(checkpoint.network, validation.batch<T>(checkpoint.network.backend(), invalid_example),
                            {.mode = Mode::inference})
                     .find_first_non_finite());
        }
        if (state.best_epoch < 0 || epoch.validation_loss < state.epochs[state.best_epoch].validation_loss) {
            state.best_epoch = std::ssize(state.epochs);
            state.plateau_epoch_count = 0;
            checkpoint.best_parameters.clear();
            for (const auto& parameter : checkpoint.network.parameters())
                checkpoint.best_parameters.push_back(checkpoint.network.get_parameter(parameter->name));
        } else {
            ++state.plateau_epoch_count;
            if (state.plateau_epoch_count == options.rate_halving_epochs) {
                checkpoint.optimiser_state.rate = std::min(
                    checkpoint.optimiser_state.rate, std::max(checkpoint.optimiser_state.rate / 2, options.min_rate));
                state.plateau_epoch_count = 0;
            }
        }
    }
    state.epochs.push_back(epoch);
    state.batch = 0;
    state.sums = {};
}

}  // namespace detail

/// Each epoch shuffles the examples and partitions them into batches of nearly equal size. The result depends on
/// `options.seed`, and not on the thread count or on interruption and resumption.
template <class B, class T>
History train(Network<B, T>& network, const Examples& examples, const Loss& loss, const Optimiser& optimiser,
              const TrainingOptions& options = {}) {
    using Clock = std::chrono::steady_clock;
    if (examples.size() == 0) fail("the training examples are empty");
    if (options.epochs < 1 || options.batch < 1)
        fail("epochs and batch must be at least 1; got epochs={}, batch={}", options.epochs, options.batch);
    if (options.validation.size() == 0 && (options.rate_halving_epochs > 0 || options.early_stopping_epochs > 0))
        fail(
            "learning rate halving and early stopping require validation examples; got rate_halving_epochs={}, "
            "early_stopping_epochs={}",
            options.rate_halving_epochs, options.early_stopping_epochs);
    if (options.validation.size() > 0 && options.validation.classes.names() != examples.classes.names())
        fail(
            "the validation categories ({}) must equal the training categories ({}), in the same order; see "
            "Labels::select",
            join(options.validation.classes.names()), join(examples.classes.names()));
    OptimizerState<B, T> optimiser_state(network, loss, optimiser);
    detail::Checkpoint<B, T> checkpoint{network, optimiser_state,
                                        detail::format_run_settings(network, examples, optimiser, options)};
    if (!options.checkpoint.empty()) {
        require_writable(options.checkpoint);
        const int threads = network.backend().threads;
        checkpoint.data_checksum = format_text("{} {}", detail::compute_examples_checksum(examples, threads),
                                               detail::compute_examples_checksum(options.validation, threads));
    }
    if (std::filesystem::exists(options.checkpoint)) checkpoint.load(options.checkpoint);
    TrainingState& state = checkpoint.state;
    if (std::ssize(state.epochs) > options.epochs)
        fail("{}: the checkpoint has completed {} epochs, more than epochs={}; delete it, or use another output path",
             options.checkpoint.string(), state.epochs.size(), options.epochs);
    Clock::time_point last_save_time = Clock::now();
    const auto save_checkpoint = [&] {
        if (!options.checkpoint.empty()) checkpoint.save(options.checkpoint);
        last_save_time = Clock::now();
    };
    // Batches have nearly equal sizes, because batch normalisation rejects a final batch of one example.
    const Index batch_count = std::min(ceil_div(examples.size(), options.batch),
                                       options.batch > 1 ? std::max<Index>(examples.size() / 2, 1) : examples.size());
    const auto should_stop_early = [&] {
        return options.early_stopping_epochs > 0 &&
               std::ssize(state.epochs) - 1 - state.best_epoch >= options.early_stopping_epochs;
    };
    for (Index epoch = std::ssize(state.epochs); epoch < options.epochs && !should_stop_early(); ++epoch) {
        const std::vector<Index> order = Random(options.seed, epoch).permutation(examples.size());
        with_error_context(format_text("epoch {}", epoch + 1), [&] {
            while (state.batch < batch_count) {
                options.progress.update("Training", epoch * batch_count + state.batch, options.epochs * batch_count);
                const Range batch_range = partition_range(examples.size(), batch_count, state.batch);
                ++state.batch;
                const auto indices = std::span(order).subspan(batch_range.begin, batch_range.size());
                const std::vector<Index> classes = detail::select_class_codes(examples.classes, indices);
                const auto step_result =
                    optimiser_state.step(examples.batch<T>(network.backend(), indices), classes,
                                         Seed{Random(options.seed, -1 - optimiser_state.steps).generate_bits()});
                state.sums.loss += step_result.loss * static_cast<double>(batch_range.size());
                state.sums.accuracy += detail::count_correct(step_result.outputs, classes);
                if (state.batch < batch_count &&
                    std::chrono::duration<double>(Clock::now() - last_save_time).count() >= options.checkpoint_seconds)
                    save_checkpoint();
            }
            detail::finish_epoch(checkpoint, examples.size(), loss, options);
            save_checkpoint();
        });
        if (options.on_epoch_end) options.on_epoch_end(state.epochs.back(), epoch);
    }
    options.progress.update("Training", 1, 1);
    for (std::size_t index = 0; index < checkpoint.best_parameters.size(); ++index)
        network.set_parameter(network.parameters()[index]->name, checkpoint.best_parameters[index]);
    for (const auto& parameter : network.parameters()) {
        parameter->gradient = {};
        if (!is_all_finite(network.get_parameter(parameter->name)))
            fail("parameter {} is not finite; try a lower learning rate", parameter->name);
    }
    return {state.epochs, state.best_epoch >= 0 ? state.best_epoch : std::ssize(state.epochs) - 1};
}

}  // namespace dorsal
