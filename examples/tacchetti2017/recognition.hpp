#pragma once

#include "experiment_inputs.hpp"

// Scoring and comparing the classifiers, for Experiments 1 and 2.

namespace dorsal::tacchetti2017 {

class RecognitionAnalysis {
public:
    enum class Views { same, across };

    RecognitionAnalysis(ExperimentInputs& inputs, Views views) : inputs_(inputs), views_(views) {}

    /// Mean recall for each held-out actor, averaged over the two trained views.
    Vector<double> compute_accuracies(const std::string& model, TuningSplit tuning) const {
        Vector<double> means(inputs_.folds.size());
        for (Index fold = 0; fold < means.size(); ++fold)
            means[fold] = compute_recall_matrix(model, tuning, fold).diagonal().mean();
        return means;
    }

    /// As in the paper: tuned by leaving out one clip, with a paired t-test and Bonferroni's correction for six pairs.
    TestResult run_published_test(const std::string& first, const std::string& second) const {
        TestResult test(format_text("{} - {}, Bonferroni", first, second),
                        stats::one_sample_t(to_vector(compute_accuracies(first, TuningSplit::by_clip) -
                                                      compute_accuracies(second, TuningSplit::by_clip))));
        test.p = std::min(6 * test.p, 1.0);
        return test;
    }

    /// Tuned by leaving out one actor, with a t-test corrected for the training data that folds share.
    TestResult run_valid_test(const std::string& first, const std::string& second) const {
        return {format_text("{} - {}, corrected resampled", first, second),
                stats::corrected_resampled_t(to_vector(compute_accuracies(first, TuningSplit::by_actor) -
                                                       compute_accuracies(second, TuningSplit::by_actor)))};
    }

    /// Tests that the first model of each pair is more accurate or, with `Hypothesis::no_effect`, that no pair differs.
    void add_claim(ExperimentReport& results, const std::string& id, const std::string& statement,
                   const std::vector<std::array<std::string, 2>>& pairs,
                   Hypothesis hypothesis = Hypothesis::positive_effect) const {
        TestResults published_tests;
        TestResults valid_tests;
        for (const auto& [first, second] : pairs) {
            if (!inputs_.has_model(first) || !inputs_.has_model(second)) return;
            published_tests.push_back(run_published_test(first, second));
            valid_tests.push_back(run_valid_test(first, second));
        }
        if (hypothesis == Hypothesis::no_effect)
            return results.add_claim(id, statement, select_smallest_p(published_tests),
                                     select_smallest_p(adjust_p_values(valid_tests, stats::Correction::holm)),
                                     hypothesis);
        results.add_claim(id, statement, select_largest_p(published_tests), select_largest_p(valid_tests), hypothesis);
    }

    /// Adds the figure and tables for the elements of `models` that --models selects, and returns those elements.
    std::vector<std::string> show_accuracies(ExperimentReport& results, std::vector<std::string> models,
                                             const std::string& figure, const std::string& caption) const {
        std::erase_if(models, [&](const std::string& model) { return !inputs_.has_model(model); });
        if (models.empty()) return models;
        std::vector<std::string> titles(models.size());
        std::ranges::transform(models, titles.begin(), format_model_title);
        std::vector<report::Profile> profiles;
        for (const TuningSplit tuning : {TuningSplit::by_clip, TuningSplit::by_actor}) {
            const std::string name = tuning == TuningSplit::by_clip ? "tuned by clip" : "tuned by actor";
            Matrix<double> table(inputs_.folds.size(), models.size());
            for (Index model = 0; model < table.cols(); ++model)
                table.col(model) = compute_accuracies(models[model], tuning);
            profiles.push_back(make_mean_profile(name, table));
            results.add_table(format_text("{}, {}", views_ == Views::same ? "same view" : "across views", name),
                              inputs_.action_set.actors.names(), titles, table);
        }
        results.add_figure(figure, report::make_profile_figure(titles, profiles, "accuracy", get_chance_level()),
                           caption + " Means and standard errors over held-out actors; the dashes are chance.");
        return models;
    }

    /// The valid test permutes the labels of whole actions within each held-out actor, whose clips are not
    /// independent.
    void test_above_chance(ExperimentReport& results, const std::string& id,
                           const std::vector<std::string>& models) const {
        const Index action_count = inputs_.action_set.actions.categories();
        std::vector<Index> blocks = make_indices(action_count * std::ssize(inputs_.folds));
        for (Index& block : blocks) block /= action_count;
        TestResults published_tests;
        TestResults valid_tests;
        for (const std::string& model : models) {
            published_tests.emplace_back(
                format_model_title(model),
                stats::one_sample_t(
                    to_vector(compute_accuracies(model, TuningSplit::by_clip).array() - get_chance_level())));
            Matrix<double> fractions(blocks.size(), action_count);
            for (Index fold = 0; fold < std::ssize(inputs_.folds); ++fold)
                fractions.middleRows(fold * action_count, action_count) =
                    compute_recall_matrix(model, TuningSplit::by_actor, fold);
            const auto compute_accuracy = [&](const std::vector<Index>& order) {
                double sum = 0;
                for (Index row = 0; row < fractions.rows(); ++row) sum += fractions(row, order[row] % action_count);
                return Values{sum / static_cast<double>(fractions.rows()) - get_chance_level()};
            };
            const stats::PermutationTest test =
                stats::permutation_test(stats::Shuffle::within(Labels(blocks)), compute_accuracy, inputs_.rounds)[0];
            valid_tests.emplace_back(format_model_title(model) + ", permuting labels", test.score, test.p);
        }
        if (!models.empty())
            results.add_claim(id, "All models are above chance", select_largest_p(published_tests),
                              select_largest_p(valid_tests));
    }

    /// The paper's one-way analysis of variance, which takes each model's folds as independent.
    void show_anova(ExperimentReport& results, const std::vector<std::string>& models) const {
        Values scores;
        std::vector<std::string> template_types;
        for (const std::string& model : models) {
            for (const double score : compute_accuracies(model, TuningSplit::by_clip)) scores.push_back(score);
            template_types.resize(scores.size(), model == "4" ? "learned" : "fixed");
        }
        if (Labels(template_types).categories() == 2)
            results.add_anova("ANOVA of fixed against learned templates",
                              stats::anova(scores, {.between = {{"templates", Labels(template_types)}}}));
    }

private:
    double get_chance_level() const { return 1 / static_cast<double>(inputs_.action_set.actions.categories()); }

    /// Returns true x predicted actions, with each row normalised to sum to 1.
    Matrix<double> compute_recall_matrix(const std::string& model, TuningSplit tuning, Index fold) const {
        const Index action_count = inputs_.action_set.actions.categories();
        Matrix<double> fractions = Matrix<double>::Zero(action_count, action_count);
        for (const Index train_view : {0, 1}) {
            const Matrix<double> counts =
                inputs_.get_fold_results(model)[fold]
                    .get_confusion_matrix(tuning, train_view, views_ == Views::same ? train_view : 1 - train_view)
                    .cast<double>();
            fractions.array() += counts.array().colwise() / (2 * counts.array().rowwise().sum());
        }
        return fractions;
    }

    ExperimentInputs& inputs_;
    Views views_;
};

}  // namespace dorsal::tacchetti2017
