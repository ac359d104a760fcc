#pragma once

#include "dorsal/stats/bootstrap.hpp"
#include "dorsal/stats/t_tests.hpp"

// Inference that generalises over subjects and stimuli at once (Schutt et al. 2023).

namespace dorsal::stats {

struct BootstrapVariances {
    double subjects;
    double stimuli;
    double both;
};

/// Resampling both factors counts the measurement noise three times. With a = S / (S - 1) and b = C / (C - 1), this is
/// a Vs + b Vc - a b (Vsc - Vs - Vc), at least max(a Vs, b Vc), and at most Vsc.
inline double compute_corrected_variance(const BootstrapVariances& variances, Index subject_count,
                                         Index stimulus_count) {
    const double a = static_cast<double>(subject_count) / static_cast<double>(subject_count - 1);
    const double b = static_cast<double>(stimulus_count) / static_cast<double>(stimulus_count - 1);
    const auto [vs, vc, vsc] = variances;
    return std::min(std::max({a * vs + b * vc - a * b * (vsc - vs - vc), a * vs, b * vc}), vsc);
}

/// Takes a sample of stimuli, and returns a function that computes the statistics for any sample of subjects.
using TwoFactorStatistic = std::function<WeightedStatistic(Counts stimulus_counts)>;

/// Bootstraps statistics of subjects and stimuli, and provides t-tests of each statistic and of their differences.
/// One subject gives inference over stimuli only.
class TwoFactorBootstrap {
public:
    TwoFactorBootstrap(Index subject_count, Index stimulus_count, const TwoFactorStatistic& statistic,
                       const ResamplingOptions& options = {}, Resample factors = Resample::both)
        : subject_count_(subject_count),
          stimulus_count_(stimulus_count),
          factors_(resolve_resampled_factors(factors, subject_count)) {
        const std::vector<double> unit_counts = make_unit_counts(subject_count);
        const WeightedStatistic score_all_stimuli = statistic(make_unit_counts(stimulus_count));
        observed_ = score_all_stimuli(unit_counts);
        distributions_ = collect_rounds(options, "Bootstrapping", [&](Index, Random& random) {
            const std::vector<double> stimulus_weights = draw_with_replacement(stimulus_count, random);
            const std::vector<double> subject_weights = draw_with_replacement(subject_count, random);
            if (factors_ == Resample::subjects) return score_all_stimuli(subject_weights);
            const WeightedStatistic score_sampled_stimuli = statistic(stimulus_weights);
            std::vector<double> values = score_sampled_stimuli(unit_counts);
            if (factors_ == Resample::stimuli) return values;
            for (const auto& extra_values :
                 {score_all_stimuli(subject_weights), score_sampled_stimuli(subject_weights)})
                values.insert(values.end(), extra_values.begin(), extra_values.end());
            return values;
        });
    }

    const std::vector<double>& get_observed() const { return observed_; }
    Resample over() const { return factors_; }

    /// Returns the distribution of statistic `index` with all requested factors resampled. Its variance is uncorrected.
    const ResamplingDistribution& get_distribution(Index index) const {
        return distributions_[distributions_.size() - observed_.size() + index];
    }

    TTest test(Index index, double null_value = 0, Tail tail = Tail::two_sided) const {
        return test_contrast([&](const auto& get_value) { return get_value(index); }, null_value, tail);
    }

    /// Tests statistic `a` minus statistic `b`, paired within rounds.
    TTest test_difference(Index a, Index b, Tail tail = Tail::two_sided) const {
        const double tolerance = 1e-12 * (std::abs(observed_[a]) + std::abs(observed_[b]));
        const auto compute_difference = [&](const auto& get_value) {
            return std::abs(get_value(a) - get_value(b)) <= tolerance ? 0 : get_value(a) - get_value(b);
        };
        return test_contrast(compute_difference, 0, tail);
    }

private:
    template <class ComputeContrast>
    TTest test_contrast(const ComputeContrast& compute_contrast, double null_value, Tail tail) const {
        std::vector<ResamplingDistribution> schemes(factors_ == Resample::both ? 3 : 1);
        for (std::size_t round = 0; round < distributions_[0].values.size(); ++round) {
            double nan_mask = 0;  // A round that is degenerate in one resampling scheme is excluded from all.
            for (std::size_t scheme = 0; scheme < schemes.size(); ++scheme) {
                const auto get_value = [&](Index index) {
                    return distributions_[scheme * observed_.size() + index].values[round];
                };
                const double contrast_value = compute_contrast(get_value);
                schemes[scheme].values.push_back(contrast_value);
                nan_mask += 0 * contrast_value;
            }
            for (ResamplingDistribution& scheme : schemes) scheme.values.back() += nan_mask;
        }
        const auto sample_size =
            static_cast<double>(factors_ == Resample::both       ? std::min(subject_count_, stimulus_count_)
                                : factors_ == Resample::subjects ? subject_count_
                                                                 : stimulus_count_);
        const double variance =
            factors_ == Resample::both
                ? compute_corrected_variance(
                      {schemes[1].compute_variance(), schemes[0].compute_variance(), schemes[2].compute_variance()},
                      subject_count_, stimulus_count_)
                : schemes[0].compute_variance() * sample_size / (sample_size - 1);
        return detail::make_t_test(compute_contrast([&](Index index) { return observed_[index]; }), null_value,
                                   std::sqrt(variance), sample_size - 1, tail);
    }

    Index subject_count_;
    Index stimulus_count_;
    Resample factors_;
    std::vector<double> observed_;
    /// For `Resample::both`: all statistics with stimuli resampled, then with subjects resampled, then with both.
    std::vector<ResamplingDistribution> distributions_;
};

}  // namespace dorsal::stats
