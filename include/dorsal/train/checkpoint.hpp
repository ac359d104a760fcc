#pragma once

#include "dorsal/train/optimisers.hpp"
#include "dorsal/train/weights.hpp"

// The state that is required to resume a training run exactly. docs/training.md describes the format.

namespace dorsal {

inline constexpr int checkpoint_format_version = 1;

struct EpochMetrics {
    double loss = 0;  ///< Means over the epoch's batches, as they were trained.
    double accuracy = 0;
    double validation_loss = std::nan("");
    double validation_accuracy = std::nan("");
    double rate = 0;
};

struct TrainingState {
    std::vector<EpochMetrics> epochs{};
    Index best_epoch = -1;          ///< The index of the epoch with the lowest validation loss.
    Index plateau_epoch_count = 0;  ///< Epochs since the loss improved or the rate was halved.
    Index batch = 0;                ///< The index of the next batch of the current epoch.
    EpochMetrics sums{};            ///< Sums over the current epoch's processed examples.
};

namespace detail {

/// Calls `visit(key, field)` on each field. Serialisation and parsing share this list.
template <class Metrics, class Visitor>
void visit_epoch_fields(Metrics& epoch, const Visitor& visit) {
    visit("loss", epoch.loss);
    visit("accuracy", epoch.accuracy);
    visit("validation_loss", epoch.validation_loss);
    visit("validation_accuracy", epoch.validation_accuracy);
    visit("rate", epoch.rate);
}

template <class Json>
Json serialise_epoch(const EpochMetrics& epoch) {
    Json json;
    visit_epoch_fields(epoch, [&](const char* key, double value) { json[key] = value; });
    return json;
}

template <class B, class T, class Json = nlohmann::json>
struct Checkpoint {
    static constexpr const char* format = "dorsal.checkpoint";

    Network<B, T>& network;
    OptimizerState<B, T>& optimiser_state;
    std::string settings;         ///< Must match for a run to resume.
    std::string data_checksum{};  ///< The checksum of the examples' values, which must also match.
    TrainingState state{};
    std::vector<std::vector<T>> best_parameters{};  ///< Each parameter at the best epoch.

    void save(const Path& path) const {
        std::vector<NamedTensor> tensors;
        const auto add_tensor = [&](const std::string& name, const BufferOf<B, T>& buffer) {
            tensors.push_back(NamedTensor::from_generator<T>(name, {buffer.size()}, [this, name, buffer] {
                std::vector<T> values = copy_to_host<T>(network.backend(), buffer);
                if (!is_all_finite(values)) fail("tensor {} is not finite; try a lower learning rate", name);
                return values;
            }));
        };
        for (const auto& parameter : network.parameters()) add_tensor(parameter->name, parameter->values);
        for (const auto& [name, buffer] : optimiser_state.state) add_tensor(name, buffer);
        for (std::size_t index = 0; index < best_parameters.size(); ++index)
            tensors.push_back(NamedTensor::from_values<T>("best." + network.parameters()[index]->name,
                                                          {std::ssize(best_parameters[index])},
                                                          best_parameters[index]));
        Json progress{{"rate", optimiser_state.rate},   {"steps", optimiser_state.steps},
                      {"best_epoch", state.best_epoch}, {"stalled", state.plateau_epoch_count},
                      {"batch", state.batch},           {"sums", serialise_epoch<Json>(state.sums)},
                      {"epochs", Json::array()}};
        for (const EpochMetrics& epoch : state.epochs) progress["epochs"].push_back(serialise_epoch<Json>(epoch));
        write_atomically({{path, [&](std::ostream& stream) {
                               write_safetensors<Json>(stream, tensors,
                                                       {{"format", format},
                                                        {"format_version", std::to_string(checkpoint_format_version)},
                                                        {"settings", settings},
                                                        {"data_checksum", data_checksum},
                                                        {"progress", progress.dump()}});
                           }}});
    }

    void load(const Path& path) {
        read_safetensors<Json>(path, [&](SafetensorsReader<Json>& file) {
            file.require_format(format, checkpoint_format_version, "a dorsal checkpoint");
            if (const auto log = InputLog::find_active()) log->exclude(path);
            if (file.get_metadata("data_checksum").empty())
                fail(
                    "the checkpoint has no data_checksum, so its training data cannot be compared with this run's; "
                    "delete it, or use another output path");
            if (file.get_metadata("settings") != settings) {
                fail(
                    "the checkpoint's settings ({}) differ from this run's ({}); delete it, or use another output path",
                    file.get_metadata("settings"), settings);
            }
            if (file.get_metadata("data_checksum") != data_checksum)
                fail(
                    "the training data have changed since the checkpoint was written (checksum {}, now {}); delete it, "
                    "or use another output path",
                    file.get_metadata("data_checksum"), data_checksum);
            const Json progress = Json::parse(file.get_metadata("progress"));
            const auto parse_epoch = [](const Json& json) {
                EpochMetrics epoch;
                visit_epoch_fields(epoch, [&](const char* key, double& value) {
                    value = json.at(key).is_null() ? std::nan("") : json.at(key).template get<double>();
                });
                return epoch;
            };
            state = {{},
                     progress.at("best_epoch"),
                     progress.at("stalled"),
                     progress.at("batch"),
                     parse_epoch(progress.at("sums"))};
            for (const Json& epoch : progress.at("epochs")) state.epochs.push_back(parse_epoch(epoch));
            if (state.best_epoch >= std::ssize(state.epochs) || state.batch < 0)
                fail(
                    "corrupt checkpoint header: best_epoch={} must be less than the epoch count {}, and batch={} must "
                    "be >= 0",
                    state.best_epoch, state.epochs.size(), state.batch);
            optimiser_state.rate = progress.at("rate");
            optimiser_state.steps = progress.at("steps");
            for (const auto& parameter : network.parameters()) {
                network.set_parameter(parameter->name, file.template read<T>(parameter->name, {parameter->size}));
                if (state.best_epoch >= 0)
                    best_parameters.push_back(file.template read<T>("best." + parameter->name, {parameter->size}));
            }
            for (auto& [name, buffer] : optimiser_state.state)
                network.backend().upload(std::span<const T>(file.template read<T>(name, {buffer.size()})), buffer, 0);
        });
    }
};

}  // namespace detail
}  // namespace dorsal
