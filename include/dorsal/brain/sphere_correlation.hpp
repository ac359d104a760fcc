#pragma once

#include "dorsal/cpu/panel.hpp"
#include "dorsal/plan/searchlight.hpp"
#include "dorsal/rsa/trial_correlation.hpp"

namespace dorsal::detail {

/// `rsa::cross_validated_correlation` or `rsa::trial_correlation` of a sphere. Each thread has a copy.
class SphereCorrelation {
public:
    SphereCorrelation(const rsa::TrialLabels& labels, bool is_cross_validated, InstructionSet instruction_set)
        : design_(labels, is_cross_validated), algebra_(instruction_set) {}

    /// NaN for each pair that the design leaves undefined.
    std::span<const double> get_pair_mask() const { return design_.pair_weights; }

    void operator()(const Matrix<double>& channels_by_trials, const std::vector<Index>& channel_indices,
                    std::span<double> pairs) {
        constexpr Index min_channel_count = plan::get_min_channel_count(plan::GramDistance::correlation);
        channel_count_ = std::ssize(channel_indices);
        if (channel_count_ < min_channel_count)
            fail<UndefinedStatisticError>("this distance requires at least {} channels in a sphere; got {}",
                                          min_channel_count, channel_count_);
        load_centred_trials(channels_by_trials, channel_indices);
        compute_trial_weights();
        correlate_trials(pairs);
    }

private:
    using Row = Eigen::Map<Eigen::ArrayXd>;

    void load_centred_trials(const Matrix<double>& channels_by_trials, const std::vector<Index>& channel_indices) {
        const Index trial_count = design_.conditions.size();
        trials_.resize(channel_count_, trial_count);
        algebra_.gather_differences({channels_by_trials.data(), trial_count}, channel_indices, trial_count,
                                    trials_.get_mutable_view());
        means_.resize(trial_count);
        algebra_.sum_rows(trials_.get_view(), channel_count_, trial_count, means_.data(), false);
        means_ /= static_cast<double>(channel_count_);
        squared_norms_.setZero(trial_count);
        for (Index channel = 0; channel < channel_count_; ++channel) {
            Row(trials_[channel], trial_count) -= means_;
            squared_norms_ += Row(trials_[channel], trial_count).square();
        }
    }

    void reset_patterns(cpu::Panel<double>& patterns) const {
        patterns.resize(channel_count_, design_.conditions.categories());
        std::fill(patterns[0], patterns[channel_count_], 0);
    }

    /// Adds each of `trials`, times its entry of `weights_`, to its condition's column.
    void add_trials(const std::vector<Index>& trials, cpu::Panel<double>& patterns) const {
        for (Index channel = 0; channel < channel_count_; ++channel) {
            const double* values = trials_[channel];
            double* sums = patterns[channel];
            for (const Index trial : trials) sums[design_.conditions[trial]] += weights_[trial] * values[trial];
        }
    }

    void compute_gram_matrix(const cpu::Panel<double>& patterns, cpu::Panel<double>& products,
                             cpu::StoreMode store) const {
        products.resize(patterns.get_step(), patterns.get_step());
        algebra_.compute_column_products(patterns.get_view(), channel_count_, patterns.get_step(),
                                         products.get_mutable_view(), store);
    }

    void compute_trial_weights() {
        weights_.resize(design_.conditions.size());
        Vector<double> condition_squared_norms = Vector<double>::Zero(design_.conditions.categories());
        for (Index trial = 0; trial < design_.conditions.size(); ++trial) {
            condition_squared_norms[design_.conditions[trial]] += squared_norms_[trial];
            weights_[trial] =
                squared_norms_[trial] > 0 ? design_.trial_weights[trial] / std::sqrt(squared_norms_[trial]) : 0;
        }
        rsa::detail::require_varying_patterns(condition_squared_norms, design_.conditions);
    }

    void correlate_trials(std::span<double> pairs) {
        reset_patterns(total_sums_);
        for (const std::vector<Index>& trials : design_.trials_by_run) {
            reset_patterns(run_sums_);
            add_trials(trials, run_sums_);
            const Index element_count = channel_count_ * run_sums_.get_step();
            Row(total_sums_[0], element_count) += Row(run_sums_[0], element_count);
            const bool is_first_run = &trials == design_.trials_by_run.data();
            if (design_.excludes_same_run)
                compute_gram_matrix(run_sums_, within_run_products_,
                                    is_first_run ? cpu::StoreMode::assign : cpu::StoreMode::add);
        }
        compute_gram_matrix(total_sums_, products_, cpu::StoreMode::assign);
        Rdm::for_each_pair(design_.conditions.categories(), [&](Index pair, Index a, Index b) {
            const double excluded = design_.excludes_same_run ? within_run_products_[a][b] : 0;
            pairs[pair] = 1 - design_.pair_weights[pair] * (products_[a][b] - excluded);
        });
    }

    rsa::detail::TrialPairDesign design_;
    cpu::PanelAlgebra algebra_;
    Index channel_count_ = 0;
    cpu::Panel<double> trials_;  ///< Channels x trials, with each trial centred.
    Eigen::ArrayXd means_;
    Eigen::ArrayXd squared_norms_;
    Eigen::ArrayXd weights_;
    cpu::Panel<double> run_sums_;  ///< Channels x conditions, like `total_sums_`.
    cpu::Panel<double> total_sums_;
    cpu::Panel<double> within_run_products_;
    cpu::Panel<double> products_;
};

}  // namespace dorsal::detail
