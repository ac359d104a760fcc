#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/rsa/distance_registry.hpp"

// Simulated trials with confounds that can mimic a category effect, for validating distances.

namespace dorsal::rsa {

/// Four runs that present the stimuli in the same order. The last quarter of the stimuli form a category.
class SimulatedTrials {
public:
    /// In each run, the category's stimuli have one trial, and the others `repeats`. The noise of consecutive trials
    /// has the correlation `autocorrelation`.
    SimulatedTrials(Index stimulus_count, Index repeats, double autocorrelation)
        : stimulus_count_(stimulus_count), autocorrelation_(autocorrelation) {
        std::vector<Index> stimuli;
        std::vector<Index> runs;
        for (Index run = 0; run < 4; ++run) {
            for (Index stimulus = 0; stimulus < stimulus_count; ++stimulus)
                stimuli.insert(stimuli.end(), is_in_category(stimulus) ? 1 : repeats, stimulus);
            runs.resize(stimuli.size(), run);
        }
        labels = {Labels(stimuli), Labels(runs)};
    }

    /// 1 for a pair with one stimulus in the category, and otherwise 0.
    Rdm make_category_rdm() const {
        return Rdm::from_pairs(stimulus_count_,
                               [&](Index a, Index b) { return is_in_category(a) == is_in_category(b) ? 0 : 1; });
    }

    /// One subject's trials x channels: a pattern common to all trials and noise, both of unit variance, and in the
    /// category's trials a pattern with the standard deviation `effect`. Neighbouring channels have correlated noise.
    Matrix<double> draw_subject(double effect, Random& random) const {
        const Eigen::RowVectorXd baseline = draw_pattern(0, random);
        const Eigen::RowVectorXd category = effect * draw_pattern(0, random);
        Matrix<double> trials(labels.runs.size(), channel_count);
        Eigen::RowVectorXd noise = Eigen::RowVectorXd::Zero(channel_count);
        for (Index trial = 0; trial < trials.rows(); ++trial) {
            const bool continues_run = trial > 0 && labels.runs[trial] == labels.runs[trial - 1];
            const double lag_coefficient = continues_run ? autocorrelation_ : 0;
            noise =
                lag_coefficient * noise + std::sqrt(1 - lag_coefficient * lag_coefficient) * draw_pattern(0.8, random);
            trials.row(trial) = baseline + noise;
            if (is_in_category(labels.conditions[trial])) trials.row(trial) += category;
        }
        return trials;
    }

    TrialLabels labels;

private:
    static constexpr Index channel_count = 40;

    bool is_in_category(Index stimulus) const { return 4 * stimulus >= 3 * stimulus_count_; }

    /// Returns a pattern of unit variance, with the correlation `smoothness` between neighbouring channels.
    static Eigen::RowVectorXd draw_pattern(double smoothness, Random& random) {
        Eigen::RowVectorXd pattern(channel_count);
        pattern[0] = random.normal();
        for (Index channel = 1; channel < channel_count; ++channel)
            pattern[channel] =
                smoothness * pattern[channel - 1] + std::sqrt(1 - smoothness * smoothness) * random.normal();
        return pattern;
    }

    Index stimulus_count_;
    double autocorrelation_;
};

}  // namespace dorsal::rsa
