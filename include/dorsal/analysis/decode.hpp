#pragma once

#include "dorsal/analysis/decoding_task.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/brain/time_course.hpp"

namespace dorsal::analysis {

struct DecodeOptions {
    DatasetSource data;
    std::string trial_table;
    DecoderOptions decoder;
    std::string output_directory;
    bool generalises = false;
    Index permutation_count = 0;

    OptionTable list_options() {
        OptionTable table{make_input_option("data", &data.files, recording_help),
                          make_trials_option(trial_table, true),
                          make_output_option(output_directory),
                          {.name = "permutations",
                           .value = &permutation_count,
                           .help = "Of the labels, for a p-value",
                           .min_value = 0},
                          {"generalise", &generalises, "Test each window's decoder at every window"}};
        append_decoder_options(table, decoder, true);
        append_region_options(table, data.region);
        append_window_options(table, data);
        return table;
    }
};

struct DecodeInputs {
    Dataset dataset;
    DecodingTask task;
};

struct DecodeResult {
    ChannelScreening screening;
    std::optional<CrossValidation> validation{};  ///< Unless there are several windows.
    Matrix<Index> confusion{};
    std::optional<stats::PermutationTest> permutation_test{};
    PermutationUnit permutation_unit = PermutationUnit::trial;
    std::vector<double> window_accuracies{};
    Matrix<double> generalisation{};  ///< Training windows x test windows, if requested.
};

inline DecodeInputs load_inputs(const DecodeOptions& options) {
    Dataset dataset = read_dataset(options.data);
    DecodingTask task(options.decoder, options.trial_table, dataset);
    const std::size_t window_count = dataset.header.windows.size();
    if (options.generalises && window_count < 2)
        fail("{}: --generalise requires epochs with at least 2 windows, got {}", dataset.name, window_count);
    if (options.permutation_count > 0 && window_count > 1)
        fail(
            "{}: --permutations requires a single window, got {}; select one with --between, or test subjects' time "
            "courses with `dorsal group`",
            dataset.name, window_count);
    return {std::move(dataset), std::move(task)};
}

inline DecodeResult run_analysis(const DecodeOptions& options, const DecodeInputs& inputs,
                                 const ExecutionContext& context) {
    const Dataset& dataset = inputs.dataset;
    const DecodingTask& task = inputs.task;
    const Decoder decoder = options.decoder.make_decoder(context.make_host_backend());
    ScreenedPatterns patterns = dataset.extract_patterns();
    require_distinct_rows(patterns.values, task.selected_trials, {dataset.name}, "trial");
    DecodeResult result{patterns.screening};
    const std::vector<Range>& windows = dataset.header.windows;
    const WindowPatterns get_patterns = [&](Range window) {
        return task.prepare_patterns(dataset.epochs->patterns(window));
    };
    with_error_context(dataset.name, [&] {
        if (options.generalises) {
            result.generalisation =
                temporal_generalisation(get_patterns, windows, task.classes, task.folds, decoder, context.progress);
            const auto diagonal = result.generalisation.diagonal();
            result.window_accuracies.assign(diagonal.begin(), diagonal.end());
            return;
        }
        if (windows.size() > 1) {
            result.window_accuracies =
                decode_over_time(get_patterns, windows, task.classes, task.folds, decoder, context.progress);
            return;
        }
        patterns.values = task.prepare_patterns(patterns.values);
        result.validation = decode(patterns.values, task.classes, task.folds, decoder);
        result.confusion = compute_confusion_matrix(result.validation->true_labels, result.validation->predicted);
        if (options.permutation_count == 0) return;
        result.permutation_test =
            permute_labels(patterns.values, task.classes, task.folds, decoder,
                           {options.permutation_count, Seed{options.decoder.seed}, context.threads, context.progress});
        result.permutation_unit = choose_permutation_scheme(patterns.values, task.classes, task.folds).unit;
    });
    return result;
}

}  // namespace dorsal::analysis
