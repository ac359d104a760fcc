#pragma once

#include "dorsal/brain/moving_scatter.hpp"
#include "dorsal/rsa/cross_validated.hpp"

// A sphere's noise covariance with each run left out in turn. Leaving out a run moves each condition's mean, so the
// other trials' residuals all change by one offset for each condition, and their scatter by a term of low rank.

namespace dorsal::detail {

/// A design in which every run has every condition. A cell is one condition in one run.
struct CompleteDesign {
    explicit CompleteDesign(rsa::TrialLabels trial_labels)
        : labels(std::move(trial_labels)),
          trial_count(labels.runs.size()),
          condition_count(labels.conditions.categories()),
          run_count(labels.runs.categories()),
          trials_of_run(labels.runs.members()),
          cell_sizes(run_count * condition_count),
          condition_sizes(condition_count) {
        for (Index trial = 0; trial < trial_count; ++trial) {
            ++cell_sizes[get_cell(trial)];
            ++condition_sizes[labels.conditions[trial]];
        }
        for (const std::vector<Index>& trials : trials_of_run)
            degrees_of_freedom.push_back(static_cast<double>(trial_count - std::ssize(trials) - condition_count));
    }

    Index get_cell(Index trial) const { return labels.runs[trial] * condition_count + labels.conditions[trial]; }

    /// Returns the number of trials of `trial`'s condition in the other runs.
    double count_remaining(Index trial) const {
        return condition_sizes[labels.conditions[trial]] - cell_sizes[get_cell(trial)];
    }

    rsa::TrialLabels labels;
    Index trial_count;
    Index condition_count;
    Index run_count;
    std::vector<std::vector<Index>> trials_of_run;
    std::vector<double> cell_sizes;
    std::vector<double> condition_sizes;
    std::vector<double> degrees_of_freedom;  ///< Of the noise, with each run left out.
};

/// The statistics of one channel that do not depend on the sphere. With a noise model, the residuals have a norm of 1.
struct ChannelSummary {
    void assign(std::span<const double> values, const CompleteDesign& design, bool estimates_noise) {
        const Index condition_count = design.condition_count;
        cell_means.setZero(design.run_count * condition_count);
        for (Index trial = 0; trial < design.trial_count; ++trial) {
            const Index cell = design.get_cell(trial);
            cell_means[cell] += (values[trial] - values[0]) / design.cell_sizes[cell];
        }
        precisions.setOnes(design.run_count);
        if (estimates_noise) estimate_noise(values, design);
        condition_sums.setZero(condition_count);
        for (Index run = 0; run < design.run_count; ++run) {
            cell_means.segment(run * condition_count, condition_count) -= double{cell_means[run * condition_count]};
            condition_sums += cell_means.segment(run * condition_count, condition_count);
        }
    }

    Eigen::ArrayXd cell_means;      ///< Minus the first cell mean of the same run.
    Eigen::ArrayXd condition_sums;  ///< Of `cell_means`, over the runs.
    Eigen::ArrayXd residuals;       ///< From the conditions' means over all runs.
    Eigen::ArrayXd precisions;      ///< With each run left out; 0 if the other runs have no noise.
    Eigen::ArrayXd fourth_powers;   ///< With each run left out, the sum of the standardised residuals^4.
    bool is_noiseless = false;

private:
    void estimate_noise(std::span<const double> values, const CompleteDesign& design) {
        const Labels& conditions = design.labels.conditions;
        // Subtracting a condition's first trial gives identical trials residuals of exactly 0.
        std::vector<double> origins(design.condition_count);
        std::vector<double> means(design.condition_count);
        residuals.resize(design.trial_count);
        for (Index trial = design.trial_count - 1; trial >= 0; --trial) origins[conditions[trial]] = values[trial];
        for (Index trial = 0; trial < design.trial_count; ++trial) {
            residuals[trial] = values[trial] - origins[conditions[trial]];
            means[conditions[trial]] += residuals[trial] / design.condition_sizes[conditions[trial]];
        }
        for (Index trial = 0; trial < design.trial_count; ++trial) residuals[trial] -= means[conditions[trial]];
        const double norm = std::sqrt(residuals.square().sum());
        is_noiseless = norm == 0;
        residuals /= norm;
        cell_means /= norm;
        fourth_powers.resize(design.run_count);
        for (Index run = 0; run < design.run_count; ++run) compute_held_out_moments(run, design);
    }

