#pragma once

#include "dorsal/rsa/evaluate.hpp"
#include "dorsal/stats/orthonormal_basis.hpp"

// Partial correlation, and the fractions of variance that models explain uniquely and jointly.

namespace dorsal::rsa {
namespace detail {

/// Returns the form of `comparator`, which must be a correlation.
inline ProductForm get_correlation_form(const AnyComparator& comparator) {
    if (!comparator.form || !comparator.form->is_centred || comparator.form->uses_untied_variance)
        fail("partial correlations and variance partitioning require the Spearman or Pearson comparator");
    return *comparator.form;
}

/// Returns the centred values or ranks of the `shared` pairs, with a norm of 1; NaN for a constant RDM.
inline Vector<double> compute_standard_scores(const Rdm& rdm, const SharedPairs& shared, const ProductForm& form) {
    return as_const_array(form.normalised(shared.extract_values(rdm))).matrix();
}

/// `predictors` holds the models, followed by `control_count` control RDMs.
inline Matrix<double> compute_partial_table(RdmSpan predictors, std::size_t control_count, RdmSpan all_subjects,
                                            const AnyComparator& comparator) {
    const auto score_block = [&](RdmSpan models, RdmSpan subjects, const SharedPairs& shared) {
        const ProductForm form = get_correlation_form(comparator);
        stats::OrthonormalBasis control_basis;
        for (const Rdm& control : predictors.last(control_count))
            control_basis.add_vector(compute_standard_scores(control, shared, form));
        const auto compute_unit_residual = [&](const Rdm& rdm) {
            return control_basis.compute_unit_residual(compute_standard_scores(rdm, shared, form));
        };
        std::vector<std::optional<Vector<double>>> model_residuals(models.size());
        std::ranges::transform(models, model_residuals.begin(), compute_unit_residual);
        Matrix<double> table(models.size(), subjects.size());
        for (Index subject = 0; subject < table.cols(); ++subject) {
            const std::optional<Vector<double>> subject_residual = compute_unit_residual(subjects[subject]);
            for (Index model = 0; model < table.rows(); ++model) {
                const std::optional<Vector<double>>& model_residual = model_residuals[model];
                table(model, subject) =
                    model_residual && subject_residual ? model_residual->dot(*subject_residual) : not_a_number;
            }
        }
        return table;
    };
    return score_on_shared_pairs(predictors.first(predictors.size() - control_count), all_subjects,
                                 predictors.last(control_count), false, score_block);
}

inline std::vector<Rdm> concatenate_rdms(RdmSpan first, RdmSpan second) {
    std::vector<Rdm> result(first.begin(), first.end());
    result.insert(result.end(), second.begin(), second.end());
    return result;
}

}  // namespace detail

/// Each subject's correlation with the model, once the controls are regressed out of both. With Spearman, all RDMs are
/// ranked first. NaN where the controls fully explain the model or the subject.
inline std::vector<double> partial_correlations(const Rdm& model, RdmSpan subjects, RdmSpan controls,
                                                const AnyComparator& comparator = Spearman{}) {
    const detail::AlignedRdms rdms(detail::concatenate_rdms(model, controls), subjects);
    const Matrix<double> table = detail::compute_partial_table(rdms.models, controls.size(), rdms.subjects, comparator);
    return {table.data(), table.data() + table.size()};
}

/// As `evaluate`, for partial correlations. There is no ceiling, and no `permutation_p`: permuting stimuli would also
/// break the data's relation to the controls.
inline Evaluation evaluate_partial(const std::vector<Rdm>& models, RdmSpan subjects, RdmSpan controls,
                                   const AnyComparator& comparator = Spearman{}, const ResamplingOptions& options = {},
                                   Resample factors = Resample::both) {
    if (models.empty()) fail("at least 1 model is required; got 0");
    detail::require_variation(subjects);
    const detail::AlignedRdms rdms(detail::concatenate_rdms(models, controls), subjects);
    const auto evaluate_subset = [&](const std::vector<Index>& indices, RdmSpan restricted_subjects) {
        const std::vector<Rdm> predictors = detail::concatenate_rdms(detail::select_items(rdms.models, indices),
                                                                     std::span(rdms.models).last(controls.size()));
        const auto make_statistic = [&](stats::Counts stimulus_weights) -> stats::WeightedStatistic {
            const std::vector<Index> sampled_stimuli = stats::expand_counts(stimulus_weights);
            return [table = detail::compute_partial_table(resample_rdms(predictors, sampled_stimuli), controls.size(),
                                                          resample_rdms(restricted_subjects, sampled_stimuli),
                                                          comparator)](stats::Counts subject_weights) {
                return detail::compute_mean_scores(table, subject_weights);
            };
        };
        return detail::summarise_bootstrap(
            {std::ssize(subjects), rdms.condition_count, make_statistic, options, factors}, std::ssize(indices),
            comparator);
    };
    Evaluation result = detail::evaluate_on_shared_pairs(
        {rdms.models.begin(), rdms.models.begin() + std::ssize(models)}, rdms.subjects, evaluate_subset);
    result.subject_scores = detail::compute_partial_table(rdms.models, controls.size(), rdms.subjects, comparator);
    return result;
}

/// The fraction of a subject's variance that is common to exactly `predictors`. For a single predictor it is the unique
/// variance. A common fraction is negative where one predictor suppresses another's irrelevant variance.
struct VarianceComponent {
    std::vector<Index> predictors;
    std::vector<double> subject_fractions;

