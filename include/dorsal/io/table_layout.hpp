#pragma once

#include <ranges>
#include <set>

#include "dorsal/io/rdm_layouts.hpp"
#include "dorsal/io/text_rows.hpp"

// Decides whether a numeric table has a header and a column of row names, either of which may consist of numbers.

namespace dorsal::detail {

using CellSpan = std::span<const std::string>;
using RowSpan = std::span<const NumberedRow>;

/// Whether `names` are `prefix` followed by consecutive integers from `first_number`.
inline bool is_numbered_sequence(CellSpan names, std::size_t first_number, const std::string& prefix = "") {
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] != prefix + std::to_string(first_number + i)) return false;
    }
    return !names.empty();
}

/// Whether `names` are 0, 1, 2, ... or 1, 2, 3, ...
inline bool is_counting_sequence(CellSpan names) {
    return is_numbered_sequence(names, 0) || is_numbered_sequence(names, 1);
}

/// Whether the last word of the column name `name` denotes an identifier, as in `item`, `stimulus_id` or `imageNr`.
inline bool is_identifier_name(const std::string& name) {
    static const std::set<std::string_view> identifier_words{
        "#",  "clip", "cond", "condition", "id",  "idx",     "image", "index",    "item",    "label", "name",
        "no", "nr",   "num",  "number",    "run", "session", "stim",  "stimulus", "subject", "trial", "video"};
    std::size_t word_start = name.find_last_of(" _-") + 1;
    for (std::size_t i = word_start + 1; i < name.size(); ++i) {
        const bool is_word_boundary = name[i - 1] == '.' || (name[i - 1] >= 'a' && name[i] >= 'A' && name[i] <= 'Z');
        if (is_word_boundary) word_start = i;
    }
    return name.starts_with("Unnamed: ") || identifier_words.contains(fold_text(name.substr(word_start)));
}

inline bool is_digit_string(const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
}

inline bool is_decimal_number(const std::string& cell) {
    return cell.find_first_of(".,") != std::string::npos && !is_non_numeric(cell);
}

inline bool has_decimals(CellSpan cells) {
    return std::ranges::any_of(cells, is_decimal_number);
}

inline bool are_distinct(CellSpan cells) {
    return std::set<std::string_view>(cells.begin(), cells.end()).size() == cells.size();
}

/// Returns NaN for a cell that is not a number.
inline double parse_cell_or_nan(const std::string& cell) {
    return parse_numeric_cell(cell).value_or(std::nan(""));
}

/// Whether `cells` are at least 3 strictly increasing numbers.
inline bool are_increasing(CellSpan cells) {
    const auto is_increase = [](double previous, double next) { return previous < next; };
    return cells.size() > 2 &&
           std::ranges::adjacent_find(cells, std::not_fn(is_increase), parse_cell_or_nan) == cells.end();
}

inline std::vector<std::string> get_first_column(RowSpan rows) {
    return rows | std::views::transform([](const NumberedRow& row) { return row.cells[0]; }) |
           std::ranges::to<std::vector>();
}

/// Whether the cells of `rows` from the column index `first_column` are a symmetric matrix, or one triangle of one.
inline bool is_symmetric_block(RowSpan rows, std::size_t first_column) {
    std::size_t column_count = 0;
    std::size_t cell_count = 0;
    for (const NumberedRow& row : rows) {
        column_count = std::max(column_count, row.cells.size());
        cell_count += row.cells.size();
    }
    if (column_count != rows.size() + first_column || rows.size() * rows.size() > 4 * cell_count) return false;
    Matrix<double> square = Matrix<double>::Constant(std::ssize(rows), std::ssize(rows), std::nan(""));
    for (Index row = 0; row < square.rows(); ++row)
        std::ranges::transform(CellSpan(rows[row].cells).subspan(first_column), square.row(row).begin(),
                               parse_cell_or_nan);
    return is_symmetric(square);
}

