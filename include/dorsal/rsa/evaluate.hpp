#pragma once

#include <ranges>

#include "dorsal/rsa/bootstrap.hpp"
#include "dorsal/rsa/chance_level.hpp"
#include "dorsal/rsa/permutation.hpp"
#include "dorsal/stats/corrections.hpp"
#include "dorsal/stats/two_factor.hpp"

namespace dorsal::rsa {

struct ModelFit {
    double score = not_a_number;  ///< The mean over subjects. All statistics are NaN for a constant model.
    double standard_error = not_a_number;
    Interval interval;                      ///< 95%.
    double p = not_a_number;                ///< One-sided, against chance, over the same factors as `interval`.
    double corrected_p = not_a_number;      ///< Holm-corrected for the number of models.
    double below_ceiling_p = not_a_number;  ///< One-sided, against `ceiling.lower`, with Holm's correction.
    Index degenerate_rounds = 0;            ///< Excluded from the interval.
    double permutation_p = not_a_number;    ///< From permuting stimuli. Valid for these subjects only.
    NoiseCeiling ceiling{};                 ///< On the pairs that this model has.
};

/// Model `first` minus model `second`, on the pairs that both have.
struct ModelDifference {
    Index first;
    Index second;
    double difference;
    Interval interval;   ///< 95%.
    double p;            ///< Two-sided.
    double corrected_p;  ///< Holm-corrected for the number of pairs.
};

struct Evaluation {
    std::vector<ModelFit> models;
    std::vector<ModelDifference> differences;  ///< Each pair once.
    std::optional<NoiseCeiling> ceiling;       ///< For the models with the most pairs. Empty for one subject.
    Resample over = Resample::both;            ///< What the intervals and tests generalise over.
    Index bootstrap_rounds = 0;
    bool exact_p = false;             ///< Whether `permutation_p` is from all permutations.
    Matrix<double> subject_scores{};  ///< Models x subjects. Empty for fitted models.
};

namespace detail {

inline void require_variation(RdmSpan subjects) {
    for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
        if (subjects[subject].is_constant())
            fail<UndefinedStatisticError>("data RDM {} is constant, so its comparison with a model is undefined",
                                          subject + 1);
    }
}

template <class Item>
void adjust_by_holm(std::vector<Item>& items, double Item::* p_member) {
    std::vector<double> values(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) values[i] = items[i].*p_member;
    values = stats::adjust(values);
    for (std::size_t i = 0; i < items.size(); ++i) items[i].*p_member = values[i];
}

/// Correlations and cosines lie in [-1, 1]. The range of a user-defined comparator is unknown.
inline double get_score_limit(const AnyComparator& comparator) {
    return comparator.make_operands || comparator.score_concordance != nullptr ? 1 : HUGE_VAL;
}

inline Interval clamp_interval(Interval interval, double limit) {
    return {std::clamp(interval.low, -limit, limit), std::clamp(interval.high, -limit, limit)};
}

/// The statistics of `bootstrap` are the scores of `model_count` models, optionally followed by the lower ceiling. Each
/// p is from a t-test against 0, and is uncorrected.
inline Evaluation summarise_bootstrap(const stats::TwoFactorBootstrap& bootstrap, Index model_count,
                                      const AnyComparator& comparator) {
    Evaluation result;
    result.over = bootstrap.over();
    result.bootstrap_rounds = std::ssize(bootstrap.get_distribution(0).values);
    const bool has_ceiling = std::ssize(bootstrap.get_observed()) > model_count;
    const double limit = get_score_limit(comparator);
    for (Index model = 0; model < model_count; ++model) {
        const stats::TTest test = bootstrap.test(model, 0, stats::Tail::greater);
        result.models.push_back(
            {test.estimate, test.standard_error, clamp_interval(test.interval, limit), test.p, test.p,
             has_ceiling ? bootstrap.test_difference(model, model_count, stats::Tail::less).p : not_a_number,
             bootstrap.get_distribution(model).count_degenerate_rounds()});
    }
    Rdm::for_each_pair(model_count, [&](Index, Index a, Index b) {
        const stats::TTest test = bootstrap.test_difference(a, b);
        result.differences.push_back({a, b, test.estimate, clamp_interval(test.interval, 2 * limit), test.p, test.p});
    });
    return result;
}

/// Groups the indices of the aligned `masks` by their set of missing pairs, in ascending order of that set's size.
inline std::vector<std::vector<Index>> group_by_missing_pairs(RdmSpan masks) {
    std::map<std::pair<Index, std::vector<bool>>, std::vector<Index>> groups;
    for (Index index = 0; index < std::ssize(masks); ++index) {
        std::vector<bool> is_missing;
        if (masks[index].get_missing_count() > 0) {
            for (const double value : masks[index].values()) is_missing.push_back(std::isnan(value));
        }
        groups[{masks[index].get_missing_count(), std::move(is_missing)}].push_back(index);
    }
    return {std::from_range, groups | std::views::values};
}

template <class Item>
std::vector<Item> select_items(const std::vector<Item>& items, const std::vector<Index>& indices) {
    std::vector<Item> selected;
    selected.reserve(indices.size());
    for (const Index index : indices) selected.push_back(items[index]);
    return selected;
}

/// Evaluates the models in `model_indices`, without correcting any p-value.
using SubsetEvaluator = std::function<Evaluation(const std::vector<Index>& model_indices, RdmSpan subjects)>;

/// Compares each model with the ceiling on its own pairs, and with each other model on the pairs that both have; then
/// applies Holm's correction. `masks` has an RDM for each model, with that model's missing pairs.
inline Evaluation evaluate_on_shared_pairs(const std::vector<Rdm>& masks, RdmSpan subjects,
                                           const SubsetEvaluator& evaluate_subset) {
    const std::vector<std::vector<Index>> groups = group_by_missing_pairs(masks);
    Evaluation result;
    std::vector<ModelFit> fits(masks.size());
    std::map<std::pair<Index, Index>, ModelDifference> differences;
    // `try_emplace` keeps the first value of a difference, so single groups are evaluated before unions of two groups.
    const auto add_differences = [&](const std::vector<Index>& model_indices) {
        Evaluation subset =
            evaluate_subset(model_indices, restrict_pairs(subjects, select_items(masks, model_indices)));
        for (ModelDifference difference : subset.differences) {
            difference.first = model_indices[difference.first];
            difference.second = model_indices[difference.second];
            differences.try_emplace({difference.first, difference.second}, difference);
        }
        return subset;
    };
    for (const std::vector<Index>& group : groups) {
        const Evaluation subset = add_differences(group);
        for (std::size_t i = 0; i < group.size(); ++i) {
            fits[group[i]] = subset.models[i];
            fits[group[i]].ceiling = subset.ceiling.value_or(NoiseCeiling{});
        }
        if (&group == groups.data()) result = subset;
    }
    Rdm::for_each_pair(std::ssize(groups), [&](Index, Index a, Index b) {
        std::vector<Index> model_indices;
        std::ranges::merge(groups[a], groups[b], std::back_inserter(model_indices));
        add_differences(model_indices);
    });
    result.models = std::move(fits);
    result.differences.assign_range(differences | std::views::values);
    adjust_by_holm(result.models, &ModelFit::corrected_p);
    adjust_by_holm(result.models, &ModelFit::below_ceiling_p);
    adjust_by_holm(result.differences, &ModelDifference::corrected_p);
    return result;
}

/// Does not compute corrected or permutation p-values.
inline Evaluation bootstrap_scores(RdmSpan models, RdmSpan subjects, const AnyComparator& comparator,
                                   const ResamplingOptions& options, Resample factors) {
    const Resampler resampler(models, subjects, comparator);
    const bool has_ceiling = comparator.prepare_for_pooling && subjects.size() > 1;
    const auto make_statistic = [&](stats::Counts stimulus_weights) -> stats::WeightedStatistic {
        return [has_ceiling, sample = resampler(stimulus_weights, has_ceiling)](stats::Counts subject_weights) {
            std::vector<double> values = compute_mean_scores(sample.table, subject_weights);
            if (has_ceiling) values.push_back(sample.pool.compute_lower_bound(subject_weights));
            return values;
        };
    };
    Evaluation result =
        summarise_bootstrap({std::ssize(subjects), resampler.rdms.condition_count, make_statistic, options, factors},
                            std::ssize(models), comparator);
    if (has_ceiling) result.ceiling = noise_ceiling(subjects, comparator);
    return result;
}

/// For a comparator whose chance level is not 0. Without `make_operands` that level is unknown, and each p is NaN.
inline void test_against_chance(RdmSpan models, RdmSpan subjects, const AnyComparator& comparator,
                                const ResamplingOptions& options, Evaluation& result) {
    const std::vector<ModelFit> corrected_fits =
        comparator.make_operands
            ? bootstrap_scores(models, subjects, subtract_chance(comparator), options, result.over).models
            : std::vector<ModelFit>(models.size());
    for (std::size_t model = 0; model < models.size(); ++model) {
        result.models[model].p = models[model].is_constant() ? not_a_number : corrected_fits[model].p;
        result.models[model].corrected_p = result.models[model].p;
    }
    adjust_by_holm(result.models, &ModelFit::corrected_p);
}

}  // namespace detail

