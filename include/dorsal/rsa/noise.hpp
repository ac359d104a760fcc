#pragma once

#include <optional>
#include <string_view>

#include "dorsal/core/patterns.hpp"
#include "dorsal/cpu/whitener.hpp"
#include "dorsal/rsa/trial_labels.hpp"
#include "dorsal/stats/shrinkage.hpp"

namespace dorsal::rsa {

enum class NoiseModel {
    diagonal,            ///< Each channel's variance alone. It needs no channels x channels memory.
    full,                ///< Requires trials - conditions >= channels.
    shrunk_to_diagonal,  ///< Schafer and Strimmer's estimator.
    shrunk_to_identity,  ///< Ledoit and Wolf's.
};

/// How a `Noise` was estimated, and from which trials.
struct NoiseSource {
    NoiseModel model;
    std::size_t trials_hash;
};

/// The covariance of the noise over channels.
struct Noise {
    Vector<double> variances;
    Matrix<double> covariance{};          ///< Empty if it is diagonal.
    double shrinkage = 0;                 ///< From 0 to 1.
    std::optional<NoiseSource> source{};  ///< Set by `estimate_noise`.
};

namespace detail {

/// The hash is independent of the row order.
inline std::size_t hash_trials(const Matrix<double>& trials) {
    std::size_t hash = 0;
    for (Index trial = 0; trial < trials.rows(); ++trial) {
        const std::span<const double> values = get_row_span(trials, trial);
        hash += std::hash<std::string_view>{}({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    }
    return hash;
}

inline Vector<double> sum_column_squares(const Matrix<double>& values) {
    Vector<double> sums = Vector<double>::Zero(values.cols());
    for (Index row = 0; row < values.rows(); ++row) sums += values.row(row).transpose().cwiseAbs2();
    return sums;
}

/// Returns the degrees of freedom of the residuals about each condition's mean. Throws if there are none.
inline double count_residual_df(const Labels& conditions) {
    const Index condition_count = conditions.count_present_categories();
    if (conditions.size() == condition_count)
        fail("estimating the noise requires a repeated condition; got {} trials of {} conditions", conditions.size(),
             condition_count);
    return static_cast<double>(conditions.size() - condition_count);
}

inline void require_noise_in_each_channel(const Vector<double>& variances) {
    for (Index channel = 0; channel < variances.size(); ++channel) {
        if (variances[channel] == 0)
            fail<UndefinedStatisticError>(
                "channel {} does not vary between repeats, so its noise variance is 0; exclude it", channel + 1);
    }
}

/// Returns the shrinkage intensity toward the diagonal. The channels of `residuals` have a variance of 1 or 0, and
/// `scatter_squared_norm` is the squared Frobenius norm of R'R or, equivalently, of R R'.
inline double estimate_shrinkage_to_diagonal(const Matrix<double>& residuals, double scatter_squared_norm, double df) {
    if (residuals.cols() == 1) return 1;
    const double squared_product_sum = scatter_squared_norm - sum_column_squares(residuals).squaredNorm();
    const double fourth_moment_sum =
        residuals.rowwise().squaredNorm().squaredNorm() - residuals.array().square().square().sum();
    return stats::compute_diagonal_shrinkage(squared_product_sum, fourth_moment_sum,
                                             static_cast<double>(residuals.rows()), df);
}

}  // namespace detail

/// Estimates the noise from the residuals about each condition's mean, with trials - conditions degrees of freedom.
template <MatrixLike M>
Noise estimate_noise(const M& trials, const Labels& conditions, NoiseModel model = NoiseModel::shrunk_to_diagonal,
                     const MatrixBackend& backend = Cpu{}) {
    constexpr Index max_channel_count = 20'000;
    Matrix<double> x = detail::to_validated_trials(trials, conditions);
    const NoiseSource source{model, detail::hash_trials(x)};
    const Matrix<double> residuals = subtract_category_means(std::move(x), conditions);
    const double df = detail::count_residual_df(conditions);
    Noise noise{.variances = detail::sum_column_squares(residuals) / df, .source = source};
    if (model != NoiseModel::shrunk_to_identity) detail::require_noise_in_each_channel(noise.variances);
    if (model == NoiseModel::diagonal) return noise;
    if (residuals.cols() > max_channel_count)
        fail<UndefinedStatisticError>(
            "a noise covariance may have at most {} channels; got {}; use the diagonal model, or pass a shrunk "
            "NoiseModel to mahalanobis or crossnobis",
            max_channel_count, residuals.cols());

    const Matrix<double> channels_by_trials = residuals.transpose();
    const Matrix<double> scatter = backend.compute_row_products(channels_by_trials, channels_by_trials);
    if (model == NoiseModel::shrunk_to_diagonal) {
        const Vector<double> scales = noise.variances.cwiseSqrt().cwiseInverse();
        noise.shrinkage = detail::estimate_shrinkage_to_diagonal(
            residuals * scales.asDiagonal(), (scales.asDiagonal() * scatter * scales.asDiagonal()).squaredNorm(), df);
    } else if (model == NoiseModel::shrunk_to_identity) {
        noise.shrinkage = stats::compute_identity_shrinkage(residuals, scatter);
        noise.variances = (1 - noise.shrinkage) * noise.variances.array() + noise.shrinkage * noise.variances.mean();
    }
    noise.covariance = scatter * ((1 - noise.shrinkage) / df);
    noise.covariance.diagonal() = noise.variances;
    return noise;
}

/// Returns `patterns` with whitened noise, so that Euclidean distances between rows are Mahalanobis distances.
template <MatrixLike M>
Matrix<double> whiten(const M& patterns, const Noise& noise) {
    Matrix<double> x = detail::to_validated_patterns(patterns);
    const Index channel_count = noise.variances.size();
    if (x.cols() != channel_count || (noise.covariance.size() != 0 && (noise.covariance.rows() != channel_count ||
                                                                       noise.covariance.cols() != channel_count))) {
        fail("the patterns have {} channels, but the noise has {} variances and a {} x {} covariance", x.cols(),
             channel_count, noise.covariance.rows(), noise.covariance.cols());
    }
    for (Index channel = 0; channel < channel_count; ++channel) {
        if (!(noise.variances[channel] > 0))
            fail<UndefinedStatisticError>("the noise variance of channel {} must be positive; got {:g}", channel + 1,
                                          noise.variances[channel]);
    }
    if (noise.covariance.size() == 0) return x * noise.variances.cwiseSqrt().cwiseInverse().asDiagonal();
    const Index padded_size = round_up(channel_count, 8);
    cpu::Panel<double> covariance;
    covariance.resize(padded_size, padded_size);
    for (Index row = 0; row < channel_count; ++row)
        std::copy_n(&noise.covariance(row, 0), channel_count, covariance[row]);
    for (Index row = channel_count; row < padded_size; ++row) covariance[row][row] = 1;
    const cpu::PanelAlgebra algebra(get_supported_instruction_sets().back());
    cpu::Whitener whitener(algebra);
    if (!whitener.factorize(covariance, padded_size))
        fail<UndefinedStatisticError>("the {0} x {0} noise covariance is singular; use a shrunk or diagonal model",
                                      channel_count);
    cpu::Panel<double> channels_by_trials;
    channels_by_trials.resize(padded_size, round_up(x.rows(), cpu::Whitener::strip_width));
    algebra.transpose({x.data(), channel_count}, channels_by_trials.get_mutable_view(), x.rows(), channel_count);
    whitener(channels_by_trials, channels_by_trials.get_step());
    algebra.transpose(channels_by_trials.get_view(), {x.data(), channel_count}, channel_count, x.rows());
    return x;
}

/// The squared Mahalanobis distance per channel, as in rsatoolbox.
template <MatrixLike M>
Rdm mahalanobis(const M& patterns, const Noise& noise, const RdmOptions& options = {}) {
    return rdm(whiten(patterns, noise), SquaredEuclideanPerChannel{}, options);
}

}  // namespace dorsal::rsa
