#pragma once

#include <cmath>

#include "dorsal/plan/operations.hpp"

namespace dorsal::plan {

/// Keys' cubic convolution kernel with a = -1/2.
inline double evaluate_cubic_kernel(double distance) {
    const double x = std::abs(distance);
    if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// Antialiased bicubic downsampling by an integer `factor`. Weights are renormalised at the edges, as in PyTorch and
/// Pillow.
inline Resampling make_bicubic_downsampling(Index extent, Index factor) {
    Resampling resampling{.tap_count = factor == 1 ? 1 : std::min(4 * factor, extent)};
    for (Index output_index = 0; output_index < extent / factor; ++output_index) {
        const Index first_input = std::clamp<Index>(output_index * factor + (factor - resampling.tap_count) / 2, 0,
                                                    extent - resampling.tap_count);
        const auto compute_weight = [&](Index tap) {
            return evaluate_cubic_kernel((static_cast<double>(first_input + tap) + 0.5) / static_cast<double>(factor) -
                                         (static_cast<double>(output_index) + 0.5));
        };
        double weight_sum = 0;
        for (Index tap = 0; tap < resampling.tap_count; ++tap) weight_sum += compute_weight(tap);
        for (Index tap = 0; tap < resampling.tap_count; ++tap)
            resampling.weights.push_back(compute_weight(tap) / weight_sum);
        resampling.first_indices.push_back(first_input);
    }
    return resampling;
}

}  // namespace dorsal::plan
