#pragma once

#include "dorsal/core/parallel.hpp"
#include "dorsal/rsa/comparators.hpp"
#include "dorsal/rsa/rdm.hpp"

namespace dorsal::rsa {

/// A non-owning view of one or several RDMs, for use as a parameter. It must not outlive the RDMs.
class RdmSpan : public std::span<const Rdm> {
public:
    RdmSpan() = default;
    RdmSpan(const Rdm& rdm) : span(&rdm, 1) {}
    RdmSpan(const std::vector<Rdm>& rdms) : span(rdms) {}
    RdmSpan(std::span<const Rdm> rdms) : span(rdms) {}
};

/// Resamples each of `rdms` with the same `conditions`.
inline std::vector<Rdm> resample_rdms(RdmSpan rdms, const std::vector<Index>& conditions) {
    std::vector<Rdm> result;
    for (const Rdm& rdm : rdms) result.push_back(rdm.resample(conditions));
    return result;
}

namespace detail {

/// Copies of RDMs in a common condition order: that of the first labelled RDM, searching subjects before models.
struct AlignedRdms {
    AlignedRdms(RdmSpan model_rdms, RdmSpan subject_rdms) {
        if (subject_rdms.empty()) fail("at least 1 data RDM is required; got 0");
        const Rdm* reference_rdm = subject_rdms.data();
        for (const RdmSpan group : {subject_rdms, model_rdms}) {
            for (const Rdm& rdm : group)
                reference_rdm = reference_rdm->labels().empty() && !rdm.labels().empty() ? &rdm : reference_rdm;
        }
        const auto append_aligned = [&](RdmSpan source, std::vector<Rdm>& destination) {
            for (const Rdm& rdm : source) {
                destination.push_back(rdm.align_with(*reference_rdm));
                is_complete = is_complete && rdm.get_missing_count() == 0;
            }
        };
        append_aligned(subject_rdms, subjects);
        append_aligned(model_rdms, models);
        condition_count = reference_rdm->size();
        pair_count = std::ssize(reference_rdm->values());
        if (condition_count < 3) fail("comparing RDMs requires at least 3 conditions; got {}", condition_count);
    }

    std::vector<Rdm> models;
    std::vector<Rdm> subjects;
    Index condition_count = 0;
    Index pair_count = 0;
    bool is_complete = true;
};

/// The pairs that are present in every RDM of `groups`, which must be aligned.
class SharedPairs {
public:
    SharedPairs(std::initializer_list<RdmSpan> groups, bool keeps_missing) : keeps_missing_(keeps_missing) {
        Index min_missing_count = std::numeric_limits<Index>::max();
        for (const RdmSpan group : groups) {
            for (const Rdm& rdm : group) {
                pair_count = std::ssize(rdm.values());
                min_missing_count = std::min(min_missing_count, rdm.get_missing_count());
                if (rdm.get_missing_count() == 0) continue;
                missing_mask_.resize(pair_count);
                as_array(missing_mask_) += 0 * as_const_array(rdm.values());
            }
        }
        const Index missing_count = as_const_array(missing_mask_).isNaN().count();
        pair_count -= missing_count;
        have_same_pairs = missing_count == min_missing_count;
    }

    std::vector<double> extract_values(const Rdm& rdm) const {
        std::vector<double> values = copy_to_vector<double>(rdm.values());
        if (missing_mask_.empty()) return values;
        as_array(values) += as_const_array(missing_mask_);
        if (!keeps_missing_) std::erase_if(values, [](double value) { return std::isnan(value); });
        return values;
    }

