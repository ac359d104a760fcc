#pragma once

#include <string>

#include "dorsal/stats/resampling.hpp"

namespace dorsal::stats {

/// The rejection rates of a test at a nominal level of 5%, in simulated studies without an effect and with one.
struct ErrorRates {
    std::string test;
    double false_positive_rate;
    double power;
};

/// Simulates a study, with or without an effect, and returns a p-value for each test.
using SimulatedTests = std::function<std::vector<double>(Random&, bool with_effect)>;

/// Each round simulates one study without an effect and one with an effect.
inline std::vector<ErrorRates> estimate_error_rates(const std::vector<std::string>& test_names,
                                                    const SimulatedTests& simulate, const ResamplingOptions& options) {
    const std::vector<ResamplingDistribution> rejections =
        collect_rounds(options, "Simulating: " + test_names.at(0), [&](Index, Random& random) {
            std::vector<double> outcomes;
            for (const bool with_effect : {false, true}) {
                for (const double p : simulate(random, with_effect)) outcomes.push_back(p <= 0.05 ? 1 : 0);
            }
            return outcomes;
        });
    if (rejections.size() != 2 * test_names.size())
        fail("simulate must return one p-value for each of {} tests; got {} p-values in 2 calls", test_names.size(),
             rejections.size());
    std::vector<ErrorRates> rates;
    rates.reserve(test_names.size());
    for (std::size_t test = 0; test < test_names.size(); ++test)
        rates.push_back({test_names[test], rejections[test].mean(), rejections[test_names.size() + test].mean()});
    return rates;
}

}  // namespace dorsal::stats
