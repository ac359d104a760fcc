#pragma once

#include "dorsal/analysis/train.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/curves.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/output_directory.hpp"

namespace dorsal::report {
namespace detail {

inline std::string get_phase_name(const analysis::TrainedPhase& phase) {
    return std::string(architecture_names[std::to_underlying(phase.model.architecture)]);
}

inline std::string get_optimiser_name(const Optimiser& optimiser) {
    if (std::holds_alternative<Adam>(optimiser)) return "adam";
    return std::get<Sgd>(optimiser).nesterov ? "nesterov" : "sgd";
}

inline Json serialise_phase(const analysis::TrainedPhase& phase) {
    Json json{{"name", get_phase_name(phase)}, {"kept_epoch", phase.history.selected_epoch + 1}};
    for (const EpochMetrics& epoch : phase.history.epochs)
        json["epochs"].push_back(dorsal::detail::serialise_epoch<Json>(epoch));
    if (phase.test_scores)
        json.update({{"accuracy", phase.test_scores->accuracy},
                     {"confusion", convert_rows_to_json(phase.test_scores->confusion)}});
    return json;
}

inline Json serialise_training(const analysis::TrainOptions& options, const analysis::TrainInputs& inputs,
                               const analysis::TrainResult& result) {
    const DatasetSplit& split = inputs.split;
    Json json{{"model", serialise_settings<Json>(inputs.model)},
              {"recipe", options.recipe},
              {"seed", options.seed},
              {"batch", result.recipe.training.batch},
              {"hop", result.recipe.hop},
              {"optimiser", get_optimiser_name(result.recipe.optimiser)},
              {"initial_weights", options.initial_weights},
              {"tf32", result.uses_tf32},
              {"rows", {{"training", split.training}, {"validation", split.validation}, {"test", split.test}}}};
    for (const analysis::TrainedPhase& phase : result.phases) json["phases"].push_back(serialise_phase(phase));
    if (const auto& scores = result.phases.back().test_scores) json["accuracy"] = scores->accuracy;
    return json;
}

inline void add_training_phase(Page& page, const analysis::TrainedPhase& phase, const analysis::TrainInputs& inputs) {
    const std::string name = get_phase_name(phase);
    std::vector<double> epoch_numbers;
    epoch_numbers.reserve(phase.history.epochs.size());
    std::vector<Curve> curves{{"training", {}}, {"validation", {}}};
    for (const EpochMetrics& epoch : phase.history.epochs) {
        epoch_numbers.push_back(static_cast<double>(epoch_numbers.size() + 1));
        curves[0].values.push_back(epoch.loss);
        curves[1].values.push_back(epoch.validation_loss);
    }
    page.add_heading(name);
    page.add_figure(make_curve_figure(epoch_numbers, curves, {"epoch", "cross-entropy"}),
                    format_text("The weights of epoch {} were kept.", phase.history.selected_epoch + 1),
                    "loss_" + name);
    if (!phase.test_scores) return;
    page.print_paragraph(format_text("{}: {} on {} test videos (chance is {}).", name,
                                     format_percent(phase.test_scores->accuracy), inputs.split.test.size(),
                                     format_percent(phase.test_scores->chance_level)));
    page.add_figure(make_confusion_figure(phase.test_scores->confusion, inputs.classes.names()), "The test videos",
                    "confusion_" + name);
}

}  // namespace detail

inline void print_epoch(const EpochMetrics& epoch, Index epoch_index) {
    std::cout << "Epoch " << epoch_index + 1 << ": loss " << decimals(epoch.loss, 3) << ", accuracy "
              << format_percent(epoch.accuracy);
    if (!std::isnan(epoch.validation_loss))
        std::cout << "; validation " << decimals(epoch.validation_loss, 3) << ", "
                  << format_percent(epoch.validation_accuracy);
    std::cout << '\n' << std::flush;
}

/// Also writes the model of each phase.
inline void write_report(const analysis::TrainOptions& options, const analysis::TrainInputs& inputs,
                         const analysis::TrainResult& result, const OutputDirectory& output_directory) {
    Page page = make_terminal_page(format_text("Training {} on {}", options.model, options.manifest));
    page.add_paragraph(format_text(
        "{} videos for training, {} for validation and {} for testing, in windows of {} frames of {} x {} pixels.",
        inputs.split.training.size(), inputs.split.validation.size(), inputs.split.test.size(), inputs.model.frames,
        inputs.model.width, inputs.model.height));
    std::vector<OutputFile> files;
    files.reserve(result.phases.size());
    for (const analysis::TrainedPhase& phase : result.phases) {
        detail::add_training_phase(page, phase, inputs);
        const std::string filename = &phase == &result.phases.back() ? analysis::trained_model_filename
                                                                     : detail::get_phase_name(phase) + ".safetensors";
        files.push_back(make_learned_file(output_directory / filename, phase.model, phase.weights));
    }
    output_directory.write(detail::serialise_training(options, inputs, result), page, std::move(files));
}

}  // namespace dorsal::report
