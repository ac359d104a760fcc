#pragma once

#include "dorsal/rsa/fitted.hpp"

// Analyses of a network's layers, which are given in order of depth.

namespace dorsal::rsa {

struct BestLayer {
    Index layer;     ///< The zero-based index of the layer with the highest mean score.
    Range interval;  ///< The central 95% interval of the best layer's index over bootstrap rounds.
    std::vector<double>
        selection_frequencies;  ///< For each layer, the fraction of bootstrap rounds in which it scored highest.
    ModelFit fit;               ///< For a layer selected on other subjects and stimuli, so without selection bias.
};

inline BestLayer best_layer(const std::vector<Rdm>& layers, RdmSpan subjects,
                            const AnyComparator& comparator = Spearman{},
                            const ResamplingOptions& options = {.rounds = 1000}, Resample factors = Resample::both,
                            const SplitOptions& splits = {}) {
    const ModelFit fit =
        evaluate_fitted({{layers, Fitting::selected}}, subjects, comparator, options, factors, splits).models[0];
    const std::vector<ResamplingDistribution> distributions = bootstrap(layers, subjects, comparator, options, factors);
    std::vector<Index> best_indices;
    std::vector<double> scores(layers.size());
    for (Index round = 0; round < options.rounds; ++round) {
        for (std::size_t layer = 0; layer < layers.size(); ++layer) scores[layer] = distributions[layer].values[round];
        if (const Index best_index = argmax(scores); !std::isnan(scores[best_index]))
            best_indices.push_back(best_index);
    }
    if (best_indices.empty())
        fail<UndefinedStatisticError>("no layer has a defined score: all {} layer RDMs are constant", layers.size());
    std::ranges::sort(best_indices);
    std::vector<double> frequencies(layers.size());
    for (const Index best_index : best_indices) ++frequencies[best_index];
    detail::as_array(frequencies) /= static_cast<double>(best_indices.size());
    const std::size_t tail_count = best_indices.size() / 40;
    scores = detail::compute_mean_scores(compare_each(layers, subjects, comparator),
                                         stats::make_unit_counts(std::ssize(subjects)));
    return {argmax(scores),
            {best_indices[tail_count], best_indices[best_indices.size() - 1 - tail_count] + 1},
            frequencies,
            fit};
}

struct LayerOrder {
    Matrix<Index> best_layers;  ///< Regions x subjects.
    stats::TTest slope;         ///< Layers per step in region order, averaged over subjects. p is for slope > 0.
};

namespace detail {

/// `scores` has a row for each region and subject, subjects changing fastest, and a column for each layer.
inline Matrix<Index> find_best_layers(const Matrix<double>& scores, Index subject_count) {
    Matrix<Index> best_layers(scores.rows() / subject_count, subject_count);
    for (Index row = 0; row < scores.rows(); ++row) best_layers.data()[row] = argmax(get_row_span(scores, row));
    return best_layers;
}

/// For each subject, the least-squares slope of `best_layers` on the region's index.
inline Eigen::RowVectorXd compute_slopes(const Matrix<Index>& best_layers) {
    const Index region_count = best_layers.rows();
    Eigen::RowVectorXd slopes = Eigen::RowVectorXd::Zero(best_layers.cols());
    for (Index region = 0; region < region_count; ++region)
        slopes += ((2 * region + 1 - region_count) * best_layers.row(region)).cast<double>();
    return slopes * (6 / static_cast<double>(region_count * (region_count * region_count - 1)));
}

/// For each subject, the covariance of region index and layer index with `scores` as weights, times the square of their
/// sum. Noise only scales a region's expected scores, and this is 0 for regions whose scores are proportional.
inline Eigen::RowVectorXd compute_depth_covariances(const Matrix<double>& scores, Index subject_count) {
    Eigen::RowVectorXd covariances(subject_count);
    for (Index subject = 0; subject < subject_count; ++subject) {
        Eigen::Matrix2d moments = Eigen::Matrix2d::Zero();
        for (Index region = 0; region < scores.rows() / subject_count; ++region) {
            for (Index layer = 0; layer < scores.cols(); ++layer) {
                const double score = scores(region * subject_count + subject, layer);
                if (std::isnan(score)) continue;
                moments += score * Eigen::Vector2d(1, static_cast<double>(region)) *
                           Eigen::RowVector2d(1, static_cast<double>(layer));
            }
        }
        covariances[subject] = moments(0, 0) * moments(1, 1) - moments(0, 1) * moments(1, 0);
    }
    return covariances;
}

/// An intersection-union test: a slope of 0 is rejected only if `covariance` differs from 0 in the same direction.
inline stats::TTest combine_intersection_union(stats::TTest slope, const stats::TTest& covariance) {
    // A positive slope with zero variance has an undefined p, so the covariance test alone determines the result.
    const bool is_constant_rise = slope.standard_error == 0 && slope.estimate > 0;
    if (is_constant_rise || std::isnan(covariance.p) || covariance.p > slope.p) slope.p = covariance.p;
    if (!(covariance.interval.low > 0)) slope.interval.low = std::min(slope.interval.low, 0.0);
    if (!(covariance.interval.high < 0)) slope.interval.high = std::max(slope.interval.high, 0.0);
    return slope;
}

}  // namespace detail

/// Tests whether later regions match deeper layers. `regions` are in order, and each lists the same subjects in the
/// same order. Each subject's best layer is regressed on the region's index, and is reselected in each bootstrap round.
/// Noise alone biases the best layer toward the middle, so p and the interval also require the scores of all layers to
/// shift with the region, which noise does not cause.
inline LayerOrder layer_order(const std::vector<Rdm>& layers, const std::vector<std::vector<Rdm>>& regions,
                              const AnyComparator& comparator = Spearman{},
                              const ResamplingOptions& options = {.rounds = 1000}, Resample factors = Resample::both) {
    if (layers.size() < 2 || regions.size() < 2)
        fail("a layer order requires at least 2 layers and 2 regions; got {} layers and {} regions", layers.size(),
             regions.size());
    const Index subject_count = std::ssize(regions[0]);
    std::vector<Rdm> region_rdms;
    for (const std::vector<Rdm>& region : regions) {
        if (std::ssize(region) != subject_count)
            fail("all regions must have the same number of subjects; got {} and {}", subject_count, region.size());
        detail::require_variation(region);
        region_rdms.insert(region_rdms.end(), region.begin(), region.end());
    }
    const detail::Resampler resampler(layers, region_rdms, comparator);
    std::optional<detail::Resampler> corrected_resampler;
    if (comparator.make_operands && !is_zero_by_chance(comparator))
        corrected_resampler.emplace(layers, region_rdms, detail::subtract_chance(comparator));
    const auto make_statistic = [&](stats::Counts stimulus_weights) -> stats::WeightedStatistic {
        Matrix<double> scores = resampler(stimulus_weights, false).table.transpose();
        Matrix<double> subject_statistics(2, subject_count);
        subject_statistics.row(0) = detail::compute_slopes(detail::find_best_layers(scores, subject_count));
        if (corrected_resampler) scores = (*corrected_resampler)(stimulus_weights, false).table.transpose();
        subject_statistics.row(1) = detail::compute_depth_covariances(scores, subject_count);
        return [subject_statistics](stats::Counts subject_weights) {
            return detail::compute_mean_scores(subject_statistics, subject_weights);
        };
    };
    const Index stimulus_count = resampler.rdms.condition_count;
    const stats::TwoFactorBootstrap bootstrap(subject_count, stimulus_count, make_statistic, options, factors);
    return {detail::find_best_layers(resampler(stats::make_unit_counts(stimulus_count), false).table.transpose(),
                                     subject_count),
            detail::combine_intersection_union(bootstrap.test(0, 0, stats::Tail::greater),
                                               bootstrap.test(1, 0, stats::Tail::greater))};
}

}  // namespace dorsal::rsa
