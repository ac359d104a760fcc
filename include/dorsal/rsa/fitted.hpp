#pragma once

#include "dorsal/rsa/evaluate.hpp"
#include "dorsal/rsa/model.hpp"

// Fitted models, scored on stimuli and subjects that they were not fitted to.

namespace dorsal::rsa {

/// Each subject is held out in turn, if there are several, and so is each fold of stimuli.
struct SplitOptions {
    Index stimulus_folds = 0;  ///< 0 selects one fold per 8 stimuli, clamped to [2, 5]. 1 holds out subjects only.
    Index repeats = 3;         ///< The number of random partitions into folds. Their scores are averaged.
    Seed seed{};
};

namespace detail {

/// Copies of models and subjects, in a common condition order.
struct AlignedModels {
    AlignedModels(std::vector<Model> input_models, RdmSpan input_subjects) : models(std::move(input_models)) {
        if (models.empty()) fail("at least 1 model is required; got 0");
        require_variation(input_subjects);
        std::vector<Rdm> parts;
        for (const Model& model : models) parts.append_range(model.components);
        const AlignedRdms rdms(parts, input_subjects);
        subjects = rdms.subjects;
        auto next_part = rdms.models.begin();
        for (Model& model : models) {
            for (Rdm& part : model.components) {
                part = *next_part;
                ++next_part;
            }
        }
    }

    std::vector<Model> models;
    std::vector<Rdm> subjects;
};

class CrossValidator {
public:
    /// `models` and `subjects` are aligned.
    CrossValidator(const std::vector<Model>& models, RdmSpan subjects, const AnyComparator& comparator,
                   const SplitOptions& splits)
        : comparator_(comparator),
          has_ceiling_(comparator.prepare_for_pooling && subjects.size() > 1),
          subjects_(subjects.begin(), subjects.end()) {
        for (const Model& model : models) {
            models_.emplace_back(make_terms(model.components, model.fitting, comparator), model.fitting);
            needs_ranks_ = needs_ranks_ || uses_rank_regression(model.fitting, comparator);
        }
        assign_folds(splits);
    }

    Index get_stimulus_count() const { return subjects_[0].size(); }
    bool has_ceiling() const { return has_ceiling_; }

    /// The returned function computes each model's score, then the lower ceiling if there is one, and then the upper
    /// ceiling if `with_upper` is also set.
    stats::WeightedStatistic make_statistic(stats::Counts stimulus_weights, bool with_upper) const {
        std::vector<Fold> folds;
        for (const std::vector<char>& test_mask : test_masks_) {
            std::vector<Index> training_stimuli;
            std::vector<Index> test_stimuli;
            for (const Index stimulus : stats::expand_counts(stimulus_weights)) {
                if (test_mask[stimulus] != 0) test_stimuli.push_back(stimulus);
                if (test_mask[stimulus] == 0 || test_masks_.size() == 1) training_stimuli.push_back(stimulus);
            }
            if (count_distinct(test_stimuli) >= 3 && count_distinct(training_stimuli) >= 3)
                folds.push_back(prepare_fold(training_stimuli, test_stimuli));
        }
        return [this, with_upper, folds = std::move(folds)](stats::Counts subject_weights) {
            std::vector<double> scores(models_.size() + (has_ceiling_ ? with_upper ? 2 : 1 : 0));
            for (const Fold& fold : folds) {
                for (std::size_t model = 0; model < models_.size(); ++model)
                    scores[model] += score_fold(fold, model, subject_weights);
                if (has_ceiling_) scores[models_.size()] += fold.pool.compute_lower_bound(subject_weights);
                if (has_ceiling_ && with_upper) scores.back() += fold.pool.compute_upper_bound(subject_weights);
            }
            as_array(scores) /= static_cast<double>(folds.size());
            return scores;
        };
    }

private:
    struct Fold {
        std::vector<ModelFitter> trainers;
        std::vector<std::vector<Rdm>> test_terms;
        std::vector<Matrix<double>> test_scores;  ///< Each component's scores, for `Fitting::selected`.
        std::vector<Rdm> test_subjects;
        SubjectPool pool;
    };

    static Index count_distinct(std::vector<Index> sorted) {
        return std::ranges::unique(sorted).begin() - sorted.begin();
    }

    void assign_folds(const SplitOptions& splits) {
        const Index fold_count =
            splits.stimulus_folds == 0 ? std::clamp<Index>(get_stimulus_count() / 8, 2, 5) : splits.stimulus_folds;
        if (fold_count < 1 || get_stimulus_count() < 4 * fold_count)
            fail("cannot split {} stimuli into {} folds: at least 1 fold and 4 stimuli per fold are required",
                 get_stimulus_count(), fold_count);
        if (fold_count == 1 && subjects_.size() == 1)
            fail("with one subject, stimuli must be held out: stimulus_folds must not be 1");
        if (splits.repeats < 1 || splits.repeats > 1000) fail("repeats must be from 1 to 1000; got {}", splits.repeats);
        for (Index repeat = 0; repeat < (fold_count == 1 ? 1 : splits.repeats); ++repeat) {
            const std::vector<Index> positions = Random(splits.seed, -1 - repeat).permutation(get_stimulus_count());
            for (Index fold = 0; fold < fold_count; ++fold) {
                std::vector<char> test_mask;
                test_mask.reserve(positions.size());
                for (const Index position : positions) test_mask.push_back(position % fold_count == fold ? 1 : 0);
                test_masks_.push_back(std::move(test_mask));
            }
        }
    }

