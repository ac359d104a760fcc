#pragma once

#include "dorsal/report/profiles.hpp"
#include "dorsal/stats.hpp"

// A common representation for the results of all statistical tests.

namespace dorsal::papers {

/// A positive estimate is in the direction that the paper reports.
struct TestResult {
    TestResult() = default;
    TestResult(std::string name, double effect, double p_value, Interval confidence_interval = {})
        : test_name(std::move(name)), estimate(effect), p(p_value), interval(confidence_interval) {}
    TestResult(const std::string& name, const stats::TTest& t)
        : TestResult(format_text("{}, t({:.4g}) = {}", name, t.df, report::decimals(t.t, 2)), t.estimate, t.p,
                     t.interval) {}

    /// The estimate is partial eta squared.
    TestResult(const std::string& name, const stats::Effect& effect, stats::FTest stats::Effect::* f_test)
        : TestResult(format_text("{}, F({:.4g}, {:.4g}) = {}", name, (effect.*f_test).df1, (effect.*f_test).df2,
                                 report::decimals((effect.*f_test).f, 2)),
                     effect.partial_eta_squared, (effect.*f_test).p) {}

    /// A z-test of `effect`, whose standard error is the standard deviation of its bootstrap `distribution`.
    TestResult(const std::string& name, double effect, const ResamplingDistribution& distribution)
        : TestResult(name, effect, std::erfc(std::abs(effect) / std::sqrt(2 * distribution.compute_variance())),
                     distribution.percentile_interval()) {}

    bool is_significant() const { return p < 0.05; }

    /// A one-sided p below 0.05 alone would allow a 95% interval that includes 0.
    bool is_positive() const { return is_significant() && estimate > 0 && !(interval.low <= 0); }

    std::string format_summary() const {
        if (test_name.empty()) return "";
        return format_text("{}: {}{}{}", test_name, report::decimals(estimate, 3),
                           std::isnan(interval.low) ? "" : " (" + report::span(interval) + ")",
                           std::isnan(p) ? "" : ", p = " + report::format_p_value(p));
    }

    std::string test_name;
    double estimate = not_a_number;
    double p = not_a_number;
    Interval interval;
};

using TestResults = std::vector<TestResult>;

inline TestResults adjust_p_values(TestResults tests, stats::Correction correction) {
    std::vector<double> p;
    for (const TestResult& test : tests) p.push_back(test.p);
    p = stats::adjust(p, correction);
    for (std::size_t index = 0; index < tests.size(); ++index) tests[index].p = p[index];
    return tests;
}

/// Returns the test that decides a claim that all effects are positive: that with the largest p, where a non-positive
/// estimate ranks above any p.
inline TestResult select_largest_p(const TestResults& tests) {
    const auto make_sort_key = [](const TestResult& test) {
        return std::pair(test.estimate > 0 ? std::fmin(test.p, 1) : 2, -test.estimate);
    };
    return *std::ranges::max_element(tests,
                                     [&](const auto& a, const auto& b) { return make_sort_key(a) < make_sort_key(b); });
}

/// Returns the test that decides a claim that there is no effect: that with the smallest p.
inline TestResult select_smallest_p(const TestResults& tests) {
    const auto make_sort_key = [](const TestResult& test) {
        return std::pair(std::fmin(test.p, 1), -std::abs(test.estimate));
    };
    return *std::ranges::min_element(tests,
                                     [&](const auto& a, const auto& b) { return make_sort_key(a) < make_sort_key(b); });
}

using Values = std::vector<double>;

inline Values copy_column(const Matrix<double>& table, Index column) {
    return {table.col(column).begin(), table.col(column).end()};
}

template <class Expression>
Values to_vector(const Expression& expression) {
    Values values(expression.size());
    Eigen::Map<Matrix<double>>(values.data(), expression.rows(), expression.cols()) = expression;
    return values;
}

/// Returns the mean of each column of `table`, plus and minus its standard error.
inline report::Profile make_mean_profile(const std::string& name, const Matrix<double>& table) {
    report::Profile profile{name};
    for (Index column = 0; column < table.cols(); ++column) {
        const ResamplingDistribution values{copy_column(table, column)};
        const double standard_error = std::sqrt(values.compute_variance() / static_cast<double>(table.rows()));
        profile.values.push_back(values.mean());
        profile.intervals.push_back({values.mean() - standard_error, values.mean() + standard_error});
    }
    return profile;
}

}  // namespace dorsal::papers
