#pragma once

#include <boost/math/distributions/students_t.hpp>
#include <span>

#include "dorsal/stats/resampling.hpp"

namespace dorsal::stats {

/// The direction of the effect under the alternative hypothesis.
enum class Tail { two_sided, greater, less };

struct TTest {
    double estimate;  ///< The mean, the difference of means, or the slope.
    double standard_error;
    double df;
    double t;  ///< NaN, like p, if the data have zero variance.
    double p;
    Interval interval;  ///< 95% and two-sided, around the estimate.
};

namespace detail {

inline void validate_sample(std::span<const double> values, std::size_t min_count) {
    if (values.size() < min_count) fail("the test requires at least {} values; got {}", min_count, values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i]))
            fail<UndefinedStatisticError>("value {} of the sample must be finite; got {}", i + 1,
                                          std::isnan(values[i]) ? "NaN" : "an infinite value");
    }
}

inline std::vector<double> compute_differences(std::span<const double> a, std::span<const double> b) {
    if (a.size() != b.size()) fail("paired samples must have equal lengths; got {} and {}", a.size(), b.size());
    std::vector<double> values(a.size());
    std::ranges::transform(a, b, values.begin(), std::minus());
    return values;
}

struct Moments {
    double count;
    double mean;
    double variance;

    /// Subtracting values[0] gives constant data a variance of exactly 0.
    static Moments from_sample(std::span<const double> values) {
        validate_sample(values, 2);
        const auto count = static_cast<double>(values.size());
        double mean_offset = 0;
        for (const double value : values) mean_offset += (value - values[0]) / count;
        double sum_of_squares = 0;
        for (const double value : values) sum_of_squares += std::pow(value - values[0] - mean_offset, 2);
        return {count, values[0] + mean_offset, sum_of_squares / (count - 1)};
    }
};

/// Returns the p-value for `tail` from P(T >= t) in `upper_tail` and P(T <= t) in `lower_tail`. It is never 0.
inline double compute_p_value(double upper_tail, double lower_tail, Tail tail) {
    const double p = tail == Tail::greater ? upper_tail
                     : tail == Tail::less  ? lower_tail
                                           : 2 * std::min(upper_tail, lower_tail);
    return std::clamp(p, std::numeric_limits<double>::min(), 1.0);
}

inline double compute_t_p_value(double t, double df, Tail tail) {
    if (std::isnan(t)) return t;
    const double tail_mass = std::isinf(t) ? 0 : cdf(boost::math::students_t{df}, -std::abs(t));
    return compute_p_value(t > 0 ? tail_mass : 1 - tail_mass, t > 0 ? 1 - tail_mass : tail_mass, tail);
}

inline TTest make_t_test(double estimate, double null_value, double standard_error, double df, Tail tail) {
    if (std::isnan(estimate + standard_error)) return {estimate, not_a_number, df, not_a_number, not_a_number, {}};
    if (standard_error == 0) return {estimate, 0, df, not_a_number, not_a_number, {estimate, estimate}};
    const double t = (estimate - null_value) / standard_error;
    const double half_width = standard_error * quantile(boost::math::students_t{df}, 0.975);
    return {estimate,
            standard_error,
            df,
            t,
            compute_t_p_value(t, df, tail),
            {estimate - half_width, estimate + half_width}};
}

}  // namespace detail

inline TTest one_sample_t(std::span<const double> values, double null_value = 0, Tail tail = Tail::two_sided) {
    const auto [count, mean, variance] = detail::Moments::from_sample(values);
    return detail::make_t_test(mean, null_value, std::sqrt(variance / count), count - 1, tail);
}

/// Tests the differences a - b.
inline TTest paired_t(std::span<const double> a, std::span<const double> b, Tail tail = Tail::two_sided) {
    return one_sample_t(detail::compute_differences(a, b), 0, tail);
}

/// For a score from each fold of a cross-validation. Folds share training data, so an uncorrected t-test overstates
/// significance; this is Nadeau and Bengio's correction, with a variance of (1/k + 1/(k - 1)) s^2 for k folds.
inline TTest corrected_resampled_t(std::span<const double> fold_scores, double null_value = 0,
                                   Tail tail = Tail::two_sided) {
    const auto [count, mean, variance] = detail::Moments::from_sample(fold_scores);
    return detail::make_t_test(mean, null_value, std::sqrt(variance * (1 / count + 1 / (count - 1))), count - 1, tail);
}

enum class Variances { unequal, equal };

/// Tests mean(a) - mean(b). The default is Welch's test, since Student's is valid only for equal variances.
inline TTest independent_t(std::span<const double> a, std::span<const double> b, Tail tail = Tail::two_sided,
                           Variances variances = Variances::unequal) {
    const auto x = detail::Moments::from_sample(a);
    const auto y = detail::Moments::from_sample(b);
    if (variances == Variances::equal) {
        const double df = x.count + y.count - 2;
        const double pooled = ((x.count - 1) * x.variance + (y.count - 1) * y.variance) / df;
        return detail::make_t_test(x.mean - y.mean, 0, std::sqrt(pooled / x.count + pooled / y.count), df, tail);
    }
    const double u = x.variance / x.count;
    const double v = y.variance / y.count;
    return detail::make_t_test(x.mean - y.mean, 0, std::sqrt(u + v),
                               (u + v) * (u + v) / (u * u / (x.count - 1) + v * v / (y.count - 1)), tail);
}

/// The least-squares slope of y on x, for independent observations. With repeated measures, take each subject's
/// `estimate` and pass those to one_sample_t.
inline TTest linear_trend(std::span<const double> x, std::span<const double> y, Tail tail = Tail::two_sided) {
    if (x.size() != y.size()) fail("x and y of a trend must have equal lengths; got {} and {}", x.size(), y.size());
    detail::validate_sample(x, 3);
    const auto x_moments = detail::Moments::from_sample(x);
    const double y_mean = detail::Moments::from_sample(y).mean;
    const double x_sum_of_squares = x_moments.variance * (x_moments.count - 1);
    if (x_sum_of_squares == 0)
        fail<UndefinedStatisticError>("a trend requires at least 2 distinct x values; all are {:g}", x[0]);
    double slope = 0;
    for (std::size_t i = 0; i < x.size(); ++i) slope += (x[i] - x_moments.mean) * (y[i] - y_mean) / x_sum_of_squares;
    double residual_sum_of_squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
        residual_sum_of_squares += std::pow(y[i] - y_mean - slope * (x[i] - x_moments.mean), 2);
    return detail::make_t_test(slope, 0, std::sqrt(residual_sum_of_squares / (x_moments.count - 2) / x_sum_of_squares),
                               x_moments.count - 2, tail);
}

}  // namespace dorsal::stats
