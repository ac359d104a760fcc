#pragma once

#include "dorsal/brain/held_out_noise.hpp"
#include "dorsal/plan/searchlight.hpp"
#include "dorsal/rsa/distance_registry.hpp"

namespace dorsal::detail {

/// Crossnobis for designs in which every run has every condition: the sum over runs of d'Pe, where d is a pair's
/// difference in that run, e its sum over the other runs, and P the precision of the sphere's noise in the other runs.
class SphereCrossnobis {
public:
    static bool is_applicable(const rsa::TrialLabels& labels, const rsa::DistanceSpec& distance) {
        const Index run_count = labels.runs.categories();
        const Index condition_count = labels.conditions.categories();
        const auto has_repeats_without = [&](const std::vector<Index>& run) {
            return labels.runs.size() - std::ssize(run) > condition_count;
        };
        return distance.kind == rsa::DistanceKind::crossnobis && distance.time_steps == 0 && run_count > 1 &&
               distance.noise != rsa::NoiseModel::shrunk_to_identity &&
               labels.conditions.crossed_with(labels.runs).categories() == run_count * condition_count &&
               (!distance.noise || std::ranges::all_of(labels.runs.members(), has_repeats_without));
    }

    SphereCrossnobis(const rsa::TrialLabels& labels, std::optional<rsa::NoiseModel> noise, const Cpu& host)
        : design_(labels),
          noise_(noise),
          threads_(host.threads),
          workers_(host.threads, Worker{cpu::PanelAlgebra(host.instruction_set),
                                        HeldOutCovariance(design_.trial_count, host.instruction_set)}) {}

    /// Computes the `ChannelSummary` of each channel in `spheres`, once per channel.
    void summarise_channels(const Matrix<double>& channels_by_trials, plan::Spheres spheres) {
        summary_index_.assign(channels_by_trials.rows(), -1);
        std::vector<Index> channels;
        for (const std::vector<Index>& channel_indices : spheres) {
            for (const Index channel : channel_indices) {
                if (summary_index_[channel] >= 0) continue;
                summary_index_[channel] = std::ssize(channels);
                channels.push_back(channel);
            }
        }
        summaries_.resize(channels.size());
        parallel_for_ranges(threads_, std::ssize(channels), [&](Range rows, Index) {
            for (Index row = rows.begin; row < rows.end; ++row)
                summaries_[row].assign(get_row_span(channels_by_trials, channels[row]), design_, noise_.has_value());
        });
    }

    /// Writes the distances to `pairs`, up to a constant factor.
    void operator()(const std::vector<Index>& channel_indices, std::span<double> pairs, Index worker_index) {
        Worker& worker = workers_[worker_index];
        worker.channels.clear();
        for (const Index channel : channel_indices) {
            worker.channels.push_back(&summaries_[summary_index_[channel]]);
            if (worker.channels.back()->is_noiseless)
                fail<UndefinedStatisticError>("channel {} has zero variance between repeats", channel + 1);
        }
        const bool has_covariance = noise_ && noise_ != rsa::NoiseModel::diagonal;
        if (has_covariance) worker.covariance.load_sphere(channel_indices, worker.channels);
        worker.products.resize(design_.condition_count, design_.condition_count);
        for (Index run = 0; run < design_.run_count; ++run) {
            const bool shrinks = noise_ == rsa::NoiseModel::shrunk_to_diagonal;
            add_products(run, has_covariance ? worker.covariance.factorise(run, worker.channels, design_, shrinks) : 1,
                         worker);
        }
        const cpu::Panel<double>& products = worker.products;
        Rdm::for_each_pair(design_.condition_count, [&](Index pair, Index a, Index b) {
            pairs[pair] = (products[a][a] - products[a][b]) + (products[b][b] - products[b][a]);
        });
    }

private:
    struct Worker {
        cpu::PanelAlgebra algebra;
        HeldOutCovariance covariance;
        std::vector<const ChannelSummary*> channels{};
        cpu::Panel<double> patterns{};  ///< Channels x (conditions in one run, then conditions in the others).
        cpu::Panel<double> products{};
    };

    /// A `shrinkage` of 1 stands for a diagonal covariance, which needs no whitening.
    void add_products(Index run, double shrinkage, Worker& worker) const {
        const Index condition_count = design_.condition_count;
        const Index channel_count = std::ssize(worker.channels);
        const Index padded_size = round_up(channel_count, 8);
        const Index column_count = round_up(2 * condition_count, cpu::Whitener::strip_width);
        worker.patterns.resize(padded_size, column_count + 8);  // The matrix product also reads the padding.
        for (Index row = 0; row < padded_size; ++row)
            std::fill(worker.patterns[row] + (row < channel_count ? 2 * condition_count : 0), worker.patterns[row + 1],
                      0);
        for (Index row = 0; row < channel_count; ++row) {
            const ChannelSummary& channel = *worker.channels[row];
            const double precision = channel.precisions[run];
            const double weight =
                shrinkage == 1 || precision == 0 ? precision : design_.degrees_of_freedom[run] / (1 - shrinkage);
            const auto held_out_means = channel.cell_means.segment(run * condition_count, condition_count);
            Eigen::Map<Eigen::ArrayXd>(worker.patterns[row], condition_count) = weight * held_out_means;
            Eigen::Map<Eigen::ArrayXd>(worker.patterns[row] + condition_count, condition_count) =
                channel.condition_sums - held_out_means;
        }
        if (shrinkage < 1) worker.covariance.whiten(worker.patterns, column_count);
        worker.algebra.multiply_transposed({worker.patterns.get_view(), worker.patterns.get_view(0, condition_count),
                                            worker.products.get_mutable_view(), condition_count,
                                            worker.products.get_step(), channel_count,
                                            run == 0 ? cpu::StoreMode::assign : cpu::StoreMode::add});
    }

    CompleteDesign design_;
    std::optional<rsa::NoiseModel> noise_;
    int threads_;
    std::vector<Worker> workers_;
    std::vector<Index> summary_index_;
    std::vector<ChannelSummary> summaries_;
};

}  // namespace dorsal::detail