    Index pair_count = 0;
    bool have_same_pairs = true;  ///< Whether all the RDMs have the same pairs.

private:
    std::vector<double> missing_mask_;  ///< NaN or 0; empty if no pair is missing.
    bool keeps_missing_;
};

/// Returns `rdms` with NaN at each pair that is missing in any of `masks`. All RDMs must be aligned.
inline std::vector<Rdm> restrict_pairs(RdmSpan rdms, RdmSpan masks) {
    if (std::ranges::all_of(masks, [](const Rdm& mask) { return mask.get_missing_count() == 0; }))
        return {rdms.begin(), rdms.end()};
    const SharedPairs shared({masks}, true);
    std::vector<Rdm> restricted;
    for (const Rdm& rdm : rdms) restricted.emplace_back(shared.extract_values(rdm), rdm.labels());
    return restricted;
}

using BlockScorer = std::function<Matrix<double>(RdmSpan models, RdmSpan subjects, const SharedPairs&)>;

/// Returns a models x subjects table. Each entry uses the pairs present in its model, its subject and all `controls`,
/// and is NaN if there are fewer than 3.
inline Matrix<double> score_on_shared_pairs(RdmSpan models, RdmSpan subjects, RdmSpan controls, bool keeps_missing,
                                            const BlockScorer& score_block) {
    Matrix<double> table = Matrix<double>::Constant(std::ssize(models), std::ssize(subjects), not_a_number);
    const SharedPairs shared({models, subjects, controls}, keeps_missing);
    if (shared.have_same_pairs || table.size() == 1)
        return shared.pair_count < 3 ? table : score_block(models, subjects, shared);
    for (Index model = 0; model < table.rows(); ++model) {
        for (Index subject = 0; subject < table.cols(); ++subject)
            table(model, subject) =
                score_on_shared_pairs(models[model], subjects[subject], controls, keeps_missing, score_block)(0, 0);
    }
    return table;
}

/// Prepares each RDM once, by `prepare_rdm(rdm, is_model)`.
template <class Prepare, class Score>
Matrix<double> compute_prepared_scores(RdmSpan models, RdmSpan subjects, int threads, const Prepare& prepare_rdm,
                                       const Score& score_pair) {
    Matrix<double> table(models.size(), subjects.size());
    std::vector<decltype(prepare_rdm(models[0], true))> left_operands(models.size());
    parallel_for(threads, table.rows(),
                 [&](Index model, Index) { left_operands[model] = prepare_rdm(models[model], true); });
    parallel_for(threads, table.cols(), [&](Index subject, Index) {
        const auto right_operand = prepare_rdm(subjects[subject], false);
        for (Index model = 0; model < table.rows(); ++model)
            table(model, subject) = score_pair(left_operands[model], right_operand);
    });
    return table;
}

/// Matches conditions by index, and ignores labels.
inline Matrix<double> compute_score_table(RdmSpan all_models, RdmSpan all_subjects, const AnyComparator& comparator,
                                          int threads = 1) {
    const auto score_block = [&](RdmSpan models, RdmSpan subjects, const SharedPairs& shared) {
        if (comparator.score_concordance != nullptr) {
            return compute_prepared_scores(
                models, subjects, threads,
                [&](const Rdm& rdm, bool) { return stats::DenseRanks(shared.extract_values(rdm)); },
                [&](const auto& a, const auto& b) {
                    return comparator.score_concordance(stats::compute_concordance(a, b));
                });
        }
        const auto prepare_rdm = [&](const Rdm& rdm, bool is_model) {
            if (comparator.form) return comparator.form->normalised(shared.extract_values(rdm));
            if (!comparator.make_operands) return shared.extract_values(rdm);
            DotProductOperands operands = comparator.make_operands(shared.extract_values(rdm));
            return std::move(is_model ? operands.left : operands.right);
        };
        return compute_prepared_scores(models, subjects, threads, prepare_rdm, [&](Pairs a, Pairs b) {
            return comparator.make_operands ? std::clamp(dot(a, b), -1.0, 1.0) : comparator.score(a, b);
        });
    };
    return score_on_shared_pairs(all_models, all_subjects, {}, comparator.needs_whole_rdm, score_block);
}

/// Returns each row's mean, with the columns weighted by `subject_weights`.
inline std::vector<double> compute_mean_scores(const Matrix<double>& table, stats::Counts subject_weights) {
    std::vector<double> means(table.rows());
    for (Index row = 0; row < table.rows(); ++row)
        means[row] = stats::compute_weighted_mean(get_row_span(table, row), subject_weights);
    return means;
}

}  // namespace detail

/// Each model's score against each subject: models x subjects. NaN where one of them is constant, or where the two
/// share fewer than three pairs.
inline Matrix<double> compare_each(RdmSpan models, RdmSpan subjects, const AnyComparator& comparator = Spearman{},
                                   int threads = get_default_thread_count()) {
    constexpr Index min_parallel_pair_count = 20'000;
    const detail::AlignedRdms rdms(models, subjects);
    return detail::compute_score_table(rdms.models, rdms.subjects, comparator,
                                       rdms.pair_count < min_parallel_pair_count ? 1 : threads);
}

/// The model's score against one RDM, or its mean score against several subjects' RDMs.
inline double compare(const Rdm& model, RdmSpan subjects, const AnyComparator& comparator = Spearman{}) {
    return detail::compute_mean_scores(compare_each(model, subjects, comparator),
                                       stats::make_unit_counts(std::ssize(subjects)))[0];
}

}  // namespace dorsal::rsa
