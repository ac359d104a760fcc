#pragma once

#include "dorsal/io/decimal_separators.hpp"
#include "dorsal/io/table_layout.hpp"
#include "dorsal/store/array.hpp"

namespace dorsal {

/// A table of numbers, with the names of its rows and columns if it has them. An empty cell is NaN.
struct NumericTable {
    Array numbers;
    std::vector<std::string> row_names{};
    std::vector<std::string> column_names{};
};

namespace detail {

inline NumericTable parse_numeric_table(std::string_view text) {
    const char delimiter = detect_delimiter(get_leading_lines(text));
    std::vector<NumberedRow> rows = parse_rows(text, delimiter);
    move_label_column_first(rows);
    NumericTable table;
    if (has_header(rows)) table.column_names = rows[0].cells;
    const auto body = std::span(rows).subspan(table.column_names.empty() ? 0 : 1);
    const std::size_t first_data_column = has_row_names(table.column_names, body) ? 1 : 0;
    std::size_t column_count = table.column_names.size();
    for (const NumberedRow& row : body) column_count = std::max(column_count, row.cells.size());
    if (first_data_column == 1 && table.column_names.size() == column_count)
        table.column_names.erase(table.column_names.begin());
    if (!table.column_names.empty() && table.column_names.size() != column_count - first_data_column)
        fail("the header has {} names, but a row has {} numbers", table.column_names.size(),
             column_count - first_data_column);
    if (column_count * body.size() > 4 * text.size())
        fail("most of the {} rows are far shorter than the longest, which has {} cells", body.size(), column_count);
    table.numbers.extents = {std::ssize(body), static_cast<Index>(column_count - first_data_column)};
    // The last row of a square matrix is empty if only the upper triangle is stored.
    if (first_data_column == 1 && body.back().cells.size() == 1 && table.numbers.extents[0] != table.numbers.extents[1])
        fail("the last row, {}, has \"{}\" but no numbers; delete it", body.back().row_number, body.back().cells[0]);
    table.numbers.values = reserve_vector<double>(table.numbers.extents[0] * table.numbers.extents[1]);
    DecimalSeparatorValidator separator_validator(delimiter);
    for (const auto& [row_number, cells] : body) {
        if (first_data_column == 1)
            table.row_names.push_back(normalise_unicode(unescape_formula(cells[0]), utf8proc_NFC));
        for (std::size_t column = first_data_column; column < column_count; ++column) {
            const std::optional<double> value =
                column < cells.size() ? parse_numeric_cell(cells[column]) : std::nan("");
            if (!value)
                fail("row {}, column {} contains \"{}\", which is not a number", row_number, column + 1, cells[column]);
            table.numbers.values.push_back(*value);
            if (column < cells.size()) separator_validator.add_cell(cells[column], row_number);
        }
    }
    separator_validator.validate();
    if (std::ranges::all_of(table.row_names, std::ranges::empty)) table.row_names.clear();
    for (std::string& name : table.column_names) name = normalise_unicode(unescape_formula(name), utf8proc_NFC);
    return table;
}

}  // namespace detail

/// Reads numbers separated by commas, semicolons, tabs or spaces, with or without a header and a column of names.
inline NumericTable read_numeric_table(const Path& path) {
    return with_error_context(path.string(), [&] { return detail::parse_numeric_table(detail::read_utf8(path)); });
}

/// Returns an output file for write_atomically.
inline OutputFile make_csv_file(Path path, NumericTable table) {
    return {std::move(path), [table = std::move(table)](std::ostream& out) {
                const auto numbers = table.numbers.rows();
                std::vector<std::string> cells(table.row_names.empty() ? 0 : 1);
                for (const std::string& name : table.column_names) cells.push_back(quote_csv_cell(name));
                if (!table.column_names.empty()) out << join(cells, ",") << '\n';
                for (Index row = 0; row < numbers.rows(); ++row) {
                    cells.clear();
                    if (!table.row_names.empty()) cells.push_back(quote_csv_cell(table.row_names[row]));
                    for (const double value : numbers.row(row)) cells.push_back(format_round_trip(value));
                    out << join(cells, ",") << '\n';
                }
            }};
}

}  // namespace dorsal
