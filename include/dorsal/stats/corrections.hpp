#pragma once

#include <cmath>
#include <span>

#include "dorsal/core/error.hpp"
#include "dorsal/core/index.hpp"

namespace dorsal::stats {

enum class Correction {
    bonferroni,
    holm,                ///< Controls the family-wise error rate like Bonferroni's, and is never less powerful.
    benjamini_hochberg,  ///< Controls the false discovery rate.
};

/// Returns the adjusted p-values in input order. NaN marks an undefined test: it is preserved and not counted.
inline std::vector<double> adjust(std::span<const double> p_values, Correction correction = Correction::holm) {
    std::vector<Index> order = make_indices(std::ssize(p_values));
    std::erase_if(order, [&](Index test) { return std::isnan(p_values[test]); });
    for (const Index test : order) {
        if (p_values[test] < 0 || p_values[test] > 1)
            fail("p-value {} must be in [0, 1]; got {:g}", test + 1, p_values[test]);
    }
    std::ranges::sort(order, [&](Index a, Index b) { return p_values[a] < p_values[b]; });
    const auto test_count = static_cast<double>(order.size());
    std::vector<double> adjusted(p_values.begin(), p_values.end());
    if (correction == Correction::benjamini_hochberg) {
        double running_min = 1;
        for (Index rank = std::ssize(order); rank > 0; --rank) {
            double& p = adjusted[order[rank - 1]];
            running_min = std::min(running_min, p * test_count / static_cast<double>(rank));
            p = running_min;
        }
        return adjusted;
    }
    double running_max = 0;
    double multiplier = test_count;
    for (const Index test : order) {
        running_max = std::clamp(adjusted[test] * multiplier, running_max, 1.0);
        adjusted[test] = running_max;
        if (correction == Correction::holm) --multiplier;
    }
    return adjusted;
}

}  // namespace dorsal::stats
