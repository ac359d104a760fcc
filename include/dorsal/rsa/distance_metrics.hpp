#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/stats/ranks.hpp"

// Distances between two patterns.

namespace dorsal::rsa {

using Pattern = std::span<const double>;

/// Any callable that returns the dissimilarity of two patterns.
template <class D>
concept Distance = std::is_invocable_r_v<double, const D&, Pattern, Pattern>;

/// A distance that is a function of the dot product of prepared patterns, so that one matrix product gives all pairs.
/// `prepare_pattern` works in place, and throws UndefinedStatisticError if the distance is undefined for the pattern.
template <class D>
concept ProductDistance = Distance<D> && requires(const D distance, std::span<double> pattern, double product) {
    distance.prepare_pattern(pattern);
    { distance.convert_dot_product(product) } -> std::same_as<double>;
};

/// A distance that is a function of the squared Euclidean distance, so that one matrix product gives all pairs.
template <class D>
concept EuclideanDistance = Distance<D> && requires(const D distance, double squared, Index channel_count) {
    { distance.convert_squared_distance(squared, channel_count) } -> std::same_as<double>;
};

enum class AngularVariant { cosine, pearson, spearman };

/// 1 minus the cosine of two patterns, after centring them, or after ranking and centring them.
template <AngularVariant Kind>
struct AngularDistance {
    void prepare_pattern(std::span<double> pattern) const {
        Eigen::Map<Eigen::ArrayXd> values(pattern.data(), std::ssize(pattern));
        if constexpr (Kind == AngularVariant::cosine) {
            if ((values == 0).all())
                fail<UndefinedStatisticError>("the pattern is all zeros, so its cosine distances are undefined");
        } else {
            if (std::ranges::adjacent_find(pattern, std::not_equal_to()) == pattern.end()) {
                fail<UndefinedStatisticError>("the pattern is constant, so its correlations are undefined");
            }
            if constexpr (Kind == AngularVariant::spearman)
                std::copy_n(compute_ranks(pattern).begin(), pattern.size(), pattern.begin());
            values -= values.mean();
        }
        double squared_norm = values.square().sum();
        if (!(squared_norm > 1e-200 && squared_norm < 1e200)) {  // The squares may have overflowed or underflowed.
            values /= values.abs().maxCoeff();
            squared_norm = values.square().sum();
        }
        values *= 1 / std::sqrt(squared_norm);
    }

    double convert_dot_product(double product) const { return std::clamp(1 - product, 0.0, 2.0); }

    double operator()(Pattern x, Pattern y) const {
        std::vector<double> a(x.begin(), x.end());
        std::vector<double> b(y.begin(), y.end());
        prepare_pattern(a);
        prepare_pattern(b);
        return convert_dot_product(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
    }
};

using CosineDistance = AngularDistance<AngularVariant::cosine>;
using CorrelationDistance = AngularDistance<AngularVariant::pearson>;
using SpearmanDistance = AngularDistance<AngularVariant::spearman>;

enum class L2Variant { plain, squared, squared_per_channel };

template <L2Variant Kind>
struct L2Distance {
    double convert_squared_distance(double squared, Index channel_count) const {
        return Kind == L2Variant::plain     ? std::sqrt(squared)
               : Kind == L2Variant::squared ? squared
                                            : squared / static_cast<double>(channel_count);
    }

    double operator()(Pattern x, Pattern y) const {
        double squared = 0;
        for (std::size_t i = 0; i < x.size(); ++i) squared += (x[i] - y[i]) * (x[i] - y[i]);
        return convert_squared_distance(squared, std::ssize(x));
    }
};

// From (0, 0) to (3, 4), these give 5, 25 and 12.5. rsatoolbox's "euclidean" is the last.
using Euclidean = L2Distance<L2Variant::plain>;
using SquaredEuclidean = L2Distance<L2Variant::squared>;
using SquaredEuclideanPerChannel = L2Distance<L2Variant::squared_per_channel>;

/// The symmetrised Kullback-Leibler divergence of Poisson rates, per channel: the mean of (a - b) (log a - log b).
/// Rates are shrunk toward a prior, as in rsatoolbox, so that a count of zero is allowed.
struct Poisson {
    double prior_rate = 1;
    double prior_weight = 0.1;

    double rate(double count) const {
        const double estimate = (count + prior_rate * prior_weight) / (1 + prior_weight);
        if (count < 0 || !(estimate > 0))
            fail<UndefinedStatisticError>(
                "the Poisson distance requires counts or rates >= 0 and a positive prior; got value={:g}, "
                "prior_rate={:g}, prior_weight={:g}",
                count, prior_rate, prior_weight);
        return estimate;
    }

    double operator()(Pattern x, Pattern y) const {
        double sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) sum += (rate(x[i]) - rate(y[i])) * std::log(rate(x[i]) / rate(y[i]));
        return sum / static_cast<double>(x.size());
    }
};

/// For patterns that consist of `steps` equal time blocks: the minimum distance over all shifts by an integer number of
/// steps that leave at least half of the blocks overlapping.
template <Distance D>
struct LeastOverShifts {
    D distance;
    Index steps;

    double operator()(Pattern x, Pattern y) const {
        if (steps < 1) fail("the number of time steps must be >= 1; got {}", steps);
        if (std::ssize(x) % steps != 0)
            fail<UndefinedStatisticError>("a pattern of {} values cannot be divided into {} equal steps", x.size(),
                                          steps);
        double min_distance = distance(x, y);
        for (Index shift = 1; shift <= steps / 2; ++shift) {
            const std::size_t overlap = x.size() / steps * (steps - shift);
            min_distance = std::min({min_distance, distance(x.first(overlap), y.last(overlap)),
                                     distance(x.last(overlap), y.first(overlap))});
        }
        return min_distance;
    }
};

}  // namespace dorsal::rsa
