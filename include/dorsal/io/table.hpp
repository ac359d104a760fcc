#pragma once

#include <set>

#include "dorsal/core/labels.hpp"
#include "dorsal/io/csv.hpp"
#include "dorsal/io/decimal_separators.hpp"

namespace dorsal {
namespace detail {

/// Returns the indices of the cells equal to `name` or, if there are none, of its other spellings.
inline std::vector<Index> find_column_indices(const std::vector<std::string>& row, const std::string& name) {
    const auto make_key = [](const std::string& text) {
        std::string key = detail::fold_text(text);
        std::erase_if(key, [](char character) { return character == ' ' || character == '_' || character == '-'; });
        return key;
    };
    const bool has_exact_match = std::ranges::contains(row, name);
    const std::string name_key = make_key(name);
    std::vector<Index> indices = make_indices(std::ssize(row));
    std::erase_if(indices,
                  [&](Index index) { return has_exact_match ? row[index] != name : make_key(row[index]) != name_key; });
    return indices;
}

/// Replaces `1.0` by `1` if `cells` has both.
inline void merge_integer_spellings(std::vector<std::string>& cells) {
    const std::set<std::string> spellings(cells.begin(), cells.end());
    for (std::string& cell : cells) {
        if (!cell.ends_with(".0") || !detail::parse_number(cell)) continue;
        const std::string integer = cell.substr(0, cell.size() - 2);
        if (spellings.contains(integer)) cell = integer;
    }
}

}  // namespace detail

/// A table of text with named columns. Names match in any letter case, with or without spaces, hyphens and underscores,
/// but an exact match takes precedence. Error messages include the path.
class Table {
public:
    /// Reads UTF-8 separated by commas, semicolons or tabs. The header is the first row that has `key_column`; titles
    /// above it and blank rows are skipped.
    Table(Path path, const std::string& key_column) : Table(std::move(path), std::vector{key_column}) {}

    /// The header is the first row that has any of `key_columns`.
    Table(Path path, const std::vector<std::string>& key_columns) : path_(std::move(path)) {
        with_error_context(path_.string(), [&] {
            const std::string text = detail::read_utf8(path_);
            const auto has_key = [&](const auto& row) {
                return std::ranges::any_of(key_columns, [&](const std::string& key) {
                    return !detail::find_column_indices(row, key).empty();
                });
            };
            for (const char delimiter : {',', ';', '\t'}) {
                const detail::ParsedCsv csv = detail::parse_csv(text, delimiter);
                const auto header = std::ranges::find_if(csv.rows, has_key);
                if (header == csv.rows.end()) continue;
                csv.require_closed_quotes();
                delimiter_ = delimiter;
                load_rows(csv.rows, header - csv.rows.begin());
                return;
            }
            fail("there is no column named \"{}\"", join(key_columns, "\" or \""));
        });
    }

    const Path& get_path() const { return path_; }
    Index size() const { return std::ssize(rows_); }
    const std::vector<std::string>& get_column_names() const { return header_; }
    bool has_column(const std::string& name) const { return !detail::find_column_indices(header_, name).empty(); }

    /// Returns the cells of column `name`. Throws if any is empty.
    std::vector<std::string> column(const std::string& name) const {
        const Index column_index = get_column_index(name);
        std::vector<std::string> cells;
        for (Index row = 0; row < size(); ++row) {
            cells.push_back(rows_[row][column_index]);
            if (cells.back().empty())
                fail("{}: row {} has an empty cell in column \"{}\"", path_.string(), row_numbers_[row], name);
        }
        return cells;
    }

    /// Returns an empty string if there is no column `name`.
    std::string get_cell(Index row, const std::string& name) const {
        return has_column(name) ? rows_.at(row)[get_column_index(name)] : "";
    }

