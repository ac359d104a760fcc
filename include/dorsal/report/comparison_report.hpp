#pragma once

#include "dorsal/analysis/compare.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/evaluation.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/output_directory.hpp"
#include "dorsal/report/scatter.hpp"

namespace dorsal::report {

namespace detail {

inline void show_fitted_models(const analysis::CompareOptions& options, const analysis::CompareInputs& inputs,
                               const analysis::CompareResult& result, Json& json, Page& page) {
    std::vector<std::string> fitted_names = inputs.models.names;
    for (const std::string& fitting : options.fittings) fitted_names.push_back(fitting + " fit");
    page.add_heading("Fitted models");
    page.print_paragraph("Scores on held-out subjects and stimuli:");
    json["fitted"] = report_evaluation(*result.fitted_evaluation, fitted_names,
                                       rsa::parse_comparator(options.method).title, "fitted", page);
    Json& fitted_json = json["fitted"];
    TextRows rows{{"Weight of"}};
    for (const std::string& name : inputs.models.names) rows.push_back({name});
    for (std::size_t fit = 0; fit < result.weights.size(); ++fit) {
        const std::size_t model = inputs.models.names.size() + fit;
        fitted_json["models"][model]["weights"] = result.weights[fit];
        rows[0].push_back(fitted_names[model]);
        for (std::size_t component = 0; component < result.weights[fit].size(); ++component)
            rows[component + 1].push_back(decimals(result.weights[fit][component], 3));
    }
    page.table(rows);
}

inline void show_layers(const analysis::CompareInputs& inputs, const analysis::CompareResult& result, Json& json,
                        Page& page) {
    const std::vector<std::string>& names = inputs.models.names;
    const auto& [layer, interval, win_frequencies, fit] = *result.best_layer;
    page.add_heading("Layers");
    json["best_layer"] = {{"name", names[layer]},
                          {"interval", Json::array({names[interval.begin], names[interval.end - 1]})},
                          {"wins", win_frequencies},
                          {"held_out", make_model_json(fit)}};
    page.print_paragraph(format_text(
        "The best layer is {} (95% interval: {} to {}). A layer chosen on other subjects and stimuli scores {} ({}).",
        names[layer], names[interval.begin], names[interval.end - 1], decimals(fit.score, 3), span(fit.interval)));
    if (!result.layer_order) return;
    const stats::TTest& slope = result.layer_order->slope;
    json["layer_order"] = {{"slope", slope.estimate},
                           {"interval", to_json(slope.interval)},
                           {"p", slope.p},
                           {"best_layers", convert_rows_to_json(result.layer_order->best_layers)}};
    page.print_paragraph(format_text("From one region to the next, the best layer rises by {} ({}), one-sided p = {}.",
                                     decimals(slope.estimate, 3), span(slope.interval), format_p_value(slope.p)));
}

inline void show_variance_shares(const analysis::CompareInputs& inputs, const analysis::CompareResult& result,
                                 Json& json, Page& page) {
    TextRows rows{{"Explained by", "Share of variance"}};
    double shared_variance = 0;
    for (const rsa::VarianceComponent& share : result.variance_components) {
        std::vector<std::string> names;
        names.reserve(share.predictors.size());
        for (const Index model : share.predictors) names.push_back(inputs.models.names[model]);
        json["variance_shares"].push_back(
            {{"models", names}, {"share", share.mean()}, {"subjects", share.subject_fractions}});
        if (names.size() == 1) rows.push_back({names[0] + " alone", decimals(share.mean(), 4)});
        shared_variance += names.size() > 1 ? share.mean() : 0;
    }
    rows.push_back({"several in common", decimals(shared_variance, 4)});
    page.add_heading("Shares of variance");
    page.print_table(rows);
}

inline void show_rdms(const analysis::CompareInputs& inputs, Page& page) {
    constexpr std::size_t max_model_figure_count = 24;
    constexpr Index max_mds_condition_count = 1000;
    page.add_heading("RDMs");
    const Rdm mean = rsa::mean_rdm(inputs.subjects.rdms);
    page.add_figure(rdm_figure(mean, inputs.categories), "Data, mean over subjects", "data_rdm");
    if (mean.size() <= max_mds_condition_count)
        page.add_figure(mds_figure(mean, inputs.categories), "The same, by multidimensional scaling", "mds");
    for (std::size_t model = 0; model < std::min(inputs.models.rdms.size(), max_model_figure_count); ++model)
        page.add_figure(rdm_figure(inputs.models.rdms[model], inputs.categories, 220), inputs.models.names[model],
                        format_text("model_rdm_{}", model + 1));
}

inline std::string format_method_paragraph(const analysis::CompareOptions& options,
                                           const analysis::CompareInputs& inputs, const analysis::CompareResult& result,
                                           const std::string& factors) {
    const bool has_controls = !inputs.controls.rdms.empty();
    const std::string control_clause = has_controls ? ", with " + join(inputs.controls.names) + " regressed out" : "";
    const std::string correction_clause =
        result.fixed_evaluation.over == rsa::Resample::both ? ", corrected for drawing both" : "";
    const std::string fit_sentence = result.fitted_evaluation || result.best_layer
                                         ? format_text("Fits are cross-validated within each of {} bootstrap rounds. ",
                                                       std::min(options.round_count, analysis::max_fitted_round_count))
                                         : "";
    return format_text(
        "Scores are {} between a model's RDM and each subject's{}, averaged over subjects. Intervals and tests use the "
        "t distribution, with the variance of {} bootstrap rounds over {}{}, and Holm's correction. Each model's own p "
        "is one-sided. {}The seed was {}.",
        rsa::parse_comparator(options.method).title, control_clause, result.fixed_evaluation.bootstrap_rounds, factors,
        correction_clause, fit_sentence, options.seed);
}

}  // namespace detail

inline void write_report(const analysis::CompareOptions& options, const analysis::CompareInputs& inputs,
                         const analysis::CompareResult& result, const OutputDirectory& output_directory) {
    const rsa::NamedComparator method = rsa::parse_comparator(options.method);
    const std::vector<std::string>& files = options.data;
    const std::string factors = result.fixed_evaluation.over == rsa::Resample::both       ? "subjects and stimuli"
                                : result.fixed_evaluation.over == rsa::Resample::subjects ? "subjects"
                                                                                          : "stimuli";
    Page page = make_terminal_page("Models against " +
                                   (files.size() == 1 ? files[0] : format_text("{} data files", files.size())));
    page.add_headline(format_text("Conditions: {}. Subjects: {}. {}", inputs.subjects.rdms[0].size(),
                                  inputs.subjects.rdms.size(), describe_ceiling(result.fixed_evaluation)));
    Index missing_count = 0;
    for (const RdmSet* input : {&inputs.subjects, &inputs.models, &inputs.controls}) {
        for (const Rdm& rdm : input->rdms) missing_count += rdm.get_missing_count();
    }
    if (missing_count > 0)
        page.print_paragraph(format_text(
            "Missing values (NaN): {}. Each comparison uses the pairs that its RDMs share.", missing_count));
    if (!inputs.alignment.unlabelled_sources.empty())
        page.print_paragraph(format_text("Conditions were matched by position in files with no labels: {}.",
                                         join(inputs.alignment.unlabelled_sources)));
    Json json = report_evaluation(result.fixed_evaluation, inputs.models.names, method.title, "scores", page);
    if (result.fitted_evaluation) detail::show_fitted_models(options, inputs, result, json, page);
    if (result.best_layer) detail::show_layers(inputs, result, json, page);
    if (!result.variance_components.empty()) detail::show_variance_shares(inputs, result, json, page);
    detail::show_rdms(inputs, page);
    page.add_heading("Method");
    page.add_paragraph(detail::format_method_paragraph(options, inputs, result, factors));
    json.update({{"method", method.name},
                 {"controls", inputs.controls.names},
                 {"conditions", inputs.subjects.rdms[0].size()},
                 {"subjects", inputs.subjects.rdms.size()},
                 {"missing_values", missing_count},
                 {"generalises_over", factors},
                 {"rounds", options.round_count},
                 {"exact_p", result.fixed_evaluation.exact_p},
                 {"seed", options.seed}});
    output_directory.write(json, page);
}

}  // namespace dorsal::report
