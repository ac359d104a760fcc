#pragma once

#include <functional>

#include "dorsal/core/labels.hpp"
#include "dorsal/core/matrix.hpp"

// Preprocessing of trials x channels matrices.

namespace dorsal {

/// Returns the mean of each category's rows, such as a stimulus over its runs; zeros for a category with no rows.
inline Matrix<double> category_means(const Matrix<double>& trials, const Labels& categories) {
    if (categories.size() != trials.rows())
        fail("expected one label per trial; got {} trials and {} labels", trials.rows(), categories.size());
    Matrix<double> means = Matrix<double>::Zero(categories.categories(), trials.cols());
    Index category = 0;
    for (const std::vector<Index>& trial_indices : categories.members()) {
        // Summing offsets from the first trial makes the mean of identical trials exact.
        for (std::size_t i = 1; i < trial_indices.size(); ++i)
            means.row(category) += (trials.row(trial_indices[i]) - trials.row(trial_indices[0])) /
                                   static_cast<double>(trial_indices.size());
        if (!trial_indices.empty()) means.row(category) += trials.row(trial_indices[0]);
        ++category;
    }
    return means;
}

/// Returns each trial's difference from its category's mean.
inline Matrix<double> subtract_category_means(Matrix<double> trials, const Labels& categories) {
    const Matrix<double> means = category_means(trials, categories);
    for (Index trial = 0; trial < trials.rows(); ++trial) trials.row(trial) -= means.row(categories[trial]);
    return trials;
}

/// Each channel's mean over `trials`, and the reciprocal of its standard deviation (0 for a constant channel).
struct ChannelScaling {
    explicit ChannelScaling(const Matrix<double>& trials)
        : means(Eigen::RowVectorXd::Zero(trials.cols())), factors(means) {
        const auto trial_count = static_cast<double>(trials.rows());
        for (Index trial = 0; trial < trials.rows(); ++trial) means += trials.row(trial) - trials.row(0);
        if (trial_count > 0) means = trials.row(0) + means / trial_count;
        for (Index trial = 0; trial < trials.rows(); ++trial) factors += (trials.row(trial) - means).cwiseAbs2();
        for (double& factor : factors) factor = factor == 0 ? 0 : std::sqrt(trial_count / factor);
    }

    void apply(Matrix<double>& trials) const {
        for (Index trial = 0; trial < trials.rows(); ++trial)
            trials.row(trial) = (trials.row(trial) - means).cwiseProduct(factors);
    }

    Eigen::RowVectorXd means;
    Eigen::RowVectorXd factors;
};

/// Z-scores each channel over the trials of each group, such as each run.
inline Matrix<double> z_score_channels(Matrix<double> trials, const Labels& groups) {
    if (groups.size() != trials.rows())
        fail("expected one group label per trial; got {} trials and {} labels", trials.rows(), groups.size());
    for (const std::vector<Index>& trial_indices : groups.members()) {
        Matrix<double> group_trials = select_rows(trials, trial_indices);
        ChannelScaling(group_trials).apply(group_trials);
        for (Index row = 0; row < group_trials.rows(); ++row) trials.row(trial_indices[row]) = group_trials.row(row);
    }
    return trials;
}

/// Z-scores each trial's pattern over the channels.
inline Matrix<double> z_score_patterns(const Matrix<double>& trials) {
    Matrix<double> channels_by_trials = trials.transpose();
    ChannelScaling(channels_by_trials).apply(channels_by_trials);
    return channels_by_trials.transpose();
}

/// The indices of the channels that can be analysed, and the counts of excluded channels by cause.
struct ChannelScreening {
    std::vector<Index> usable_channels{};
    Index non_finite_count = 0;
    Index constant_count = 0;
    Index rescaled_count = 0;  ///< Channels that were converted to the scale of the most common unit.

    /// A constant channel is usable only if `is_allowed_constant(value)`. Throws if no channel is usable.
    static ChannelScreening screen_channels(const Matrix<double>& channels_by_samples,
                                            const std::function<bool(double)>& is_allowed_constant = {}) {
        ChannelScreening screening;
        for (Index channel = 0; channel < channels_by_samples.rows(); ++channel) {
            const auto values = channels_by_samples.row(channel).array();
            if (!std::isfinite(values.sum()) && !values.allFinite()) {
                ++screening.non_finite_count;
            } else if (values.size() == 0 ||
                       ((values == values[0]).all() && !(is_allowed_constant && is_allowed_constant(values[0])))) {
                ++screening.constant_count;
            } else {
                screening.usable_channels.push_back(channel);
            }
        }
        if (screening.usable_channels.empty())
            fail<UndefinedStatisticError>("no usable channel: of {} channels, {}", channels_by_samples.rows(),
                                          screening.format_summary());
        return screening;
    }

    Index count_excluded() const { return non_finite_count + constant_count; }
    std::string format_summary() const {
        return format_text("{} have NaN or infinite values and {} are constant", non_finite_count, constant_count);
    }
};

}  // namespace dorsal
