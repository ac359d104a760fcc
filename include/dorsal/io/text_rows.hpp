#pragma once

#include <span>

#include "dorsal/io/csv.hpp"

// Splits the text of a numeric table into rows of cells.

namespace dorsal::detail {

struct NumberedRow {
    std::size_t row_number;
    std::vector<std::string> cells;
};

inline bool is_non_numeric(const std::string& cell) {
    return !parse_numeric_cell(cell);
}

inline bool are_mostly_non_numeric(std::span<const std::string> cells) {
    return 2 * std::ranges::count_if(cells, is_non_numeric) > std::ssize(cells);
}

/// Removes the columns that are empty in every row, if the first row has a non-numeric cell.
inline void drop_spacer_columns(std::vector<NumberedRow>& rows) {
    if (std::none_of(rows[0].cells.begin(), rows[0].cells.end(), is_non_numeric)) return;
    for (Index column = std::ssize(rows[0].cells) - 1; column >= 0; --column) {
        const auto is_filled = [&](const NumberedRow& row) {
            return column < std::ssize(row.cells) && !row.cells[column].empty();
        };
        if (std::ranges::any_of(rows, is_filled)) continue;
        for (NumberedRow& row : rows) {
            if (column < std::ssize(row.cells)) row.cells.erase(row.cells.begin() + column);
        }
    }
}

/// Returns a prefix of `text` that ends at a line break and extends past any header, however wide.
inline std::string_view get_leading_lines(std::string_view text) {
    std::size_t end = 1U << 18U;
    for (int line = 0; line < 4 && end < text.size(); ++line) end = text.find_first_of("\r\n", end + 1);
    return text.substr(0, end);
}

/// Returns the delimiter that yields the most numeric cells in `sample`.
inline char detect_delimiter(std::string_view sample) {
    char best_delimiter = ',';
    Index max_numeric_count = -1;
    for (const char delimiter : {';', '\t', ',', ' '}) {
        Index numeric_count = 0;
        for (const auto& row : parse_csv(sample, delimiter).rows)
            numeric_count += std::count_if(row.begin(), row.end(),
                                           [](const auto& cell) { return !cell.empty() && !is_non_numeric(cell); });
        // Names often contain spaces and digits, so space is selected only if no other delimiter yields a number.
        if (numeric_count > max_numeric_count && (delimiter != ' ' || max_numeric_count == 0)) {
            max_numeric_count = numeric_count;
            best_delimiter = delimiter;
        }
    }
    return best_delimiter;
}

/// Removes leading rows of a key and a value, such as an export date, if a wider header of names follows them.
inline void drop_metadata_rows(std::vector<NumberedRow>& rows) {
    const auto header = std::ranges::find_if_not(
        rows, [](const NumberedRow& row) { return row.cells.size() <= 2 && is_non_numeric(row.cells[0]); });
    if (header != rows.end() && header->cells.size() > 2 && are_mostly_non_numeric(header->cells))
        rows.erase(rows.begin(), header);
}

/// Returns the non-empty rows, without leading titles and comments.
inline std::vector<NumberedRow> parse_rows(std::string_view text, char delimiter) {
    ParsedCsv csv = parse_csv(text, delimiter);
    csv.require_closed_quotes();
    std::vector<NumberedRow> rows;
    for (std::size_t row_index = 0; row_index < csv.rows.size(); ++row_index) {
        std::vector<std::string>& cells = csv.rows[row_index];
        if (delimiter == ' ') std::erase(cells, "");
        if (cells.empty()) continue;
        const bool is_title = rows.empty() && cells.size() == 1 && is_non_numeric(cells[0]);
        const bool is_comment = (rows.empty() && cells[0].starts_with("# ")) ||
                                (cells[0] == "#" && (delimiter == ' ' || cells.size() == 1));
        if (!is_title && !is_comment) rows.push_back({row_index + 1, std::move(cells)});
    }
    if (rows.empty()) fail("the file contains 0 rows of numbers");
    drop_metadata_rows(rows);
    drop_spacer_columns(rows);
    return rows;
}

}  // namespace dorsal::detail
