#pragma once

#include "dorsal/rsa/cross_validated.hpp"
#include "dorsal/stats/resampling.hpp"

// Correlation distances that average over pairs of single trials, so that their expected value does not depend on the
// number of trials. A constant trial counts as uncorrelated. Noise lowers each correlation, so identical conditions are
// not at 0. The result is labelled with the conditions.

namespace dorsal::rsa {
namespace detail {

/// Which pairs of trials are correlated, and with what weights.
struct TrialPairDesign {
    /// If `is_cross_validated` is false, all trials count as one run, and all pairs are used.
    TrialPairDesign(const TrialLabels& labels, bool is_cross_validated)
        : conditions(labels.conditions.drop_unused_categories()),
          excludes_same_run(is_cross_validated),
          trials_by_run(is_cross_validated ? labels.runs.drop_unused_categories().members()
                                           : std::vector(1, make_indices(conditions.size()))),
          trial_weights(conditions.size()) {
        const Index condition_count = conditions.categories();
        Rdm::validate_size(condition_count);
        if (is_cross_validated && trials_by_run.size() < 2)
            fail("a cross-validated correlation requires at least 2 runs; got {}", trials_by_run.size());
        Matrix<double> repeats = Matrix<double>::Zero(condition_count, std::ssize(trials_by_run));
        for (Index run = 0; run < repeats.cols(); ++run) {
            for (const Index trial : trials_by_run[run]) ++repeats(conditions[trial], run);
            for (const Index trial : trials_by_run[run]) trial_weights[trial] = 1 / repeats(conditions[trial], run);
        }
        const Matrix<double> is_present = repeats.cwiseMin(1);
        const Vector<double> run_counts = is_present.rowwise().sum();
        Rdm::for_each_pair(condition_count, [&](Index, Index a, Index b) {
            const double excluded = is_cross_validated ? is_present.row(a).dot(is_present.row(b)) : 0;
            const double run_pairs = run_counts[a] * run_counts[b] - excluded;
            pair_weights.push_back(run_pairs > 0 ? 1 / run_pairs : not_a_number);
        });
    }

    Labels conditions;
    bool excludes_same_run;
    std::vector<std::vector<Index>> trials_by_run;
    std::vector<double> trial_weights;  ///< 1 / the number of repeats of the trial's condition in its run.
    std::vector<double> pair_weights;   ///< 1 / the number of pairs of runs, or NaN if there are none.
};

/// Subtracting the first value makes a constant row exactly 0.
inline void centre_rows(Matrix<double>& rows) {
    for (Index row = 0; row < rows.rows(); ++row) {
        rows.row(row).array() -= double{rows(row, 0)};
        rows.row(row).array() -= rows.row(row).mean();
    }
}

inline void require_varying_patterns(const Vector<double>& norms, const Labels& conditions) {
    for (Index condition = 0; condition < norms.size(); ++condition) {
        if (norms[condition] > 0) continue;
        fail<UndefinedStatisticError>("condition \"{}\": the pattern is constant, so its correlations are undefined",
                                      conditions.names()[condition]);
    }
}

inline Rdm correlate_trial_pairs(Matrix<double> trials, const TrialPairDesign& design, const MatrixBackend& backend) {
    const Index condition_count = design.conditions.categories();
    centre_rows(trials);
    Vector<double> norms = Vector<double>::Zero(condition_count);
    Matrix<double> pattern_sums = Matrix<double>::Zero(condition_count, trials.cols());
    Matrix<double> within_run_products = Matrix<double>::Zero(condition_count, condition_count);
    for (const std::vector<Index>& run : design.trials_by_run) {
        Matrix<double> patterns = Matrix<double>::Zero(condition_count, trials.cols());
        for (const Index trial : run) {
            const Index condition = design.conditions[trial];
            const double norm = trials.row(trial).norm();
            norms[condition] += norm;
            if (norm > 0) patterns.row(condition) += trials.row(trial) * (design.trial_weights[trial] / norm);
        }
        pattern_sums += patterns;
        if (design.excludes_same_run) within_run_products += backend.compute_row_products(patterns, patterns);
    }
    require_varying_patterns(norms, design.conditions);
    const Matrix<double> products = backend.compute_row_products(pattern_sums, pattern_sums) - within_run_products;
    std::vector<double> pairs = design.pair_weights;
    Rdm::for_each_pair(condition_count,
                       [&](Index pair, Index a, Index b) { pairs[pair] = 1 - pairs[pair] * products(a, b); });
    return Rdm(std::move(pairs), design.conditions.names());
}

}  // namespace detail

/// 1 minus the mean correlation of a trial of one condition with a trial of the other.
template <MatrixLike M>
Rdm trial_correlation(const M& trials, const Labels& conditions, const MatrixBackend& backend = Cpu{}) {
    Matrix<double> x = detail::to_validated_trials(trials, conditions);
    return detail::correlate_trial_pairs(std::move(x), {{conditions}, false}, backend);
}

/// As `trial_correlation`, but only for trials in different runs, which excludes the noise that a run's trials share.
/// All pairs of runs have equal weight. A pair of conditions whose trials are all in one run is missing.
template <MatrixLike M>
Rdm cross_validated_correlation(const M& trials, const TrialLabels& labels, const MatrixBackend& backend = Cpu{}) {
    Matrix<double> x = detail::to_validated_trials(trials, labels);
    return detail::correlate_trial_pairs(std::move(x), {labels, true}, backend);
}

}  // namespace dorsal::rsa
