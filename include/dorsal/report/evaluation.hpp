#pragma once

#include "dorsal/report/bars.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/report/page.hpp"
#include "dorsal/rsa/evaluate.hpp"

namespace dorsal::report {

/// A one-sided p below 0.05 alone would allow a 95% interval that includes 0.
inline bool has_star(const rsa::ModelFit& fit) {
    return fit.corrected_p < 0.05 && fit.interval.low > 0;
}

/// Returns false if the models differ in their missing pairs, and therefore in their noise ceilings.
inline bool has_common_ceiling(const rsa::Evaluation& evaluation) {
    const double lower = evaluation.ceiling.value_or(rsa::NoiseCeiling{}).lower;
    return std::ranges::all_of(evaluation.models, [&](const rsa::ModelFit& fit) {
        return std::isnan(fit.ceiling.lower) || fit.ceiling.lower == lower;
    });
}

/// Each model's score and interval over the noise ceiling, with the pairs that differ at a corrected p below 0.05.
inline Markup evaluation_figure(const rsa::Evaluation& evaluation, const std::vector<std::string>& names,
                                const std::string& axis_title) {
    if (names.size() != evaluation.models.size())
        fail("the evaluation has {} models, but there are {} names", evaluation.models.size(), names.size());
    std::vector<Bar> bars;
    const bool is_ceiling_common = has_common_ceiling(evaluation);
    for (const rsa::ModelFit& fit : evaluation.models) {
        bars.push_back({names[bars.size()], fit.score, fit.interval, has_star(fit)});
        if (!is_ceiling_common) bars.back().band = {fit.ceiling.lower, fit.ceiling.upper};
    }
    for (const rsa::ModelDifference& pair : evaluation.differences) {
        if (!(pair.corrected_p < 0.05)) continue;
        bars[pair.difference > 0 ? pair.first : pair.second].lower_bar_indices.push_back(
            pair.difference > 0 ? pair.second : pair.first);
    }
    if (!evaluation.ceiling || !is_ceiling_common) return make_bar_figure(bars, axis_title);
    return make_bar_figure(bars, axis_title, {evaluation.ceiling->lower, evaluation.ceiling->upper});
}

inline constexpr std::string_view evaluation_caption =
    "Lines are 95% intervals, and a star marks a model that is above chance and whose interval is above 0. Any grey "
    "band is the noise ceiling. On the right, a filled dot is joined to the models that it beats. All tests are at "
    "p < 0.05, corrected.";

inline std::string describe_ceiling(const rsa::Evaluation& evaluation) {
    if (!evaluation.ceiling) return "There is no noise ceiling.";
    return format_text("The noise ceiling is {}{}", span({evaluation.ceiling->lower, evaluation.ceiling->upper}),
                       has_common_ceiling(evaluation) ? "." : " for the models with the most pairs; each has its own.");
}

inline Json make_model_json(const rsa::ModelFit& fit) {
    return {{"score", fit.score},
            {"interval", to_json(fit.interval)},
            {"p", fit.p},
            {"corrected_p", fit.corrected_p},
            {"permutation_p", fit.permutation_p},
            {"noise_ceiling", std::isnan(fit.ceiling.upper) ? Json() : Json{fit.ceiling.lower, fit.ceiling.upper}},
            {"below_ceiling_p", fit.below_ceiling_p},
            {"standard_error", fit.standard_error},
            {"degenerate_rounds", fit.degenerate_rounds}};
}

/// Adds the figure and tables to `page` under `figure_name`, and returns their values as JSON.
inline Json report_evaluation(const rsa::Evaluation& evaluation, const std::vector<std::string>& names,
                              const std::string& measure_name, const std::string& figure_name, Page& page) {
    Json json;
    TextRows score_table{{"Model", "Score", "95% from", "to", "p", "Corrected p", "Below the ceiling, p"}};
    for (std::size_t model = 0; model < names.size(); ++model) {
        const rsa::ModelFit& fit = evaluation.models[model];
        json["models"].push_back({{"name", names[model]}});
        json["models"].back().update(make_model_json(fit));
        if (evaluation.subject_scores.size() > 0)
            json["models"].back()["subjects"] =
                std::vector(std::from_range, get_row_span(evaluation.subject_scores, static_cast<Index>(model)));
        score_table.push_back({names[model], decimals(fit.score, 3),
                               std::isnan(fit.score) ? "constant, or too few pairs" : decimals(fit.interval.low, 3),
                               decimals(fit.interval.high, 3), format_p_value(fit.p), format_p_value(fit.corrected_p),
                               format_p_value(fit.below_ceiling_p)});
    }
    json["noise_ceiling"] = evaluation.ceiling ? Json{evaluation.ceiling->lower, evaluation.ceiling->upper} : Json();
    json["differences"] = Json::array();
    TextRows difference_table{{"First", "Second", "Difference", "95% from", "to", "p", "Corrected p"}};
    for (const auto& [first, second, difference, interval, p, corrected_p] : evaluation.differences) {
        json["differences"].push_back({{"first", names[first]},
                                       {"second", names[second]},
                                       {"difference", difference},
                                       {"interval", to_json(interval)},
                                       {"p", p},
                                       {"corrected_p", corrected_p}});
        difference_table.push_back({names[first], names[second], decimals(difference, 3), decimals(interval.low, 3),
                                    decimals(interval.high, 3), format_p_value(p), format_p_value(corrected_p)});
    }
    page.add_figure(evaluation_figure(evaluation, names, measure_name + ", mean over subjects"), evaluation_caption,
                    figure_name);
    page.print_table(score_table, figure_name);
    page.print_line(describe_ceiling(evaluation));
    if (difference_table.size() > 1)
        page.add_collapsed_table("Differences between models", difference_table, figure_name + "_differences");
    return json;
}

}  // namespace dorsal::report