    void compute_held_out_moments(Index run, const CompleteDesign& design) {
        constexpr double min_squared_norm = 1e-12;
        const Labels& conditions = design.labels.conditions;
        std::vector<double> offsets(design.condition_count);
        for (const Index trial : design.trials_of_run[run])
            offsets[conditions[trial]] += residuals[trial] / design.count_remaining(trial);
        double squared_norm = 0;
        double fourth_power = 0;
        for (Index trial = 0; trial < design.trial_count; ++trial) {
            if (design.labels.runs[trial] == run) continue;
            const double residual = residuals[trial] + offsets[conditions[trial]];
            const double square = residual * residual;
            squared_norm += square;
            fourth_power += square * square;
        }
        precisions[run] = squared_norm > min_squared_norm ? design.degrees_of_freedom[run] / squared_norm : 0;
        fourth_powers[run] = fourth_power * precisions[run] * precisions[run];
    }
};

/// Factorises a sphere's noise covariance with one run held out. Each thread has a copy.
class HeldOutCovariance {
public:
    using Channels = std::span<const ChannelSummary* const>;

    HeldOutCovariance(Index trial_count, InstructionSet instruction_set)
        : trial_count_(trial_count), algebra_(instruction_set), moving_scatter_(trial_count) {}

    /// `channels[i]` is the summary of channel `channel_indices[i]`.
    void load_sphere(const std::vector<Index>& channel_indices, Channels channels) {
        const Index channel_count = std::ssize(channels);
        padded_size_ = round_up(channel_count, 8);
        moving_scatter_.update_channels(channel_indices, algebra_, [&](Index channel) {
            return channels[std::ranges::find(channel_indices, channel) - channel_indices.begin()]->residuals.data();
        });
        total_scatter_.resize(padded_size_, padded_size_ | 8);
        moving_scatter_.copy_to(total_scatter_.get_mutable_view());
        channel_block_.resize(8, trial_count_);
        trial_residuals_.resize(trial_count_, padded_size_ | 8);
        for (Index first_channel = 0; first_channel < padded_size_; first_channel += 8) {
            for (Index row = 0; row < 8; ++row) {
                if (first_channel + row < channel_count) {
                    std::copy_n(channels[first_channel + row]->residuals.data(), trial_count_, channel_block_[row]);
                } else {
                    std::fill_n(channel_block_[row], trial_count_, 0);
                }
            }
            algebra_.transpose(channel_block_.get_view(), trial_residuals_.get_mutable_view(0, first_channel), 8,
                               trial_count_);
        }
    }

    /// Returns the shrinkage s without `run`. Unless s is 1, `whiten` then applies the covariance times df / (1 - s).
    double factorise(Index run, Channels channels, const CompleteDesign& design, bool shrinks) {
        const Index channel_count = std::ssize(channels);
        precisions_.setZero(padded_size_);
        for (Index row = 0; row < channel_count; ++row) precisions_[row] = channels[row]->precisions[run];
        compute_run_scatter(run, design);
        double off_diagonal_squares = 0;
        for (Index row = 0; row < channel_count; ++row) {
            Row(scatter_[row] + row, channel_count - row) =
                Row(total_scatter_[row] + row, channel_count - row) - Row(scatter_[row] + row, channel_count - row);
            const Index tail_size = channel_count - row - 1;
            off_diagonal_squares +=
                2 * precisions_[row] *
                (Row(scatter_[row] + row + 1, tail_size).square() * precisions_.segment(row + 1, tail_size)).sum();
        }
        const double shrinkage = shrinks ? estimate_shrinkage(run, channels, design, off_diagonal_squares) : 0;
        if (shrinkage == 1) return shrinkage;
        for (Index row = 0; row < padded_size_; ++row)
            scatter_[row][row] = precisions_[row] > 0 ? scatter_[row][row] / (1 - shrinkage) : 1;
        if (!whitener_.factorize(scatter_, padded_size_))
            fail<UndefinedStatisticError>(
                "the noise covariance of {} channels is singular; use a shrunk or diagonal noise model", channel_count);
        return shrinkage;
    }

