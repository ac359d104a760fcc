#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "dorsal/core/labels.hpp"

// Lookup in a table of choices, each row of which has a `name`.

namespace dorsal::rsa {

template <class Row, std::size_t RowCount>
constexpr std::array<std::string_view, RowCount> get_row_names(const std::array<Row, RowCount>& table) {
    std::array<std::string_view, RowCount> names;
    std::ranges::transform(table, names.begin(), &Row::name);
    return names;
}

/// Returns the row called `name`. If there is none, throws an error that has `description` and lists the names.
template <class Row, std::size_t RowCount>
const Row& find_row(const std::array<Row, RowCount>& table, const std::string& name, const char* description) {
    return table[find_index(name, get_row_names(table), description)];
}

}  // namespace dorsal::rsa
