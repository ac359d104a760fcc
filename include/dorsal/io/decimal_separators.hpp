#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "dorsal/core/error.hpp"

namespace dorsal::detail {

/// Detects thousands separators, which `parse_numeric_cell` would read as decimal separators.
class DecimalSeparatorValidator {
public:
    /// `delimiter` is the table's. A semicolon suggests a locale in which a point separates thousands.
    explicit DecimalSeparatorValidator(char delimiter) : delimiter_(delimiter) {}

    /// `cell` must be a number or a missing value.
    void add_cell(const std::string& cell, std::size_t row_number) {
        const auto separator = std::ranges::find_if(cell, [](char byte) { return byte == '.' || byte == ','; });
        if (separator == cell.end()) {
            has_integer_ = has_integer_ || cell.find_first_of("123456789") != std::string::npos;
            return;
        }
        std::optional<Cell>& first_cell = *separator == ',' ? first_comma_cell_ : first_point_cell_;
        if (!first_cell) first_cell = {cell, row_number};
        has_fraction_ = has_fraction_ || !is_thousands_form(cell);
    }

    /// Throws if the cells use both separators, or if they are integers and numbers such as 1,234 only.
    void validate() const {
        if (first_comma_cell_ && first_point_cell_) {
            fail(R"(row {} has "{}" and row {} has "{}"; use one decimal separator and no thousands separator)",
                 first_comma_cell_->row_number, first_comma_cell_->text, first_point_cell_->row_number,
                 first_point_cell_->text);
        }
        const std::optional<Cell>& cell =
            delimiter_ == ';' && first_point_cell_ ? first_point_cell_ : first_comma_cell_;
        if (cell && has_integer_ && !has_fraction_) {
            fail(
                "\"{}\" in row {} may have a thousands separator or a decimal separator; remove thousands separators, "
                "or append a zero to a decimal fraction",
                cell->text, cell->row_number);
        }
    }

private:
    struct Cell {
        std::string text;
        std::size_t row_number;
    };

    /// Whether `cell` has 1 to 3 digits without a leading zero, a separator and 3 digits.
    static bool is_thousands_form(const std::string& cell) {
        const std::size_t first_digit = cell.find_first_of("0123456789");
        const std::size_t separator = cell.find_first_of(".,");
        return first_digit < separator && separator - first_digit <= 3 && cell[first_digit] != '0' &&
               separator + 4 == cell.size();
    }

    char delimiter_;
    std::optional<Cell> first_comma_cell_;
    std::optional<Cell> first_point_cell_;
    bool has_integer_ = false;   ///< Excludes zero, such as the diagonal of an RDM.
    bool has_fraction_ = false;  ///< Whether some cell's separator can only be a decimal separator.
};

}  // namespace dorsal::detail
