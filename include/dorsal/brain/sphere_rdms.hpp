#pragma once

#include "dorsal/brain/searchlight.hpp"
#include "dorsal/brain/sphere_correlation.hpp"
#include "dorsal/brain/sphere_crossnobis.hpp"
#include "dorsal/rsa/compare.hpp"

namespace dorsal::detail {

/// Computes each sphere's RDM, up to a constant factor, with the fastest algorithm that supports the distance.
class SphereRdms {
public:
    SphereRdms(const Matrix<double>& channels_by_trials, const rsa::TrialLabels& labels,
               const rsa::DistanceSpec& distance, const Cpu& host)
        : channels_by_trials_(channels_by_trials),
          labels_{labels.conditions.drop_unused_categories(), labels.runs.drop_unused_categories()},
          distance_(distance.resolve(labels)),
          serial_backend_(host),
          workers_(host.threads, Worker{cpu::PanelAlgebra(host.instruction_set)}) {
        for (const Labels& label_set : {labels.conditions, labels.runs}) {
            if (label_set.size() > 0 && label_set.size() != channels_by_trials.cols())
                fail("the data have {} trials, but there are {} labels", channels_by_trials.cols(), label_set.size());
        }
        distance.require_labels(labels);
        serial_backend_.threads = 1;
        if (SphereCrossnobis::is_applicable(labels_, distance_)) crossnobis_.emplace(labels_, distance_.noise, host);
        if (distance_.kind == rsa::DistanceKind::cross_validated_correlation ||
            distance_.kind == rsa::DistanceKind::trial_correlation)
            correlations_.assign(host.threads, {labels_, distance_.is_cross_validated(), host.instruction_set});
        bool is_identity_labelling = true;
        for (Index trial = 0; trial < labels_.conditions.size(); ++trial)
            is_identity_labelling = is_identity_labelling && labels_.conditions[trial] == trial;
        if (!get_gram_distance() || is_identity_labelling) return;
        means_.resize(channels_by_trials.rows(), get_condition_count());
        for (Index first_channel = 0; first_channel < channels_by_trials.rows(); first_channel += 256) {
            const Index row_count = std::min<Index>(256, channels_by_trials.rows() - first_channel);
            means_.middleRows(first_channel, row_count) =
                category_means(channels_by_trials.middleRows(first_channel, row_count).transpose(), labels_.conditions)
                    .transpose();
        }
    }

    Index get_condition_count() const {
        return labels_.conditions.size() > 0 ? labels_.conditions.categories() : channels_by_trials_.cols();
    }
    const std::vector<std::string>& get_condition_names() const { return labels_.conditions.names(); }

    /// For a Gram distance: channels x conditions.
    const Matrix<double>& get_condition_means() const { return means_.size() > 0 ? means_ : channels_by_trials_; }

    std::optional<plan::GramDistance> get_gram_distance() const {
        if (distance_.time_steps != 0) return std::nullopt;
        switch (distance_.kind) {
            case rsa::DistanceKind::correlation:
                return plan::GramDistance::correlation;
            case rsa::DistanceKind::cosine:
                return plan::GramDistance::cosine;
            case rsa::DistanceKind::euclidean:
                return plan::GramDistance::euclidean;
            case rsa::DistanceKind::squared:
            case rsa::DistanceKind::squared_per_channel:
                return plan::GramDistance::squared;
            default:
                return std::nullopt;
        }
    }

    /// Returns the aligned `models` without the pairs that the design leaves undefined in every sphere.
    std::vector<Rdm> mask_undefined_pairs(std::vector<Rdm> models) const {
        if (correlations_.empty()) return models;
        const Rdm mask(copy_to_vector<double>(correlations_[0].get_pair_mask()));
        return rsa::detail::restrict_pairs(models, mask);
    }

    void prepare_block(plan::Spheres spheres) {
        if (crossnobis_) crossnobis_->summarise_channels(channels_by_trials_, spheres);
    }

