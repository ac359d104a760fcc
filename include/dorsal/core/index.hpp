#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace dorsal {

/// The type of every count, extent and offset. The same type as Eigen::Index.
using Index = std::ptrdiff_t;

constexpr Index ceil_div(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr Index round_up(Index value, Index multiple) {
    return ceil_div(value, multiple) * multiple;
}

/// The half-open interval [begin, end).
struct Range {
    Index begin = 0;
    Index end = 0;

    constexpr Index size() const { return end - begin; }
    constexpr bool empty() const { return end <= begin; }
    constexpr bool contains(Index index) const { return begin <= index && index < end; }
    constexpr Range within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
    constexpr bool operator==(const Range&) const = default;
};

/// Partitions [0, count) into `part_count` ranges of nearly equal size, and returns range `part_index`.
constexpr Range partition_range(Index count, Index part_count, Index part_index) {
    return {count * part_index / part_count, count * (part_index + 1) / part_count};
}

/// Returns 0, 1, ..., count - 1.
inline std::vector<Index> make_indices(Index count) {
    std::vector<Index> indices(count);
    std::ranges::iota(indices, Index{0});
    return indices;
}

}  // namespace dorsal
