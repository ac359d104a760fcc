#pragma once

#include "dorsal/rsa/distance_registry.hpp"

// The brain RDMs of the valid tests. Both papers correlate the stimuli's mean patterns, in which presentation order and
// unequal trial counts can appear as effects.

namespace dorsal::papers {

/// Whether the default distance for `labels` is between single trials, and not between their means.
inline bool needs_single_trials(const rsa::TrialLabels& labels) {
    return rsa::DistanceSpec{}.resolve(labels).kind != rsa::DistanceKind::correlation;
}

/// Returns the unlabelled RDM of `trials` by the default distance if that needs single trials, else `published_rdm`.
inline Rdm compute_valid_rdm(const Matrix<double>& trials, const rsa::TrialLabels& labels, const Rdm& published_rdm) {
    if (!needs_single_trials(labels)) return published_rdm;
    const Rdm labelled = rsa::rdm_of_trials(trials, labels, {});
    return Rdm(std::vector<double>(std::from_range, labelled.values()));
}

}  // namespace dorsal::papers