    /// Throws `UndefinedStatisticError` if the RDM is undefined.
    void operator()(const std::vector<Index>& channel_indices, std::span<double> pairs, Index worker_index) {
        if (const auto kind = get_gram_distance())
            return compute_gram_rdm(*kind, channel_indices, pairs, workers_[worker_index]);
        if (crossnobis_) return (*crossnobis_)(channel_indices, pairs, worker_index);
        if (!correlations_.empty()) return correlations_[worker_index](channels_by_trials_, channel_indices, pairs);
        const Rdm rdm = rsa::rdm_of_trials(gather_sphere_patterns(channels_by_trials_, channel_indices), labels_,
                                           distance_, serial_backend_);
        std::copy(rdm.values().begin(), rdm.values().end(), pairs.begin());
    }

private:
    struct Worker {
        cpu::PanelAlgebra algebra;
        cpu::Panel<double> sphere{};
        cpu::Panel<double> products{};
        Eigen::ArrayXd sums{};
        Eigen::ArrayXd scales{};
    };

    /// An offset to which the distance is invariant is subtracted first, to preserve precision. A last column of ones
    /// makes the Gram matrix contain each pattern's sum too.
    void compute_gram_rdm(plan::GramDistance kind, const std::vector<Index>& channel_indices, std::span<double> pairs,
                          Worker& worker) const {
        using ArrayView = Eigen::Map<Eigen::ArrayXd>;
        const Index condition_count = get_condition_count();
        const Index channel_count = std::ssize(channel_indices);
        const bool is_centred = kind == plan::GramDistance::correlation;
        const bool is_angular = is_centred || kind == plan::GramDistance::cosine;
        if (channel_count < plan::get_min_channel_count(kind))
            fail<UndefinedStatisticError>("this distance requires at least {} channels in a sphere; got {}",
                                          plan::get_min_channel_count(kind), channel_count);
        worker.sphere.resize(channel_count, condition_count + 1);
        worker.products.resize(worker.sphere.get_step(), condition_count + 1);
        if (is_centred)
            worker.algebra.gather_differences({get_condition_means().data(), condition_count}, channel_indices,
                                              condition_count, worker.sphere.get_mutable_view());
        for (Index row = 0; row < channel_count; ++row) {
            const auto values = get_condition_means().row(channel_indices[row]).array();
            if (!is_centred) ArrayView(worker.sphere[row], condition_count) = values - (is_angular ? 0 : values[0]);
            worker.sphere[row][condition_count] = 1;
        }
        worker.algebra.compute_column_products(worker.sphere.get_view(), channel_count, worker.sphere.get_step(),
                                               worker.products.get_mutable_view());
        worker.sums.resize(condition_count);
        worker.scales.resize(condition_count);
        for (Index a = 0; a < condition_count; ++a) {
            worker.sums[a] =
                is_centred ? worker.products[a][condition_count] / std::sqrt(static_cast<double>(channel_count)) : 0;
            worker.scales[a] = worker.products[a][a] - worker.sums[a] * worker.sums[a];
        }
        if (is_angular && !(worker.scales > 0).all())
            fail<UndefinedStatisticError>("a condition's pattern is constant over the sphere's {} channels",
                                          channel_count);
        if (is_angular) worker.scales = worker.scales.rsqrt();
        Index first_pair = 0;
        for (Index a = 0; a < condition_count; ++a) {
            const Index tail_size = condition_count - a - 1;
            const ArrayView products(worker.products[a] + a + 1, tail_size);
            if (is_angular) {
                ArrayView(pairs.data() + first_pair, tail_size) =
                    1 - (products - worker.sums[a] * worker.sums.tail(tail_size)) * worker.scales[a] *
                            worker.scales.tail(tail_size);
            } else {
                ArrayView(pairs.data() + first_pair, tail_size) =
                    (worker.scales[a] + worker.scales.tail(tail_size) - 2 * products).max(0.0);
            }
            first_pair += tail_size;
        }
        if (kind == plan::GramDistance::euclidean)
            ArrayView(pairs.data(), std::ssize(pairs)) = ArrayView(pairs.data(), std::ssize(pairs)).sqrt();
    }

    const Matrix<double>& channels_by_trials_;
    rsa::TrialLabels labels_;
    rsa::DistanceSpec distance_;
    Cpu serial_backend_;
    std::vector<Worker> workers_;
    std::optional<SphereCrossnobis> crossnobis_;
    std::vector<SphereCorrelation> correlations_;  ///< One for each thread, or none.
    Matrix<double> means_;
};

}  // namespace dorsal::detail