    double mean() const { return detail::as_const_array(subject_fractions).mean(); }
};

/// Commonality analysis: one component for each subset of `predictors`; they sum to the R^2 of the full regression.
/// A predictor is one RDM or several. The fits are not cross-validated, so noise slightly inflates each unique
/// component.
inline std::vector<VarianceComponent> partition_variance(const std::vector<std::vector<Rdm>>& predictors,
                                                         RdmSpan subjects,
                                                         const AnyComparator& comparator = Spearman{}) {
    constexpr std::size_t max_predictor_count = 10;
    if (predictors.empty() || predictors.size() > max_predictor_count)
        fail("variance partitioning requires 1 to {} predictors; got {}", max_predictor_count, predictors.size());
    const ProductForm form = detail::get_correlation_form(comparator);
    std::vector<Rdm> predictor_rdms;
    for (const std::vector<Rdm>& predictor : predictors)
        predictor_rdms = detail::concatenate_rdms(predictor_rdms, predictor);
    const detail::AlignedRdms rdms(predictor_rdms, subjects);
    const std::size_t subset_count = std::size_t{1} << predictors.size();
    std::vector<VarianceComponent> components(subset_count);
    for (const Rdm& subject : rdms.subjects) {
        const detail::SharedPairs shared({rdms.models, subject}, false);
        if (shared.pair_count < 3)
            fail<UndefinedStatisticError>("a subject must share at least 3 pairs with the predictors; got {}",
                                          shared.pair_count);
        const Vector<double> subject_scores = detail::compute_standard_scores(subject, shared, form);
        std::vector<Vector<double>> predictor_scores;
        predictor_scores.reserve(rdms.models.size());
        for (const Rdm& rdm : rdms.models)
            predictor_scores.push_back(detail::compute_standard_scores(rdm, shared, form));
        // Depth first, so that each set extends the basis of a smaller one.
        stats::OrthonormalBasis basis;
        std::vector<double> explained(subset_count);
        const auto visit_subset = [&](const auto& self, std::size_t subset, std::size_t first_predictor,
                                      std::size_t first_rdm) -> void {
            for (const Vector<double>& axis : basis.get_axes())
                explained[subset] += std::pow(axis.dot(subject_scores), 2);
            const std::size_t axis_count = basis.get_axes().size();
            for (std::size_t predictor = first_predictor; predictor < predictors.size(); ++predictor) {
                const std::size_t rdm_count = predictors[predictor].size();
                for (const Vector<double>& scores : std::span(predictor_scores).subspan(first_rdm, rdm_count))
                    basis.add_vector(scores);
                first_rdm += rdm_count;
                self(self, subset | std::size_t{1} << predictor, predictor + 1, first_rdm);
                basis.truncate_axes(axis_count);
            }
        };
        visit_subset(visit_subset, 0, 0, 0);
        // The variance that only a subset explains is the sum of its subsets' components; Moebius inversion separates
        // them.
        std::vector<double> fractions(subset_count);
        for (std::size_t subset = 0; subset < subset_count; ++subset)
            fractions[subset] = explained[subset_count - 1] - explained[subset_count - 1 - subset];
        for (std::size_t predictor_bit = 1; predictor_bit < subset_count; predictor_bit *= 2) {
            for (std::size_t subset = 0; subset < subset_count; ++subset)
                fractions[subset] -= (subset & predictor_bit) != 0 ? fractions[subset ^ predictor_bit] : 0;
        }
        for (std::size_t subset = 0; subset < subset_count; ++subset)
            components[subset].subject_fractions.push_back(fractions[subset]);
    }
    for (std::size_t subset = 0; subset < subset_count; ++subset) {
        for (Index predictor = 0; predictor < std::ssize(predictors); ++predictor) {
            if ((subset >> predictor & 1U) != 0) components[subset].predictors.push_back(predictor);
        }
    }
    std::ranges::stable_sort(components, [](const VarianceComponent& a, const VarianceComponent& b) {
        return a.predictors.size() < b.predictors.size();
    });
    return {components.begin() + 1, components.end()};
}

}  // namespace dorsal::rsa
