#pragma once

#include "dorsal/rsa/compare.hpp"

namespace dorsal::rsa {

/// The range in which the true model's score is expected, given the noise between subjects (Nili et al. 2014).
struct NoiseCeiling {
    double lower = not_a_number;  ///< Each subject against the pooled RDM of the others, averaged.
    double upper = not_a_number;  ///< Each subject against the pooled RDM of all, averaged.
};

namespace detail {

/// Each subject's values as a comparator pools them, and a function that scores a pooled RDM against subjects.
struct SubjectPool {
    /// Returns the score of `pool` against each subject whose index is in `subjects`.
    using ScoreFunction =
        std::function<std::vector<double>(std::vector<double> pool, const std::vector<Index>& subjects)>;

    std::vector<std::vector<double>> subject_values;
    ScoreFunction score_subjects;
    bool is_complete = true;  ///< If false, NaN in `subject_values` is a missing pair.

    /// Scores each sampled subject against the pool of the other subjects, which excludes all copies of that subject.
    std::vector<double> compute_leave_one_out_scores(stats::Counts counts) const {
        const WeightedSum total = sum_subjects(counts);
        std::vector<double> scores(subject_values.size(), not_a_number);
        for (Index subject = 0; subject < std::ssize(subject_values); ++subject) {
            if (counts[subject] == 0 || counts[subject] == as_const_array(counts).sum()) continue;
            WeightedSum other_subjects = total;
            add_subject(other_subjects, subject, -counts[subject]);
            scores[subject] = score_subjects(compute_mean(std::move(other_subjects)), {subject})[0];
        }
        return scores;
    }

    double compute_lower_bound(stats::Counts counts) const {
        return stats::compute_weighted_mean(compute_leave_one_out_scores(counts), counts);
    }

    double compute_upper_bound(stats::Counts counts) const {
        return stats::compute_weighted_mean(
            score_subjects(compute_mean(sum_subjects(counts)), make_indices(std::ssize(subject_values))), counts);
    }

private:
    struct WeightedSum {
        std::vector<double> values;
        std::vector<double> weights;
    };

    void add_subject(WeightedSum& total, Index subject, double weight) const {
        const auto values = as_const_array(subject_values[subject]);
        if (is_complete) {
            as_array(total.values) += weight * values;
            return;
        }
        for (Index pair = 0; pair < values.size(); ++pair) {
            total.values[pair] += std::isnan(values[pair]) ? 0 : weight * values[pair];
            total.weights[pair] += std::isnan(values[pair]) ? 0 : weight;
        }
    }

    WeightedSum sum_subjects(stats::Counts counts) const {
        WeightedSum total{std::vector<double>(subject_values[0].size()),
                          std::vector<double>(is_complete ? 0 : subject_values[0].size())};
        for (Index subject = 0; subject < std::ssize(subject_values); ++subject) {
            if (counts[subject] > 0) add_subject(total, subject, counts[subject]);
        }
        return total;
    }

    /// Returns the mean up to a common factor.
    static std::vector<double> compute_mean(WeightedSum total) {
        for (std::size_t pair = 0; pair < total.weights.size(); ++pair)
            total.values[pair] = total.weights[pair] > 0 ? total.values[pair] / total.weights[pair] : not_a_number;
        return std::move(total.values);
    }
};

/// `subjects` must be aligned. Ranks and unit vectors depend on the number of pairs, so if the subjects' missing pairs
/// differ, each subject is scaled to a root mean square of 1.
inline SubjectPool make_subject_pool(std::vector<Rdm> subjects, const AnyComparator& comparator) {
    if (!comparator.prepare_for_pooling)
        fail("the comparator has no noise ceiling, because it does not define prepare_for_pooling");
    SubjectPool pool;
    const bool have_same_pairs = SharedPairs({subjects}, false).have_same_pairs;
    for (const Rdm& subject : subjects) {
        const std::vector<double> pooled =
            comparator.prepare_for_pooling(SharedPairs({subject}, comparator.needs_whole_rdm).extract_values(subject));
        std::vector<double> subject_values(subject.values().begin(), subject.values().end());
        double squared_norm = 0;
        std::size_t pooled_index = 0;
        for (std::size_t pair = 0; pair < subject_values.size(); ++pair) {
            if (std::isnan(subject_values[pair])) continue;
            subject_values[pair] = pooled[comparator.needs_whole_rdm ? pair : pooled_index];
            ++pooled_index;
            squared_norm += std::pow(subject_values[pair], 2);
        }
        if (!have_same_pairs)
            as_array(subject_values) /=
                std::sqrt(squared_norm / static_cast<double>(std::ssize(subject_values) - subject.get_missing_count()));
        pool.subject_values.push_back(std::move(subject_values));
        pool.is_complete = pool.is_complete && subject.get_missing_count() == 0;
    }
    pool.score_subjects = [subjects = std::move(subjects), comparator](std::vector<double> values,
                                                                       const std::vector<Index>& subject_indices) {
        std::vector<Rdm> selected_subjects;
        selected_subjects.reserve(subject_indices.size());
        for (const Index subject : subject_indices) selected_subjects.push_back(subjects[subject]);
        const Matrix<double> scores = compute_score_table(Rdm(std::move(values)), selected_subjects, comparator);
        return std::vector(scores.data(), scores.data() + scores.size());
    };
    return pool;
}

}  // namespace detail

inline NoiseCeiling noise_ceiling(RdmSpan subjects, const AnyComparator& comparator = Spearman{}) {
    if (subjects.size() < 2) fail("a noise ceiling requires at least 2 subjects; got {}", subjects.size());
    const detail::SubjectPool pool = detail::make_subject_pool(detail::AlignedRdms({}, subjects).subjects, comparator);
    const std::vector<double> unit_counts = stats::make_unit_counts(std::ssize(subjects));
    return {pool.compute_lower_bound(unit_counts), pool.compute_upper_bound(unit_counts)};
}

}  // namespace dorsal::rsa
