#pragma once

#include "dorsal/rsa/compare.hpp"
#include "dorsal/stats/least_squares.hpp"

namespace dorsal::rsa {

enum class Fitting {
    selected,      ///< The best single component. With one component, the model is fixed.
    weighted,      ///< The best weighted sum.
    non_negative,  ///< The best sum with no negative weight.
};

/// A prediction that is fitted to data: its components are one or several RDMs, such as a network's layers.
struct Model {
    Model(const Rdm& fixed) : components{fixed} {}
    Model(std::vector<Rdm> rdms, Fitting fitting_method) : components(std::move(rdms)), fitting(fitting_method) {
        if (components.empty()) fail("a model requires at least 1 RDM; got 0");
    }

    std::vector<Rdm> components;
    Fitting fitting = Fitting::selected;
};

namespace detail {

/// A weighted sum can be optimised exactly only if the comparator is linear in it. For the others, such as Spearman,
/// the components' ranks are regressed on the subjects' ranks.
inline bool uses_rank_regression(Fitting fitting, const AnyComparator& comparator) {
    return fitting != Fitting::selected &&
           (!comparator.make_operands || (comparator.form && comparator.form->is_ranked));
}

inline Rdm rank_rdm(const Rdm& rdm) {
    const std::vector<double> ranks = compute_ranks(SharedPairs({rdm}, false).extract_values(rdm));
    std::vector<double> values(rdm.values().begin(), rdm.values().end());
    auto next_rank = ranks.begin();
    for (double& value : values) {
        if (std::isnan(value)) continue;
        value = *next_rank;
        ++next_rank;
    }
    return Rdm(std::move(values), rdm.labels());
}

/// Returns the RDMs that the weights multiply. Summed components keep only the pairs that are present in all of them.
inline std::vector<Rdm> make_terms(RdmSpan components, Fitting fitting, const AnyComparator& comparator) {
    if (fitting == Fitting::selected) return {components.begin(), components.end()};
    const SharedPairs shared({components}, true);
    std::vector<Rdm> terms;
    for (const Rdm& component : components) {
        const Rdm masked(shared.extract_values(component), component.labels());
        terms.push_back(uses_rank_regression(fitting, comparator) ? rank_rdm(masked) : masked);
    }
    return terms;
}

inline Rdm compute_weighted_sum(RdmSpan terms, std::span<const double> weights) {
    std::vector<double> sum(terms[0].values().size());
    for (std::size_t term = 0; term < terms.size(); ++term) {
        if (weights[term] != 0) as_array(sum) += weights[term] * as_const_array(terms[term].values());
    }
    return Rdm(std::move(sum), terms[0].labels());
}

/// Sufficient statistics of the training data, from which a model's weights are fitted for any sample of subjects.
class ModelFitter {
public:
    /// `ranked_subjects` is read only if the model fits ranks.
    ModelFitter(RdmSpan terms, Fitting fitting, RdmSpan subjects, RdmSpan ranked_subjects,
                const AnyComparator& comparator)
        : fitting_(fitting), scores_(Matrix<double>::Zero(std::ssize(terms), std::ssize(subjects))) {
        if (fitting == Fitting::selected) {
            if (terms.size() > 1) scores_ = compute_score_table(terms, subjects, comparator);
            return;
        }
        const bool uses_ranks = uses_rank_regression(fitting, comparator);
        const AnyComparator linear_comparator = uses_ranks ? Pearson{} : comparator;
        scores_ = compute_score_table(terms, uses_ranks ? ranked_subjects : subjects, linear_comparator);
        gram_ = compute_score_table(terms, terms, linear_comparator);
        const SharedPairs shared({terms}, linear_comparator.needs_whole_rdm);
        for (const Rdm& term : terms) {
            std::vector<double> values = shared.extract_values(term);
            const std::vector<double> left = linear_comparator.make_operands(values).left;
            for (double& value : values) value = std::isnan(value) ? 0 : value;
            norms_.push_back(dot(left, values));
        }
    }

    std::vector<double> fit_weights(stats::Counts subject_weights) const {
        const std::vector<double> term_scores = compute_mean_scores(scores_, subject_weights);
        std::vector<double> term_weights(term_scores.size());
        if (fitting_ == Fitting::selected) {
            term_weights[argmax(term_scores)] = 1;
            return term_weights;
        }
        term_weights = fitting_ == Fitting::weighted
                           ? stats::solve_least_squares(gram_, term_scores, make_indices(std::ssize(term_scores)))
                           : stats::solve_non_negative_least_squares(gram_, term_scores);
        for (std::size_t term = 0; term < term_weights.size(); ++term)
            term_weights[term] =
                std::isfinite(term_weights[term] / norms_[term]) ? term_weights[term] / norms_[term] : 0;
        return term_weights;
    }

private:
    Fitting fitting_;
    Matrix<double> scores_;
    Matrix<double> gram_;
    std::vector<double> norms_;
};

inline std::vector<Rdm> rank_rdms(RdmSpan rdms) {
    std::vector<Rdm> ranked_rdms;
    for (const Rdm& rdm : rdms) ranked_rdms.push_back(rank_rdm(rdm));
    return ranked_rdms;
}

}  // namespace detail

struct FittedModel {
    std::vector<double> weights;  ///< Unit norm, or all 0. With a rank comparator, they weight the components' ranks.
    Rdm prediction;
};

/// The fit that maximises the mean score over these subjects. Its score on them is optimistic: see `cross_validate`.
inline FittedModel fit(const Model& model, RdmSpan subjects, const AnyComparator& comparator = Spearman{}) {
    const detail::AlignedRdms rdms(model.components, subjects);
    const std::vector<Rdm> terms = detail::make_terms(rdms.models, model.fitting, comparator);
    std::vector<double> weights =
        detail::ModelFitter(terms, model.fitting, rdms.subjects, detail::rank_rdms(rdms.subjects), comparator)
            .fit_weights(stats::make_unit_counts(std::ssize(subjects)));
    if (const double norm = std::sqrt(detail::dot(weights, weights)); norm > 0) detail::as_array(weights) /= norm;
    return {weights, detail::compute_weighted_sum(terms, weights)};
}

}  // namespace dorsal::rsa
