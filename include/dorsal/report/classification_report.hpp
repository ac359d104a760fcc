#pragma once

#include "dorsal/analysis/classify.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/evaluation.hpp"
#include "dorsal/report/frames.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/model_settings.hpp"
#include "dorsal/report/output_directory.hpp"

namespace dorsal::report {
namespace detail {

inline std::string format_classification_summary(const analysis::ClassificationInputs& inputs,
                                                 const analysis::ClassificationResult& result) {
    const std::string fold_description = inputs.held_out.column.empty()
                                             ? format_text("in {} random folds", result.classification.folds.size())
                                             : "holding out each " + inputs.held_out.column;
    return format_text("Balanced accuracy {} (chance {}) on {} clips, {}.",
                       format_percent(result.classification.cross_validation.accuracy),
                       format_percent(result.chance_level), inputs.classes.size(), fold_description);
}

inline Json serialise_classification(const analysis::ClassificationOptions& options,
                                     const analysis::ClassificationInputs& inputs,
                                     const analysis::ClassificationResult& result) {
    const CrossValidation& outcome = result.classification.cross_validation;
    Json json{{"accuracy", outcome.accuracy},
              {"chance", result.chance_level},
              {"label", options.label},
              {"hold_out", inputs.held_out.column},
              {"classes", inputs.classes.names()}};
    json["confusion"] = convert_rows_to_json(result.confusion);
    for (const auto& [fold, accuracy] : std::views::zip(result.classification.folds, outcome.fold_accuracies)) {
        json["folds"].push_back({{"held_out", fold.held_out},
                                 {"accuracy", accuracy},
                                 {"templates", fold.templates},
                                 {"mirrors_pooled", fold.mirrors_pooled},
                                 {"sigma", fold.sigma},
                                 {"lambda", fold.lambda},
                                 {"tuning_accuracy", fold.tuning_accuracy}});
    }
    for (Index test_index = 0; test_index < outcome.true_labels.size(); ++test_index) {
        json["predictions"][outcome.items[test_index]] = {{"file", inputs.files[outcome.items[test_index]]},
                                                          {"label", outcome.true_labels.name_of(test_index)},
                                                          {"predicted", outcome.predicted.name_of(test_index)}};
    }
    json["model"] = serialise_stcnn_options(options.stcnn, options.seed);
    json["model"]["mirror"] = options.mirror;
    json["tf32"] = result.uses_tf32;
    json["preparation"] = serialise_preparation(inputs.preparation);
    return json;
}

inline void add_class_samples(Page& page, const analysis::ClassificationInputs& inputs) {
    constexpr Index max_sample_count = 40;
    page.add_heading("Sample frames");
    for (const std::vector<Index>& clips : inputs.classes.members() | std::views::take(max_sample_count)) {
        page.add_figure(make_frames_figure(inputs.clips[clips[0]]),
                        format_text("{} ({})", inputs.classes.name_of(clips[0]), inputs.files[clips[0]]));
    }
}

inline void add_clip_rdm(Page& page, const Labels& classes, const analysis::ClassificationResult& result) {
    page.add_heading("Dissimilarity of the clips");
    if (const Index omitted_count = classes.size() - std::ssize(result.rdm_clips); omitted_count > 0)
        page.add_paragraph(
            format_text("{} clips with constant features, such as blank ones, have no correlation and are left out.",
                        omitted_count));
    if (!result.rdm) return;
    page.add_figure(
        rdm_figure(*result.rdm, classes.select(result.rdm_clips)),
        "1 - Pearson's r between the clips' features, sorted by class. All folds' templates are used, without "
        "structured pooling.");
}

inline void add_fold_hyperparameters(Page& page, const Classification& classification) {
    TextRows rows{{"Held out", "Accuracy", "Templates", "Mirror images pooled", "Sigma", "Lambda"}};
    for (const auto& [fold, accuracy] :
         std::views::zip(classification.folds, classification.cross_validation.fold_accuracies)) {
        rows.push_back({fold.held_out, format_percent(accuracy), std::to_string(fold.templates),
                        fold.mirrors_pooled ? "yes" : "no", format_text("{:.3g}", fold.sigma),
                        format_text("{:.3g}", fold.lambda)});
    }
    page.add_heading("Folds");
    page.table(rows);
}

inline void add_misclassified_clips(Page& page, const std::vector<std::string>& files, const CrossValidation& outcome) {
    TextRows rows{{"File", "True class", "Predicted"}};
    for (Index test_index = 0; test_index < outcome.true_labels.size(); ++test_index) {
        if (outcome.true_labels[test_index] != outcome.predicted[test_index])
            rows.push_back({files[outcome.items[test_index]], outcome.true_labels.name_of(test_index),
                            outcome.predicted.name_of(test_index)});
    }
    if (rows.size() == 1) return;
    page.add_heading("Mistakes");
    page.table(rows);
}

inline void add_classification_method(Page& page, const analysis::ClassificationOptions& options,
                                      const Preparation& preparation) {
    page.add_heading("Method");
    page.add_paragraph(format_text(
        "Clips were turned grey, shrunk to at most {} pixels a side and resampled to {:g} frames a second. Features "
        "are those of Tacchetti et al.'s (2017) fixed-template network, with the maximum taken over time (templates: "
        "{}; placement: {}; match: {}; pooling: {}; mirror: {}; seed: {}). The classifier is Gaussian-kernel "
        "regularised least squares, tuned by leave-one-out. Each fold's templates and tuning use only its training "
        "clips.",
        preparation.longest_side, preparation.frame_rate, options.stcnn.template_count, options.stcnn.placement,
        options.stcnn.match, options.stcnn.pooling, options.mirror, options.seed));
}

}  // namespace detail

inline void write_report(const analysis::ClassificationOptions& options, const analysis::ClassificationInputs& inputs,
                         const analysis::ClassificationResult& result, const OutputDirectory& output_directory) {
    const std::string summary = detail::format_classification_summary(inputs, result);
    std::cout << summary << '\n';
    Page page = make_terminal_page(format_text("Decoding {} from {}", options.label, options.manifest));
    page.add_headline(summary);
    detail::add_class_samples(page, inputs);
    page.add_heading("Confusion matrix");
    page.add_figure(make_confusion_figure(result.confusion, inputs.classes.names()), "Held-out clips, over all folds.");
    detail::add_clip_rdm(page, inputs.classes, result);
    detail::add_fold_hyperparameters(page, result.classification);
    detail::add_misclassified_clips(page, inputs.files, result.classification.cross_validation);
    detail::add_classification_method(page, options, inputs.preparation);
    output_directory.write(detail::serialise_classification(options, inputs, result), page);
}

}  // namespace dorsal::report
