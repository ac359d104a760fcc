#pragma once

#include <span>
#include <tuple>

#include "dorsal/core/error.hpp"
#include "dorsal/core/index.hpp"

namespace dorsal {

/// Returns the case-insensitive Levenshtein distance between `a` and `b`.
inline Index compute_edit_distance(std::string_view a, std::string_view b) {
    std::vector<Index> row = make_indices(std::ssize(b) + 1);
    for (const unsigned char character : a) {
        Index diagonal = row[0];
        ++row[0];
        for (std::size_t column = 0; column < b.size(); ++column) {
            const Index substitution_cost =
                diagonal + (std::tolower(character) == std::tolower(static_cast<unsigned char>(b[column])) ? 0 : 1);
            diagonal = row[column + 1];
            row[column + 1] = std::min({substitution_cost, row[column] + 1, row[column + 1] + 1});
        }
    }
    return row.back();
}

/// Returns the suffix of an error message about an unknown `name`: the nearest of `known_names` if one is within a
/// small edit distance, and otherwise the first 16 of them.
inline std::string format_suggestion(std::string_view name, const std::vector<std::string>& known_names) {
    constexpr std::size_t max_listed_count = 16;
    const std::string* nearest = nullptr;
    Index min_distance = std::min<Index>(std::ssize(name) / 3 + 2, 5);
    for (const std::string& candidate : known_names) {
        if (std::abs(std::ssize(candidate) - std::ssize(name)) >= min_distance || name.size() > 256) continue;
        if (const Index distance = compute_edit_distance(name, candidate); distance < min_distance) {
            min_distance = distance;
            nearest = &candidate;
        }
    }
    if (nearest != nullptr) return format_text("; did you mean \"{}\"?", *nearest);
    return format_text("; the valid names are: {}{}",
                       join(std::span(known_names).first(std::min(known_names.size(), max_listed_count))),
                       known_names.size() > max_listed_count ? ", and more" : "");
}

}  // namespace dorsal
