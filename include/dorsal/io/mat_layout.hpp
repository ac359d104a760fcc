#pragma once

#include "dorsal/io/variable_filter.hpp"

// MATLAB's character, sparse, cell and structure arrays, independently of the file version.

namespace dorsal::detail {

inline constexpr const char* mat_object_description = "a MATLAB object, such as a table or a string array";

inline void validate_mat_depth(int depth) {
    constexpr int max_depth = 32;
    if (depth > max_depth) fail("the nesting depth of cells and structures exceeds the limit of {}", max_depth);
}

/// Returns one string per row of a column-major character array. UTF-16 surrogate pairs are combined.
inline std::vector<std::string> split_mat_rows(const std::vector<std::int32_t>& characters, std::size_t row_count) {
    if (characters.empty()) return {""};
    std::vector<std::string> texts;
    texts.reserve(row_count);
    for (std::size_t row = 0; row < row_count; ++row) {
        std::vector<std::int32_t> code_points;
        for (std::size_t i = row; i < characters.size(); i += row_count) {
            if (!code_points.empty() && Range{0xD800, 0xDC00}.contains(code_points.back()) &&
                Range{0xDC00, 0xE000}.contains(characters[i])) {
                code_points.back() = 0x10000 + (code_points.back() - 0xD800) * 0x400 + (characters[i] - 0xDC00);
            } else {
                code_points.push_back(characters[i]);
            }
        }
        texts.push_back(encode_utf8(code_points));
    }
    return texts;
}

/// Converts a matrix in compressed sparse column format.
inline Array densify_mat_sparse(const std::vector<Index>& extents, const std::vector<Index>& column_starts,
                                const std::vector<Index>& row_indices, const std::vector<double>& values) {
    if (extents.size() != 2) fail("the file is corrupt: a sparse array has {} axes", extents.size());
    Array dense{extents, std::vector<double>(validate_element_count(extents))};
    const Range stored_range{0, std::min(std::ssize(values), std::ssize(row_indices))};
    for (Index column = 0; column + 1 < std::ssize(column_starts) && column < extents[1]; ++column) {
        for (Index i = column_starts[column]; i < column_starts[column + 1]; ++i) {
            if (!stored_range.contains(i) || !Range{0, extents[0]}.contains(row_indices[i]))
                fail("the file is corrupt: a sparse array has an out-of-range index in column {}", column + 1);
            dense.values[row_indices[i] * extents[1] + column] = values[i];
        }
    }
    return dense;
}

/// Returns the 1-based subscripts of the linear index `element`; a single subscript for a row or column vector.
inline std::string format_mat_subscripts(const std::vector<Index>& extents, Index element) {
    if (is_vector_shape(extents)) return std::to_string(element + 1);
    std::vector<Index> subscripts;
    subscripts.reserve(extents.size());
    for (const Index extent : extents) {
        subscripts.push_back(element % extent + 1);
        element /= extent;
    }
    return join(subscripts, ",");
}

/// `read_element(index, name)` returns the variables inside one cell, or inside one field of one structure.
using MatElementReader = std::function<std::vector<Variable>(Index, const std::string&)>;

/// Returns the variables inside a cell array. A cell array of strings becomes one variable.
inline std::vector<Variable> read_mat_cells(const std::string& name, const std::vector<Index>& extents,
                                            const MatElementReader& read_element) {
    const Index cell_count = validate_element_count(extents);
    std::vector<Variable> cells;
    for (Index cell = 0; cell < cell_count; ++cell) {
        std::ranges::move(read_element(cell, format_text("{}{{{}}}", name, format_mat_subscripts(extents, cell))),
                          std::back_inserter(cells));
    }
    Variable text_variable = Variable::from_texts(name, {});
    for (const Variable& cell : cells) {
        if (cell.texts.size() != 1 || !cell.name.ends_with('}')) return cells;
        text_variable.texts.push_back(cell.texts[0]);
    }
    return {text_variable};
}

/// Returns the variables inside a structure array. The index of `read_element` is element * field count + field.
inline std::vector<Variable> read_mat_structures(const std::string& name, const std::vector<Index>& extents,
                                                 const std::vector<std::string>& fields,
                                                 const MatElementReader& read_element) {
    const Index element_count = validate_element_count(extents);
    std::vector<Variable> variables;
    for (Index index = 0; index < element_count * std::ssize(fields); ++index) {
        const std::string subscripts =
            element_count == 1 ? "" : format_text("({})", format_mat_subscripts(extents, index / std::ssize(fields)));
        const std::string field_name = format_text("{}{}.{}", name, subscripts, fields[index % std::ssize(fields)]);
        std::ranges::move(read_element(index, field_name), std::back_inserter(variables));
    }
    return variables;
}

}  // namespace dorsal::detail
