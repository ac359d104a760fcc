#pragma once

#include <functional>
#include <optional>

#include "dorsal/rsa/noise.hpp"

// The row type of the table in distance_registry.hpp, and the adapter that turns a `Distance` into a row's function.

namespace dorsal::rsa {

/// The arguments of `rdm_of_trials`, after `DistanceSpec::require_labels` has accepted them.
struct DistanceArguments {
    const Matrix<double>& trials;
    const TrialLabels& labels;
    std::optional<NoiseModel> noise;
    Index time_steps;
    const MatrixBackend& backend;
};

struct DistanceTraits {
    std::string_view name;
    Rdm (*compute_rdm)(const DistanceArguments&) = nullptr;  ///< Null only for "auto".
    bool is_cross_validated = false;                         ///< Requires run labels.
    bool uses_trial_pairs = false;                           ///< Requires condition labels.
    bool uses_noise_model = false;
    bool supports_time_shifts = true;
};

/// The distance `D` between the conditions' means or, with no condition labels, between the rows.
template <Distance D>
Rdm compute_rdm_of_means(const DistanceArguments& arguments) {
    const Labels conditions = arguments.labels.conditions.drop_unused_categories();
    const bool has_labels = conditions.size() > 0;
    const Matrix<double> means =
        has_labels ? category_means(detail::to_validated_trials(arguments.trials, conditions), conditions)
                   : Matrix<double>();
    const Matrix<double>& patterns = has_labels ? means : arguments.trials;
    const RdmOptions options{conditions.names(), arguments.backend};
    if (arguments.time_steps == 0) return rdm(patterns, D{}, options);
    using AnyDistance = std::function<double(Pattern, Pattern)>;
    return rdm(patterns, LeastOverShifts<AnyDistance>{D{}, arguments.time_steps}, options);
}

}  // namespace dorsal::rsa
