#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "dorsal/core/index.hpp"

namespace dorsal {

struct Seed {
    std::uint64_t value = 0;
};

/// A SplitMix64 generator. Unlike the standard distributions, its output is the same with every standard library.
/// Use a separate `stream` for each iteration or item, so that results do not depend on the thread count.
class Random {
public:
    constexpr explicit Random(Seed seed, Index stream = 0)
        : state_(mix(mix(seed.value + increment) + static_cast<std::uint64_t>(stream))) {}

    constexpr std::uint64_t generate_bits() {
        state_ += increment;
        return mix(state_);
    }

    /// Returns a uniform sample from [0, 1).
    constexpr double uniform() { return static_cast<double>(generate_bits() >> 11U) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }

    /// Returns a uniform integer in [0, count).
    Index generate_index(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    template <class Items>
    void shuffle(Items& items) {
        for (Index last = std::ssize(items) - 1; last > 0; --last)
            std::swap(items[last], items[generate_index(last + 1)]);
    }

    std::vector<Index> permutation(Index count) {
        std::vector<Index> order = make_indices(count);
        shuffle(order);
        return order;
    }

private:
    static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

    static constexpr std::uint64_t mix(std::uint64_t value) {
        value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
        value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
        return value ^ (value >> 31U);
    }

    std::uint64_t state_;
};

}  // namespace dorsal