/// Whether the first row is a header, given that its cells from the column index `first_column` are numbers. Throws if
/// both readings are plausible.
inline bool is_numeric_header(RowSpan rows, std::size_t first_column) {
    const CellSpan names = CellSpan(rows[0].cells).subspan(first_column);
    const RowSpan body = rows.subspan(1);
    if (names.size() < 3 || !std::ranges::all_of(names, is_digit_string) || !are_distinct(names)) return false;
    const bool has_decimal_rows = std::ranges::all_of(body, has_decimals, &NumberedRow::cells);
    if (is_counting_sequence(names) && has_decimal_rows) return true;
    if (is_symmetric_block(rows, first_column)) return false;
    if (names.size() == body.size() && is_symmetric_block(body, first_column)) return true;
    const auto has_no_integers = [&](const NumberedRow& row) {
        return std::ranges::none_of(CellSpan(row.cells).subspan(first_column), is_digit_string);
    };
    if (has_decimal_rows && std::ranges::all_of(body, has_no_integers)) return true;
    // Triples of distinct integers are lists of indices, such as neighbouring channels, which often start with 0, 1, 2.
    if (names.size() == 3 && !has_decimal_rows && std::ranges::all_of(body, are_distinct, &NumberedRow::cells))
        return false;
    if (is_counting_sequence(names) || (has_decimal_rows && are_increasing(names))) {
        fail(
            "row {} ({}, ...) may be a header or data; if it is a header, delete it, and if it is data, add a header "
            "of non-numeric column names above it",
            rows[0].row_number, join(names.first(3)));
    }
    return false;
}

/// Whether the first row is a header, given that its first cell is empty. It is data if that cell is a missing value,
/// or is part of the empty diagonal of a square matrix.
inline bool is_header_with_empty_corner(RowSpan rows) {
    const CellSpan names = CellSpan(rows[0].cells).subspan(1);
    const std::vector<std::string> first_column = get_first_column(rows.subspan(1));
    if (std::ranges::contains(first_column, std::string())) return false;
    if (std::ranges::any_of(names, is_non_numeric) || std::ranges::any_of(first_column, is_non_numeric)) return true;
    if (!are_distinct(names)) return false;
    if (!has_decimals(names)) return true;
    if (names.size() != first_column.size() || names[0] != first_column[0]) return !has_decimals(first_column);
    return rows[1].cells.size() > 1 && !rows[1].cells[1].empty();
}

/// Moves a last column of text with a name such as `label` to the front, unless the first column has row names.
inline void move_label_column_first(std::vector<NumberedRow>& rows) {
    const std::vector<std::string>& header = rows[0].cells;
    const auto has_trailing_label = [&](const NumberedRow& row) {
        return row.cells.size() == header.size() && !is_non_numeric(row.cells[0]) && is_non_numeric(row.cells.back());
    };
    if (header[0].empty() || is_identifier_name(header[0]) || !is_identifier_name(header.back())) return;
    if (!std::ranges::all_of(RowSpan(rows).subspan(1), has_trailing_label)) return;
    for (NumberedRow& row : rows) std::ranges::rotate(row.cells, row.cells.end() - 1);
}

inline bool has_header(RowSpan rows) {
    if (rows.size() == 1) return false;
    const std::string& corner = rows[0].cells[0];
    const CellSpan names = CellSpan(rows[0].cells).subspan(1);
    if (are_mostly_non_numeric(names) && (names.size() > 1 || corner.empty() || is_non_numeric(corner))) return true;
    if (corner.empty()) return is_header_with_empty_corner(rows);
    if (!is_non_numeric(corner)) return is_numeric_header(rows, 0);
    const std::vector<std::string> first_column = get_first_column(rows.subspan(1));
    if (std::ranges::equal(names, first_column)) return true;
    if (std::ranges::any_of(first_column, is_non_numeric))
        return (is_identifier_name(corner) && are_increasing(names)) || is_numeric_header(rows, 1);
    return is_identifier_name(corner) || std::ranges::any_of(names, is_non_numeric) || are_increasing(names);
}

/// `header` is empty if the table has none.
inline bool has_row_names(CellSpan header, RowSpan body) {
    const std::vector<std::string> first_column = get_first_column(body);
    if (are_mostly_non_numeric(first_column)) return true;
    if (header.empty()) return false;
    if (header[0].empty() || header.size() + 1 == body.back().cells.size()) return true;
    if (header.size() == body.size() + 1 && header[1] == first_column[0]) return true;
    if (header.size() == 1 || is_symmetric_block(body, 0)) return false;
    if (is_non_numeric(header[0]) && std::ranges::none_of(header.subspan(1), is_non_numeric)) return true;
    // A column of zeros and ones named after a category, such as `video`, is a feature.
    const auto is_binary = [](const std::string& cell) { return cell == "0" || cell == "1"; };
    if (is_identifier_name(header[0]) && !has_decimals(first_column) && !std::ranges::all_of(first_column, is_binary))
        return true;
    static const std::set<std::string_view> label_names{"id",        "index",    "label", "name",
                                                        "condition", "stimulus", "trial"};
    return label_names.contains(fold_text(header[0]));
}

}  // namespace dorsal::detail
