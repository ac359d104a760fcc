#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/rsa/distances.hpp"

// The labels of repeated trials, and their validation against a trials x channels matrix.

namespace dorsal::rsa {

struct TrialLabels {
    Labels conditions{};
    Labels runs{};
};

namespace detail {

/// `factor_name` is "condition" or "run".
inline void require_label_per_trial(const Labels& labels, Index trial_count, std::string_view factor_name) {
    if (labels.size() != trial_count)
        fail("expected one {} label for each of {} trials; got {}", factor_name, trial_count, labels.size());
}

/// Returns a float64 copy of `trials`, which must be finite and have a condition label for each row.
template <MatrixLike M>
Matrix<double> to_validated_trials(const M& trials, const Labels& conditions) {
    Matrix<double> x = to_validated_patterns(trials);
    require_label_per_trial(conditions, x.rows(), "condition");
    return x;
}

/// Also requires a run label for each row.
template <MatrixLike M>
Matrix<double> to_validated_trials(const M& trials, const TrialLabels& labels) {
    Matrix<double> x = to_validated_trials(trials, labels.conditions);
    require_label_per_trial(labels.runs, x.rows(), "run");
    return x;
}

}  // namespace detail
}  // namespace dorsal::rsa