/// The default analysis. Intervals and tests are t-tests with a bootstrap variance. The bootstrap uses at most 2,000
/// rounds, since a variance needs fewer than a tail probability. `permutation_p` uses all of `options.rounds`.
inline Evaluation evaluate(const std::vector<Rdm>& models, RdmSpan subjects,
                           const AnyComparator& comparator = Spearman{}, const ResamplingOptions& options = {},
                           Resample factors = Resample::both) {
    if (models.empty()) fail("at least 1 model is required; got 0");
    detail::require_variation(subjects);
    options.validate();
    const detail::AlignedRdms rdms(models, subjects);
    const ResamplingOptions bootstrap_options = options.limit_rounds(2000);
    Evaluation result = detail::evaluate_on_shared_pairs(
        rdms.models, rdms.subjects, [&](const std::vector<Index>& indices, RdmSpan restricted_subjects) {
            return detail::bootstrap_scores(detail::select_items(rdms.models, indices), restricted_subjects, comparator,
                                            bootstrap_options, factors);
        });
    if (!is_zero_by_chance(comparator))
        detail::test_against_chance(rdms.models, rdms.subjects, comparator, bootstrap_options, result);
    const std::vector<PermutationTest> tests = permutation_test(models, subjects, comparator, options);
    for (std::size_t model = 0; model < models.size(); ++model) result.models[model].permutation_p = tests[model].p;
    result.exact_p = tests[0].exact;
    result.subject_scores = compare_each(models, subjects, comparator, options.threads);
    return result;
}

}  // namespace dorsal::rsa
