#pragma once

#include "dorsal/rsa/precision.hpp"

// Distances that multiply differences from different runs, whose noise is independent and so adds no bias.
//
// Each takes one row per trial, and the design may be unbalanced. The result is labelled with the conditions.

namespace dorsal::rsa {

namespace detail {

struct RunPatterns {
    Index run_code;                   ///< The run's category in `TrialLabels::runs`.
    std::vector<char> has_condition;  ///< Whether each condition occurs in the run.
    Matrix<double> left;              ///< The run's mean patterns, as the left and right operands of a product.
    Matrix<double> right;
};

/// Differences do not depend on a run's baseline; subtracting it reduces rounding error.
inline void subtract_baseline(RunPatterns& run) {
    const Matrix<double> baseline = run.left.row(std::ranges::find(run.has_condition, 1) - run.has_condition.begin());
    run.left.rowwise() -= baseline.row(0);
}

/// The mean product of a pair's difference in one run with its difference in another, over all pairs of runs that
/// contain both conditions. Repeats within a run are averaged. `prepare_run(run)` may modify `run.left`, and sets
/// `run.right` if the right operand differs.
inline Rdm compute_cross_run_rdm(const Matrix<double>& trials, const TrialLabels& labels, const MatrixBackend& backend,
                                 const std::function<void(RunPatterns&)>& prepare_run) {
    const DifferenceProduct compute_difference_product{trials.cols()};
    const Labels conditions = labels.conditions.drop_unused_categories();
    const Index condition_count = conditions.categories();
    Rdm::validate_size(condition_count);

    const std::vector<std::vector<Index>> trials_by_run = labels.runs.drop_unused_categories().members();
    std::vector<RunPatterns> runs(trials_by_run.size());
    parallel_for(backend.threads, std::ssize(runs), [&](Index run, Index) {
        const std::vector<Index>& trial_indices = trials_by_run[run];
        runs[run] = {labels.runs[trial_indices[0]],
                     std::vector<char>(condition_count),
                     category_means(select_rows(trials, trial_indices), conditions.select(trial_indices)),
                     {}};
        for (const Index trial : trial_indices) runs[run].has_condition[conditions[trial]] = 1;
        prepare_run(runs[run]);
    });
    Matrix<double> sums = Matrix<double>::Zero(condition_count, condition_count);
    Matrix<double> run_pair_counts = sums;
    // `compute_difference_product` is linear, so runs that have the same conditions are averaged and need only one
    // matrix product.
    const bool is_symmetric = runs[0].right.size() == 0;
    for (const RunPatterns& run : runs) {
        std::map<std::vector<char>, std::vector<const Matrix<double>*>> patterns_by_mask;
        for (const RunPatterns& other_run : runs) {
            if (is_symmetric ? &other_run > &run : &other_run != &run)
                patterns_by_mask[other_run.has_condition].push_back(is_symmetric ? &other_run.left : &other_run.right);
        }
        for (const auto& group : patterns_by_mask) {
            const auto weight = static_cast<double>(group.second.size());
            Matrix<double> mean_patterns = Matrix<double>::Zero(condition_count, trials.cols());
            for (const Matrix<double>* patterns : group.second) mean_patterns += *patterns * (1 / weight);
            const Matrix<double> products = backend.compute_row_products(run.left, mean_patterns);
            Rdm::for_each_pair(condition_count, [&](Index, Index a, Index b) {
                if ((run.has_condition[a] & run.has_condition[b] & group.first[a] & group.first[b]) == 0) return;
                sums(a, b) += weight * compute_difference_product(products, a, b);
                run_pair_counts(a, b) += weight;
            });
        }
    }
    const auto compute_mean = [&](Index a, Index b) {
        if (run_pair_counts(a, b) == 0)
            fail(R"(conditions "{}" and "{}" must occur together in at least 2 runs)", conditions.names()[a],
                 conditions.names()[b]);
        return sums(a, b) / run_pair_counts(a, b);
    };
    return Rdm::from_pairs(condition_count, compute_mean, conditions.names());
}

/// `patterns` times the precision of the noise in all runs except `tested_run`. If those repeat no condition, the noise
/// is each channel's variance over their trials.
inline Matrix<double> multiply_by_held_out_precision(const Matrix<double>& patterns, const Matrix<double>& trials,
                                                     const TrialLabels& labels, Index tested_run, NoiseModel model,
                                                     const MatrixBackend& backend) {
    std::vector<Index> training_trials = make_indices(trials.rows());
    std::erase_if(training_trials, [&](Index trial) { return labels.runs[trial] == tested_run; });
    Labels groups = labels.conditions.select(training_trials);
    if (groups.count_present_categories() == groups.size()) {
        groups = Labels(std::vector<Index>(training_trials.size()));
        model = NoiseModel::diagonal;
    }
    const auto df = static_cast<double>(groups.size() - groups.count_present_categories());
    return multiply_by_precision(patterns, subtract_category_means(select_rows(trials, training_trials), groups), df,
                                 model, backend);
}

}  // namespace detail

/// The cross-validated squared Euclidean distance per channel. It is signed, and averages 0 where conditions do not
/// differ.
template <MatrixLike M>
Rdm crossnobis(const M& trials, const TrialLabels& labels, const MatrixBackend& backend = Cpu{}) {
    return detail::compute_cross_run_rdm(detail::to_validated_trials(trials, labels), labels, backend,
                                         detail::subtract_baseline);
}

/// The cross-validated Mahalanobis distance. Each run's differences are weighted by the precision of the noise in the
/// other runs, which keeps the distance unbiased.
template <MatrixLike M>
Rdm crossnobis(const M& trials, const TrialLabels& labels, NoiseModel model, const MatrixBackend& backend = Cpu{}) {
    const Matrix<double> x = detail::to_validated_trials(trials, labels);
    if (labels.runs.count_present_categories() < 2)
        fail("crossnobis requires at least 2 runs; got {}", labels.runs.count_present_categories());
    if (model != NoiseModel::shrunk_to_identity)
        detail::require_noise_in_each_channel(
            detail::sum_column_squares(subtract_category_means(x, labels.conditions)));
    return detail::compute_cross_run_rdm(x, labels, backend, [&](detail::RunPatterns& run) {
        detail::subtract_baseline(run);
        run.right = detail::multiply_by_held_out_precision(run.left, x, labels, run.run_code, model, backend);
    });
}

/// Crossnobis with a precomputed `noise`, which must be independent of `trials`, as a GLM's residuals are. If
/// `estimate_noise` computed it from these same `trials`, only its `NoiseModel` is used, as in the overload above.
template <MatrixLike M>
Rdm crossnobis(const M& trials, const TrialLabels& labels, const Noise& noise, const MatrixBackend& backend = Cpu{}) {
    const Matrix<double> x = detail::to_validated_trials(trials, labels);
    if (noise.source && noise.source->trials_hash == detail::hash_trials(x))
        return crossnobis(x, labels, noise.source->model, backend);
    return crossnobis(whiten(x, noise), labels, backend);
}

/// The Poisson distance, with the rates from one run and their logarithms from another.
template <MatrixLike M>
Rdm cross_validated_poisson(const M& trials, const TrialLabels& labels, const Poisson& poisson = {},
                            const MatrixBackend& backend = Cpu{}) {
    Matrix<double> rates = detail::to_validated_trials(trials, labels);
    for (double& value : std::span(rates.data(), rates.size())) value = poisson.rate(value);
    const auto take_logarithms = [](detail::RunPatterns& run) {
        run.right = run.left.unaryExpr(
            [](double rate) { return rate > 0 ? std::log(rate) : 0; });  // A condition absent from the run has rate 0.
    };
    return detail::compute_cross_run_rdm(rates, labels, backend, take_logarithms);
}

}  // namespace dorsal::rsa
