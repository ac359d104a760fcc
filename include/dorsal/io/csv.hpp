#pragma once

#include <csv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "dorsal/io/unicode.hpp"

// Delimited text, as spreadsheets and scripts save it.

namespace dorsal {
namespace detail {

using CsvRows = std::vector<std::vector<std::string>>;

struct ParsedCsv {
    CsvRows rows{{}};
    bool quotes_closed = true;

    void require_closed_quotes() const {
        if (!quotes_closed) fail("row {} has an unterminated quoted cell", rows.size());
    }
};

/// Trailing empty cells are removed. Blank lines become empty rows, so that row numbers match those in a spreadsheet.
inline ParsedCsv parse_csv(std::string_view text, char delimiter) {
    struct State {
        ParsedCsv csv;
        int last_terminator = 0;
    };
    State state;
    const auto handle_field = [](void* field, std::size_t size, void* data) {
        static_cast<State*>(data)->csv.rows.back().push_back(trim_whitespace({static_cast<const char*>(field), size}));
    };
    const auto handle_row = [](int terminator, void* data) {
        auto& [csv, previous_terminator] = *static_cast<State*>(data);
        const bool completes_crlf = previous_terminator == '\r' && terminator == '\n' && csv.rows.back().empty();
        previous_terminator = terminator;
        if (completes_crlf) return;
        const std::size_t column_count = csv.rows.back().size();
        csv.rows.emplace_back();
        csv.rows.back().reserve(column_count);
    };
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter);
    csv_set_space_func(&parser, [](unsigned char character) { return character == ' ' ? 1 : 0; });
    csv_parse(&parser, text.data(), text.size(), handle_field, handle_row, &state);
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    state.csv.quotes_closed = csv_fini(&parser, handle_field, handle_row, &state) == 0;
    csv_free(&parser);
    for (std::vector<std::string>& row : state.csv.rows) {
        while (!row.empty() && row.back().empty()) row.pop_back();
    }
    return std::move(state.csv);
}

/// Parses `cell` as a number, with a decimal point or comma. An empty cell, NA, n/a, N/A and #N/A give NaN.
inline std::optional<double> parse_numeric_cell(const std::string& cell) {
    if (const std::optional<double> number = parse_number(cell)) return number;
    const bool is_missing = cell.empty() || cell == "NA" || cell == "n/a" || cell == "N/A" || cell == "#N/A";
    return is_missing ? std::optional(std::nan("")) : std::nullopt;
}

/// Whether a spreadsheet would evaluate `text` as a formula, after removing any leading apostrophes.
inline bool is_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of('\'');
    return first < text.size() && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos &&
           !parse_numeric_cell(std::string(text.substr(first)));
}

/// Removes the apostrophe that quote_csv_cell adds before a formula.
inline std::string unescape_formula(const std::string& cell) {
    return cell.substr(cell.starts_with('\'') && is_formula(cell) ? 1 : 0);
}

}  // namespace detail

/// Returns `text` as a quoted cell. A formula is prefixed with an apostrophe, so that spreadsheets do not evaluate it.
inline std::string quote_csv_cell(const std::string& text) {
    const std::string escaped = detail::is_formula(text) ? "'" + text : text;
    std::string quoted(csv_write(nullptr, 0, escaped.data(), escaped.size()), '\0');
    csv_write(quoted.data(), quoted.size(), escaped.data(), escaped.size());
    return quoted;
}

/// Returns an output file for write_atomically. Numeric cells are not quoted.
inline OutputFile make_csv_file(Path path, const std::vector<std::vector<std::string>>& rows) {
    std::string text;
    for (std::vector<std::string> row : rows) {
        for (std::string& cell : row)
            cell =
                detail::parse_numeric_cell(cell) && cell.find(',') == std::string::npos ? cell : quote_csv_cell(cell);
        text += join(row, ",") + '\n';
    }
    return text_file(std::move(path), std::move(text));
}

/// Returns the shortest string that parses back to `value`.
inline std::string format_round_trip(double value) {
    std::array<char, 32> text{};
    return std::isnan(value)
               ? "NaN"
               : std::string(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
}

}  // namespace dorsal
