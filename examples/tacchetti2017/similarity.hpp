#pragma once

#include "dorsal/report/evaluation.hpp"
#include "dorsal/rsa/all.hpp"
#include "experiment_inputs.hpp"

// Compares the models with MEG, by the paper's method and by the valid one.

namespace dorsal::tacchetti2017 {

/// The MEG RDMs of one time window.
struct MegRdms {
    MegRdms(const std::vector<Subject>& recordings, Range window) : group({0}) {
        Matrix<double> pattern_sum;
        for (const auto& [epochs, labels] : recordings) {
            const Matrix<double> trials = epochs.patterns(window);
            const Matrix<double> patterns = category_means(trials, labels.conditions);
            pattern_sum = subjects.empty() ? patterns : Matrix<double>(pattern_sum + patterns);
            subjects.push_back(rsa::rdm(patterns));
            valid_subjects.push_back(compute_valid_rdm(trials, labels, subjects.back()));
        }
        group = rsa::rdm(pattern_sum);
    }

    Rdm group;                        ///< Of the recordings averaged over subjects.
    std::vector<Rdm> subjects;        ///< Of each subject's mean patterns, as published.
    std::vector<Rdm> valid_subjects;  ///< By the default distance.
};

/// Returns the RDM of `model`, averaged over folds.
inline Rdm compute_model_rdm(ExperimentInputs& inputs, const std::string& model) {
    if (model == "oracle") return rsa::design_rdm(inputs.meg_stimuli.actions);
    std::vector<Rdm> fold_rdms;
    for (const FoldResult& fold_result : inputs.get_fold_results(model)) fold_rdms.emplace_back(fold_result.rdm);
    return rsa::mean_rdm(fold_rdms);
}

/// The paper samples 30 of 50 stimuli; this keeps that ratio, with a minimum of 3.
inline rsa::tacchetti::SubsamplingOptions make_subsampling(const ExperimentInputs& inputs) {
    return {.stimuli = std::max<Index>(std::ssize(inputs.meg_stimuli.clips) * 3 / 5, 3), .seed = inputs.seed};
}

class SimilarityAnalysis {
public:
    /// Compares the elements of `candidate_models` that --models selects, and any oracle, with the MEG at 420 to 520
    /// ms.
    SimilarityAnalysis(ExperimentInputs& inputs, const std::vector<std::string>& candidate_models)
        : meg(inputs.get_subjects(), inputs.get_subjects()[0].epochs.samples_between(0.42, 0.52)) {
        for (const std::string& model : candidate_models) {
            if (model != "oracle" && !inputs.has_model(model)) continue;
            models.push_back(model);
            titles.push_back(model == "oracle" ? model : format_model_title(model));
            rdms.push_back(compute_model_rdm(inputs, model));
        }
        published = rsa::tacchetti::normalised_scores(rdms, meg.group, meg.subjects, make_subsampling(inputs));
        valid = rsa::evaluate(rdms, meg.valid_subjects, rsa::Spearman{}, inputs.rounds);
    }

    void show_scores(ExperimentReport& results, const std::string& figure, const std::string& caption) const {
        Matrix<double> round_scores(published.scores[0].values.size(), models.size());
        Matrix<double> table(models.size(), 6);
        for (Index model = 0; model < round_scores.cols(); ++model) {
            round_scores.col(model) = matrix_view(published.scores[model].values.data(), round_scores.rows(), 1);
            const rsa::ModelFit& fit = valid.models[model];
            table.row(model) << round_scores.col(model).mean(), fit.score, fit.interval.low, fit.interval.high,
                fit.corrected_p,
                rsa::compare(rdms[model], meg.valid_subjects, rsa::parse_comparator("tau-a").comparator);
        }
        results.add_figure(
            figure,
            report::arrange_panels(
                {{"As published", report::make_profile_figure(titles, {make_mean_profile("over rounds", round_scores)},
                                                              "normalised score")},
                 {"Sound", report::evaluation_figure(valid, titles, "Spearman's rho")}}),
            format_text("{} Sound analysis: {}", caption, report::evaluation_caption));
        results.add_table("agreement with MEG", titles,
                          {"normalised score", "rho", "its 95% low", "its 95% high", "corrected p", "tau-a"}, table);
        results.add_table(
            "bounds", {"as published: floor, ceiling", "noise ceiling"}, {"low", "high"},
            matrix_view(
                std::array{published.floor, published.ceiling, valid.ceiling->lower, valid.ceiling->upper}.data(), 2,
                2));
        if (models.size() > 1)
            results.add_anova("ANOVA over rounds, as published",
                              stats::anova(round_scores, {.within = {{"model", round_scores.cols()}}}));
    }

    /// Tests that the first model of each pair is more similar to the MEG than the second.
    void add_claim(ExperimentReport& results, const std::string& id, const std::string& statement,
                   const std::vector<std::array<std::string, 2>>& pairs,
                   Hypothesis hypothesis = Hypothesis::positive_effect) const {
        TestResults published_tests;
        TestResults valid_tests;
        for (const auto& [first, second] : pairs) {
            const Index a = std::ranges::find(models, first) - models.begin();
            const Index b = std::ranges::find(models, second) - models.begin();
            if (std::max(a, b) == std::ssize(models)) return;
            const std::string name = format_text("{} - {}", first, second);
            published_tests.emplace_back(name + ", over rounds, Bonferroni",
                                         stats::paired_t(published.scores[a].values, published.scores[b].values));
            published_tests.back().p =
                std::min(published_tests.back().p * static_cast<double>(valid.differences.size()), 1.0);
            for (const rsa::ModelDifference& pair : valid.differences) {
                if (std::minmax(pair.first, pair.second) != std::minmax(a, b)) continue;
                const bool is_same_order = pair.first == a;
                valid_tests.emplace_back(
                    name + ", bootstrap of subjects and stimuli", is_same_order ? pair.difference : -pair.difference,
                    pair.p, is_same_order ? pair.interval : Interval{-pair.interval.high, -pair.interval.low});
            }
        }
        results.add_claim(id, statement, select_largest_p(published_tests), select_largest_p(valid_tests), hypothesis);
    }

    MegRdms meg;
    std::vector<std::string> models;
    std::vector<std::string> titles;
    std::vector<Rdm> rdms;
    rsa::tacchetti::NormalisedScores published{};
    rsa::Evaluation valid;
};

}  // namespace dorsal::tacchetti2017