    void whiten(cpu::Panel<double>& channel_rows, Index column_count) { whitener_(channel_rows, column_count); }

private:
    using Row = Eigen::Map<Eigen::ArrayXd>;

    /// Sets `offsets_`, and sets `scatter_` to the term that leaving out `run` subtracts from the total scatter.
    void compute_run_scatter(Index run, const CompleteDesign& design) {
        const std::vector<Index>& trials = design.trials_of_run[run];
        const Labels& conditions = design.labels.conditions;
        offsets_.resize(design.condition_count, padded_size_);
        std::fill(offsets_[0], offsets_[design.condition_count], 0);
        for (const Index trial : trials)
            Row(offsets_[conditions[trial]], padded_size_) +=
                Row(trial_residuals_[trial], padded_size_) * (1 / design.count_remaining(trial));
        // These rows' scatter is that of the run's residuals, plus that of the offsets over the remaining trials.
        downdate_.resize(std::ssize(trials), padded_size_ | 8);
        for (Index row = 0; row < std::ssize(trials); ++row) {
            const Index trial = trials[row];
            const double remaining_count = design.count_remaining(trial);
            const double removed_count = design.cell_sizes[design.get_cell(trial)];
            const double factor =
                (std::sqrt(1 + removed_count / remaining_count) - 1) * remaining_count / removed_count;
            Row(downdate_[row], padded_size_) =
                Row(trial_residuals_[trial], padded_size_) + factor * Row(offsets_[conditions[trial]], padded_size_);
        }
        scatter_.resize(padded_size_, padded_size_ | 8);
        algebra_.compute_column_products(downdate_.get_view(), std::ssize(trials), padded_size_,
                                         scatter_.get_mutable_view());
    }

    double estimate_shrinkage(Index run, Channels channels, const CompleteDesign& design,
                              double off_diagonal_squares) const {
        double fourth_power_sum = 0;
        for (Index trial = 0; trial < trial_count_; ++trial) {
            if (design.labels.runs[trial] == run) continue;
            const double squared_norm = algebra_.compute_weighted_squared_norm(
                trial_residuals_[trial], offsets_[design.labels.conditions[trial]], precisions_.data(), padded_size_);
            fourth_power_sum += squared_norm * squared_norm;
        }
        for (const ChannelSummary* channel : channels) fourth_power_sum -= channel->fourth_powers[run];
        const auto remaining_count = static_cast<double>(trial_count_ - std::ssize(design.trials_of_run[run]));
        return stats::compute_diagonal_shrinkage(off_diagonal_squares, fourth_power_sum, remaining_count,
                                                 design.degrees_of_freedom[run]);
    }

    Index trial_count_;
    Index padded_size_ = 0;  ///< The channel count, rounded up to a multiple of 8. Padding channels are 0.
    cpu::PanelAlgebra algebra_;
    MovingScatter moving_scatter_;
    cpu::Whitener whitener_{algebra_};
    Eigen::ArrayXd precisions_;
    cpu::Panel<double> channel_block_;
    cpu::Panel<double> trial_residuals_;  ///< Trials x channels.
    cpu::Panel<double> total_scatter_;    ///< Of the residuals of all runs.
    cpu::Panel<double> offsets_;          ///< Conditions x channels: the shift of the other runs' residuals.
    cpu::Panel<double> downdate_;
    cpu::Panel<double> scatter_;
};

}  // namespace dorsal::detail
