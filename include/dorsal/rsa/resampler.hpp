#pragma once

#include "dorsal/rsa/ceiling.hpp"

namespace dorsal::rsa::detail {

struct SampleScores {
    Matrix<double> table;  ///< Models x subjects.
    SubjectPool pool;      ///< Empty unless `with_pool` was set.
};

/// Scores models on samples of the stimuli. A stimulus has no pair with its own copies, whose zeros would inflate
/// every score.
class Resampler {
public:
    Resampler(RdmSpan models, RdmSpan subjects, AnyComparator comparator)
        : rdms(models, subjects), comparator_(std::move(comparator)) {
        if (!can_weight_pairs() || !comparator_.form->is_ranked) return;
        for (const Rdm& model : rdms.models) rankings_.emplace_back(model.values());
        for (const Rdm& subject : rdms.subjects) rankings_.emplace_back(subject.values());
    }

    SampleScores operator()(stats::Counts stimulus_weights, bool with_pool) const {
        if (can_weight_pairs()) return score_weighted_pairs(stimulus_weights, with_pool);
        const std::vector<Index> sampled_stimuli = stats::expand_counts(stimulus_weights);
        std::vector<Rdm> subjects = resample_rdms(rdms.subjects, sampled_stimuli);
        return {compute_score_table(resample_rdms(rdms.models, sampled_stimuli), subjects, comparator_),
                with_pool ? make_subject_pool(std::move(subjects), comparator_) : SubjectPool{}};
    }

    const AlignedRdms rdms;

private:
    bool can_weight_pairs() const { return comparator_.form && rdms.is_complete; }

    /// Stores each sampled pair once, with its multiplicity as a weight, and computes ranks from the presorted
    /// `rankings_`.
    SampleScores score_weighted_pairs(stats::Counts stimulus_weights, bool with_pool) const {
        std::vector<double> pair_counts(rdms.pair_count);
        std::vector<Index> sampled_pairs(rdms.pair_count);
        Index sampled_count = 0;
        Rdm::for_each_pair(rdms.condition_count, [&](Index pair, Index a, Index b) {
            sampled_pairs[sampled_count] = pair;
            pair_counts[pair] = stimulus_weights[a] * stimulus_weights[b];
            sampled_count += pair_counts[pair] > 0 ? 1 : 0;
        });
        const auto gather_sampled = [&](Pairs values) {
            std::vector<double> sampled_values(sampled_count);
            for (Index i = 0; i < sampled_count; ++i) sampled_values[i] = values[sampled_pairs[i]];
            return sampled_values;
        };
        std::vector<double> weights = gather_sampled(pair_counts);
        const ProductForm form = *comparator_.form;
        std::vector<double> ranks(form.is_ranked ? rdms.pair_count : 0);
        const auto get_sampled_scores = [&](const Rdm& rdm, std::size_t rdm_index) {
            if (form.is_ranked) rankings_[rdm_index](pair_counts, ranks);
            return gather_sampled(form.is_ranked ? ranks : rdm.values());
        };

        SampleScores sample{Matrix<double>(rdms.models.size(), rdms.subjects.size()), {}};
        std::vector<std::vector<double>> weighted_subjects;
        for (const Rdm& subject : rdms.subjects) {
            std::vector<double> scores = get_sampled_scores(subject, rdms.models.size() + weighted_subjects.size());
            if (with_pool && form.is_ranked) sample.pool.subject_values.push_back(scores);
            form.normalise(weights, scores);
            if (with_pool && !form.is_ranked) sample.pool.subject_values.push_back(scores);
            as_array(scores) *= as_const_array(weights);
            weighted_subjects.push_back(std::move(scores));
        }
        const auto compute_score = [has_too_few_pairs = as_const_array(weights).sum() < 3](Pairs a, Pairs b) {
            return has_too_few_pairs ? not_a_number : dot(a, b);
        };
        for (Index model = 0; model < sample.table.rows(); ++model) {
            std::vector<double> scores = get_sampled_scores(rdms.models[model], model);
            form.normalise(weights, scores);
            for (Index subject = 0; subject < sample.table.cols(); ++subject)
                sample.table(model, subject) = compute_score(scores, weighted_subjects[subject]);
        }
        if (!with_pool) return sample;
        sample.pool.score_subjects = [form, compute_score, weights = std::move(weights),
                                      weighted_subjects = std::move(weighted_subjects)](
                                         std::vector<double> pool, const std::vector<Index>& subjects) {
            if (form.is_ranked) Ranking{pool}(weights, pool);
            form.normalise(weights, pool);
            std::vector<double> subject_scores(subjects.size());
            for (std::size_t i = 0; i < subject_scores.size(); ++i)
                subject_scores[i] = compute_score(pool, weighted_subjects[subjects[i]]);
            return subject_scores;
        };
        return sample;
    }

    AnyComparator comparator_;
    std::vector<Ranking> rankings_;  ///< Models, then subjects.
};

}  // namespace dorsal::rsa::detail
