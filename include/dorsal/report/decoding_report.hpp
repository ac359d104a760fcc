#pragma once

#include "dorsal/analysis/decode.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/curves.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/inputs.hpp"
#include "dorsal/report/output_directory.hpp"

namespace dorsal::report {

inline Json report_decoding_task(const analysis::DecoderOptions& options, const analysis::DecodingTask& task,
                                 const std::string& source, Page& page) {
    return {{"label", options.label},
            {"classes", task.classes.names()},
            {"chance", task.get_chance_level()},
            {"trials", task.selected_trials.size()},
            {"unlabelled_trials", report_unlabelled_trials(task.unlabelled_count, source, page)},
            {"hold_out", task.hold_out_name},
            {"classifier", options.classifier},
            {"cost", options.cost},
            {"standardised", !options.skips_scaling},
            {"components", options.component_count},
            {"z_score_within", options.z_score_within},
            {"across", options.across},
            {"train_on", options.train_on},
            {"test_on", options.test_on},
            {"seed", options.seed}};
}

namespace detail {

inline void show_single_window(const analysis::DecodingTask& task, const analysis::DecodeResult& result, Json& json,
                               Page& page) {
    const CrossValidation& validation = *result.validation;
    json.update({{"accuracy", validation.accuracy}, {"confusion", convert_rows_to_json(result.confusion)}});
    for (const auto& [fold, accuracy] : std::views::zip(task.folds, validation.fold_accuracies))
        json["folds"].push_back({{"held_out", fold.name}, {"accuracy", accuracy}});
    page.print_paragraph(format_text("Accuracy: {} (chance is {}), holding out each {}.",
                                     format_percent(validation.accuracy), format_percent(task.get_chance_level()),
                                     task.hold_out_name));
    if (const auto& test = result.permutation_test) {
        json.update({{"p", test->p}, {"permutations", test->rounds}});
        const char* scope = result.permutation_unit == PermutationUnit::trial   ? "within each "
                            : result.permutation_unit == PermutationUnit::block ? "between whole blocks within each "
                                                                                : "between whole values of ";
        page.print_paragraph(format_text("p = {}, from {} permutations of the labels {}{}.", format_p_value(test->p),
                                         test->rounds, scope, task.hold_out_name));
    }
    page.add_figure(make_confusion_figure(result.confusion, task.classes.names()), "All folds' predictions",
                    "confusion");
}

inline std::vector<OutputFile> show_windows(const std::string& label, const analysis::DecodeInputs& inputs,
                                            const analysis::DecodeResult& result,
                                            const OutputDirectory& output_directory, Json& json, Page& page) {
    const std::vector<double>& times = inputs.dataset.header.times;
    const std::vector<double>& accuracies = result.window_accuracies;
    const Index window_count = std::ssize(times);
    const double chance = inputs.task.get_chance_level();
    const auto make_file = [&](const std::string& name, const Array& array) {
        return make_variables_file(output_directory / (name + ".npz"),
                                   {{name, array}, {"times", {{window_count}, times}}});
    };
    json.update({{"times", times}, {"accuracy", accuracies}});
    const Index peak = argmax(accuracies);
    page.print_paragraph(format_text("Accuracy peaks at {}, at {:g} s (chance is {}).",
                                     format_percent(accuracies[peak]), times[peak], format_percent(chance)));
    page.add_figure(make_curve_figure(times, {{label, accuracies}}, {"seconds", "accuracy"}, chance),
                    "The dashed line is chance.", "accuracy");
    std::vector files{make_file("accuracy", {{window_count}, accuracies})};
    const Matrix<double>& matrix = result.generalisation;
    if (matrix.size() == 0) return files;
    page.add_figure(make_time_matrix_figure(matrix, times, times, {"trained at, seconds", "tested at, seconds"}),
                    "Temporal generalisation", "generalisation");
    files.push_back(
        make_file("generalisation", {{window_count, window_count}, {matrix.data(), matrix.data() + matrix.size()}}));
    return files;
}

}  // namespace detail

inline void write_report(const analysis::DecodeOptions& options, const analysis::DecodeInputs& inputs,
                         const analysis::DecodeResult& result, const OutputDirectory& output_directory) {
    const Dataset& dataset = inputs.dataset;
    Page page = make_terminal_page("Decoding " + options.decoder.label + " from " + dataset.name);
    Json json = report_decoding_task(options.decoder, inputs.task, dataset.name, page);
    json["channels"] = report_screening(result.screening, dataset.get_channel_noun(), page);
    std::vector<OutputFile> files;
    if (result.validation) {
        detail::show_single_window(inputs.task, result, json, page);
    } else {
        files = detail::show_windows(options.decoder.label, inputs, result, output_directory, json, page);
    }
    output_directory.write(json, page, std::move(files));
}

}  // namespace dorsal::report
