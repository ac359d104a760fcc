#pragma once

#include "dorsal/rsa/resampler.hpp"

namespace dorsal::rsa {

using stats::Resample;

namespace detail {

/// Returns each model's distribution, followed by those of the lower and upper ceiling if `with_ceiling` is set.
inline std::vector<ResamplingDistribution> bootstrap(RdmSpan models, RdmSpan subjects, const AnyComparator& comparator,
                                                     const ResamplingOptions& options, Resample requested_factors,
                                                     bool with_ceiling) {
    const Resampler resampler(models, subjects, comparator);
    const Index stimulus_count = resampler.rdms.condition_count;
    const Resample factors = stats::resolve_resampled_factors(requested_factors, std::ssize(subjects));
    const auto full_sample_scores = factors == Resample::subjects
                                        ? resampler(stats::make_unit_counts(stimulus_count), with_ceiling)
                                        : SampleScores{};
    return collect_rounds(options, "Bootstrapping", [&](Index, Random& random) {
        const std::vector<double> stimulus_weights = stats::draw_with_replacement(stimulus_count, random);
        const std::vector<double> subject_weights = factors == Resample::stimuli
                                                        ? stats::make_unit_counts(std::ssize(subjects))
                                                        : stats::draw_with_replacement(std::ssize(subjects), random);
        const auto summarise_sample = [&](const SampleScores& sample) {
            std::vector<double> scores = compute_mean_scores(sample.table, subject_weights);
            if (with_ceiling)
                scores.insert(scores.end(), {sample.pool.compute_lower_bound(subject_weights),
                                             sample.pool.compute_upper_bound(subject_weights)});
            return scores;
        };
        return factors == Resample::subjects ? summarise_sample(full_sample_scores)
                                             : summarise_sample(resampler(stimulus_weights, with_ceiling));
    });
}

}  // namespace detail

/// Returns each model's mean score over subjects in each round. All models use the same samples. Resampling both
/// factors overestimates the variance; `evaluate` corrects that.
inline std::vector<ResamplingDistribution> bootstrap(const std::vector<Rdm>& models, RdmSpan subjects,
                                                     const AnyComparator& comparator = Spearman{},
                                                     const ResamplingOptions& options = {},
                                                     Resample factors = Resample::both) {
    return detail::bootstrap(models, subjects, comparator, options, factors, false);
}

inline ResamplingDistribution bootstrap(const Rdm& model, RdmSpan subjects,
                                        const AnyComparator& comparator = Spearman{},
                                        const ResamplingOptions& options = {}, Resample factors = Resample::both) {
    return detail::bootstrap(model, subjects, comparator, options, factors, false)[0];
}

struct DistributionsWithCeiling {
    std::vector<ResamplingDistribution> models;
    ResamplingDistribution lower_ceiling;
    ResamplingDistribution upper_ceiling;
};

inline DistributionsWithCeiling bootstrap_with_ceiling(RdmSpan models, RdmSpan subjects,
                                                       const AnyComparator& comparator = Spearman{},
                                                       const ResamplingOptions& options = {},
                                                       Resample factors = Resample::both) {
    if (subjects.size() < 2) fail("a noise ceiling requires at least 2 subjects; got {}", subjects.size());
    const std::vector<ResamplingDistribution> distributions =
        detail::bootstrap(models, subjects, comparator, options, factors, true);
    return {{distributions.begin(), distributions.end() - 2}, distributions[models.size()], distributions.back()};
}

}  // namespace dorsal::rsa
