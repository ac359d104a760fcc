#pragma once

#include <array>
#include <limits>

#include "dorsal/plan/fourier.hpp"
#include "dorsal/plan/operations.hpp"

// Any filter is the sum of four parts, even or odd across rows and across columns, and each part needs a quarter of
// the taps. Filters that mirror each other have the same parts up to sign: 24 moving Gabors have 24 parts, not 96.

namespace dorsal::plan {

template <class T>
struct PartTerm {
    Index part_index = 0;
    T sign = 0;  ///< 0 where the filter has no such part.
};

template <class T>
struct ParityParts {
    /// By parity (2 * odd across rows + odd across columns), the distinct parts: time x row pairs x column pairs.
    std::array<std::vector<std::vector<T>>, 4> parts;

    /// The part index and sign for each filter and parity.
    std::vector<std::array<PartTerm<T>, 4>> terms;
};

/// Returns the number of cell pairs in an even or odd part. An odd part is zero at the centre cell.
constexpr Index get_parity_length(Index side, Index is_odd) {
    return is_odd != 0 ? side / 2 : get_folded_length(side);
}

/// Returns the weights for a patch folded as (upper cell) + (lower cell), or as their difference on an odd axis.
template <class T>
std::vector<T> compute_parity_part(const T* filter, Window window, Index parity) {
    const Index side = window.space;
    const T row_sign = parity / 2 != 0 ? -1 : 1;
    const T column_sign = parity % 2 != 0 ? -1 : 1;
    const auto get_fold_weight = [&](Index pair) { return T(2 * pair + 1 == side ? 0.25 : 0.5); };
    std::vector<T> part;
    for (Index frame = 0; frame < window.time; ++frame) {
        for (Index y = 0; y < get_parity_length(side, parity / 2); ++y) {
            const T* lower_row = filter + (frame * side + y) * side;
            const T* upper_row = filter + (frame * side + side - 1 - y) * side;
            for (Index x = 0; x < get_parity_length(side, parity % 2); ++x) {
                const auto fold_row = [&](const T* row) { return row[side - 1 - x] + column_sign * row[x]; };
                part.push_back((fold_row(upper_row) + row_sign * fold_row(lower_row)) * get_fold_weight(y) *
                               get_fold_weight(x));
            }
        }
    }
    return part;
}

/// Splits `filter_count` single-channel filters into parity parts. Parts that are equal up to rounding error are
/// shared.
template <class T>
ParityParts<T> split_by_parity(const T* filters, Index filter_count, Window window) {
    ParityParts<T> split{.parts = {}, .terms = std::vector<std::array<PartTerm<T>, 4>>(filter_count)};
    for (Index filter_index = 0; filter_index < filter_count; ++filter_index) {
        const T* filter = filters + filter_index * window.count_cells();
        T tolerance = 0;
        for (Index tap = 0; tap < window.count_cells(); ++tap) {
            tolerance = std::max(tolerance, std::abs(filter[tap]) * std::numeric_limits<T>::epsilon());
        }
        for (Index parity = 0; parity < 4; ++parity) {
            const std::vector<T> part = compute_parity_part(filter, window, parity);
            const auto matches_part = [&](const std::vector<T>& other, T sign) {
                return std::equal(part.begin(), part.end(), other.begin(),
                                  [&](T a, T b) { return std::abs(a - sign * b) <= tolerance; });
            };
            if (matches_part(part, 0)) continue;
            auto& distinct_parts = split.parts[parity];
            const auto match = std::find_if(distinct_parts.begin(), distinct_parts.end(), [&](const auto& other) {
                return matches_part(other, 1) || matches_part(other, -1);
            });
            split.terms[filter_index][parity] = {match - distinct_parts.begin(),
                                                 T(match == distinct_parts.end() || matches_part(*match, 1) ? 1 : -1)};
            if (match == distinct_parts.end()) distinct_parts.push_back(part);
        }
    }
    return split;
}

}  // namespace dorsal::plan
