#pragma once

#include "dorsal/io/numeric_table.hpp"
#include "dorsal/io/variable.hpp"

namespace dorsal::detail {

/// Whether `values` are non-negative integers, and not only zeros and ones.
inline bool are_identifier_values(const Eigen::ArrayXd& values) {
    return (values >= 0 && values == values.floor()).all() && (values > 1).any();
}

/// Whether the first column, read as data, counts the rows or is the only column of integers, all of them distinct.
inline bool is_first_column_ambiguous(const NumericTable& table) {
    const auto numbers = table.numbers.rows();
    const Eigen::ArrayXd values = numbers.col(0);
    if (!table.row_names.empty() || numbers.rows() < 4 || numbers.cols() < 2 || !are_identifier_values(values))
        return false;
    const Index step_count = values.size() - 1;
    const bool is_counting = values[0] <= 1 && (values.tail(step_count) - values.head(step_count) == 1).all();
    const auto other_columns = numbers.rightCols(numbers.cols() - 1).array();
    const bool are_others_fractional = (other_columns > other_columns.floor()).colwise().any().all();
    if (table.column_names.empty()) return is_counting && are_others_fractional;
    const auto get_stem = [](const std::string& name) { return name.substr(0, name.find_first_of("0123456789")); };
    if (get_stem(table.column_names[0]) == get_stem(table.column_names[1])) return false;
    return is_counting ||
           (are_others_fractional && std::ssize(std::set(values.begin(), values.end())) == values.size());
}

/// Throws if a column of identifiers or a row of totals would be read as data.
inline void require_only_data(const NumericTable& table) {
    if (table.numbers.values.empty()) return;
    const auto numbers = table.numbers.rows();
    const bool is_rdm = numbers.rows() == numbers.cols() &&
                        (is_symmetric(numbers) || (!table.row_names.empty() &&
                                                   std::ranges::is_permutation(table.row_names, table.column_names)));
    if (is_rdm) return;
    for (Index column = 0; column < std::ssize(table.column_names); ++column) {
        if (are_identifier_values(numbers.col(column)) && is_identifier_name(table.column_names[column])) {
            fail(
                "column \"{}\" may contain identifiers, which only the first column may; move it there or delete it, "
                "or rename it if it contains data",
                table.column_names[column]);
        }
    }
    if (is_first_column_ambiguous(table)) {
        fail(
            "the first column ({}, {}, ...) may contain identifiers or data; name it \"label\" in a header if it "
            "contains identifiers, and otherwise move it after another column",
            numbers(0, 0), numbers(1, 0));
    }
    static const std::set<std::string_view> total_names{"total", "totals", "grand total", "sum"};
    if (!table.row_names.empty() && total_names.contains(fold_text(table.row_names.back())))
        fail("the last row, \"{}\", may contain totals; delete it, or rename it if it contains data",
             table.row_names.back());
}

/// Returns the numbers of a text file as `values`, and its row and column names as `labels` and `columns`. R's default
/// names V1, V2, ... are omitted.
inline std::vector<Variable> read_text_variables(const Path& path) {
    NumericTable table = parse_numeric_table(read_utf8(path));
    require_only_data(table);
    std::vector<Variable> variables(1);
    variables[0] = {"values", std::move(table.numbers)};
    if (!table.row_names.empty() && !is_numbered_sequence(table.row_names, 1, "V"))
        variables.push_back(Variable::from_texts("labels", table.row_names));
    if (!table.column_names.empty() && !is_numbered_sequence(table.column_names, 1, "V"))
        variables.push_back(Variable::from_texts("columns", table.column_names));
    return variables;
}

}  // namespace dorsal::detail