    Fold prepare_fold(const std::vector<Index>& training_stimuli, const std::vector<Index>& test_stimuli) const {
        Fold fold;
        const std::vector<Rdm> subjects = resample_rdms(subjects_, training_stimuli);
        const std::vector<Rdm> ranks = needs_ranks_ ? rank_rdms(subjects) : std::vector<Rdm>{};
        fold.test_subjects = resample_rdms(subjects_, test_stimuli);
        for (const Model& model : models_) {
            fold.trainers.emplace_back(resample_rdms(model.components, training_stimuli), model.fitting, subjects,
                                       ranks, comparator_);
            fold.test_terms.push_back(resample_rdms(model.components, test_stimuli));
            const std::vector<Rdm>& terms = fold.test_terms.back();
            fold.test_scores.push_back(compute_score_table(
                model.fitting == Fitting::selected ? RdmSpan(terms) : RdmSpan(), fold.test_subjects, comparator_));
        }
        if (has_ceiling_) fold.pool = make_subject_pool(fold.test_subjects, comparator_);
        return fold;
    }

    double score_fold(const Fold& fold, std::size_t model, stats::Counts subject_weights) const {
        std::vector<double> scores(subject_weights.size());
        for (Index subject = 0; subject < std::ssize(subject_weights); ++subject) {
            if (subject_weights[subject] == 0) continue;
            std::vector<double> training_weights(subject_weights.begin(), subject_weights.end());
            if (subject_weights.size() > 1) training_weights[subject] = 0;
            if (as_const_array(training_weights).sum() == 0) return not_a_number;
            const std::vector<double> weights = fold.trainers[model].fit_weights(training_weights);
            const double subject_score =
                models_[model].fitting == Fitting::selected
                    ? fold.test_scores[model](argmax(weights), subject)
                    : compute_score_table(compute_weighted_sum(fold.test_terms[model], weights),
                                          fold.test_subjects[subject], comparator_)(0, 0);
            // A constant prediction scores 0. Excluding its fold would bias the model's score upward.
            scores[subject] = std::isnan(subject_score) ? 0 : subject_score;
        }
        return stats::compute_weighted_mean(scores, subject_weights);
    }

    AnyComparator comparator_;
    bool has_ceiling_;
    bool needs_ranks_ = false;
    std::vector<Model> models_;
    std::vector<Rdm> subjects_;
    std::vector<std::vector<char>> test_masks_;  ///< For each fold of each repeat, a flag for each stimulus.
};

}  // namespace detail

/// Each model's mean score on held-out subjects and stimuli. Only pairs of two held-out stimuli are scored.
inline std::vector<double> cross_validate(const std::vector<Model>& models, RdmSpan subjects,
                                          const AnyComparator& comparator = Spearman{},
                                          const SplitOptions& splits = {}) {
    const detail::AlignedModels aligned(models, subjects);
    const detail::CrossValidator validator(aligned.models, aligned.subjects, comparator, splits);
    std::vector<double> scores = validator.make_statistic(stats::make_unit_counts(validator.get_stimulus_count()),
                                                          false)(stats::make_unit_counts(std::ssize(subjects)));
    scores.resize(models.size());
    return scores;
}

/// As `evaluate`, with the whole cross-validation repeated in each round of the bootstrap. Fixed models and the ceiling
/// are scored on the same held-out pairs. There is no `permutation_p`, and `p` is NaN for cosines, which are not 0 for
/// unrelated RDMs.
inline Evaluation evaluate_fitted(const std::vector<Model>& models, RdmSpan subjects,
                                  const AnyComparator& comparator = Spearman{},
                                  const ResamplingOptions& options = {.rounds = 1000},
                                  Resample factors = Resample::both, const SplitOptions& splits = {}) {
    const detail::AlignedModels aligned(models, subjects);
    std::vector<Rdm> masks;
    masks.reserve(models.size());
    for (const Model& model : aligned.models)
        masks.push_back(detail::restrict_pairs(model.components[0], model.components)[0]);
    const auto evaluate_subset = [&](const std::vector<Index>& indices, RdmSpan restricted_subjects) {
        const detail::CrossValidator validator(detail::select_items(aligned.models, indices), restricted_subjects,
                                               comparator, splits);
        const auto make_statistic = [&](stats::Counts stimulus_weights) {
            return validator.make_statistic(stimulus_weights, false);
        };
        Evaluation subset = detail::summarise_bootstrap(
            {std::ssize(subjects), validator.get_stimulus_count(), make_statistic, options, factors},
            std::ssize(indices), comparator);
        if (validator.has_ceiling()) {
            const auto full_sample_scores =
                validator.make_statistic(stats::make_unit_counts(validator.get_stimulus_count()),
                                         true)(stats::make_unit_counts(std::ssize(subjects)));
            subset.ceiling = NoiseCeiling{full_sample_scores[indices.size()], full_sample_scores.back()};
        }
        return subset;
    };
    Evaluation result = detail::evaluate_on_shared_pairs(masks, aligned.subjects, evaluate_subset);
    if (!is_zero_by_chance(comparator)) {
        for (ModelFit& model : result.models) {
            model.p = not_a_number;
            model.corrected_p = not_a_number;
        }
    }
    return result;
}

}  // namespace dorsal::rsa