    /// Returns column `name` as numbers. Throws if any is not finite.
    std::vector<double> numbers(const std::string& name) const {
        std::vector<double> values;
        detail::DecimalSeparatorValidator separator_validator(delimiter_);
        for (const std::string& cell : column(name)) {
            const double value = detail::parse_numeric_cell(cell).value_or(HUGE_VAL);
            if (!std::isfinite(value))
                fail(R"({}: row {} has "{}" in column "{}"; expected a finite number)", path_.string(),
                     row_numbers_[values.size()], cell, name);
            separator_validator.add_cell(cell, row_numbers_[values.size()]);
            values.push_back(value);
        }
        with_error_context(format_text("{}: column \"{}\"", path_.string(), name),
                           [&] { separator_validator.validate(); });
        return values;
    }

    /// Returns the indices of the rows whose cell in column `name` is neither empty nor `n/a`.
    std::vector<Index> find_labelled_rows(const std::string& name) const {
        std::vector<Index> rows = make_indices(size());
        if (!has_column(name)) return rows;
        std::erase_if(rows, [&](Index row) {
            const std::string cell = detail::fold_text(get_cell(row, name));
            return cell.empty() || cell == "n/a";
        });
        return rows;
    }

    /// Returns a table of `rows` only. Its error messages keep the file's row numbers.
    Table select_rows(const std::vector<Index>& rows) const {
        Table selection = *this;
        selection.rows_.clear();
        selection.row_numbers_.clear();
        for (const Index row : rows) {
            selection.rows_.push_back(rows_.at(row));
            selection.row_numbers_.push_back(row_numbers_[row]);
        }
        return selection;
    }

    /// Returns column `name` as categories. Throws if two differ only in case or a final full stop, a likely typo.
    /// If the column has both `1` and `1.0`, they are the category `1`.
    Labels labels(const std::string& name) const {
        std::vector<std::string> cells = column(name);
        for (std::string& cell : cells) cell = detail::normalise_unicode(cell, utf8proc_NFC);
        detail::merge_integer_spellings(cells);
        Labels result(cells);
        std::map<std::string, std::string> spellings;
        for (Index row = 0; row < size(); ++row) {
            const std::string& value = result.name_of(row);
            const std::string& first_spelling = spellings.try_emplace(detail::fold_text(value), value).first->second;
            if (first_spelling != value) {
                fail(
                    "{}: column \"{}\" has both \"{}\" and, in row {}, \"{}\"; use one spelling, or clearly distinct "
                    "labels",
                    path_.string(), name, first_spelling, row_numbers_[row], value);
            }
        }
        return result;
    }

private:
    Index get_column_index(const std::string& name) const {
        const std::vector<Index> indices = detail::find_column_indices(header_, name);
        if (indices.empty())
            fail("{}: there is no column named \"{}\"; the columns are: {}", path_.string(), name, join(header_));
        if (indices.size() > 1) {
            fail(R"({}: two columns match "{}": "{}" and "{}"; rename one)", path_.string(), name, header_[indices[0]],
                 header_[indices[1]]);
        }
        return indices[0];
    }

    void load_rows(const detail::CsvRows& rows, Index header_index) {
        header_ = rows[header_index];
        for (Index row_index = header_index + 1; row_index < std::ssize(rows); ++row_index) {
            std::vector<std::string> row = rows[row_index];
            if (row.empty() || row == header_) continue;
            if (row.size() > header_.size()) {
                fail("row {} has {} cells, but the header has {}; put quotes around cells that contain the delimiter",
                     row_index + 1, row.size(), header_.size());
            }
            row.resize(header_.size());
            for (std::string& cell_text : row) cell_text = detail::unescape_formula(cell_text);
            rows_.push_back(std::move(row));
            row_numbers_.push_back(row_index + 1);
        }
        if (rows_.empty()) fail("there are no rows below the header in row {}", header_index + 1);
    }

    Path path_;
    char delimiter_ = ',';
    std::vector<std::string> header_;
    detail::CsvRows rows_;
    std::vector<Index> row_numbers_;
};

}  // namespace dorsal
