#pragma once

#include <map>

#include "dorsal/io/hdf5.hpp"
#include "dorsal/io/label_variables.hpp"
#include "dorsal/io/mat.hpp"
#include "dorsal/io/npz.hpp"
#include "dorsal/io/text_variables.hpp"

// Reads and writes arrays in any supported format, selected by the file extension.

namespace dorsal {

enum class ArrayFormat { npy, npz, mat, hdf5, text };

/// An unknown extension is treated as .npy, whose reader checks the magic string.
inline ArrayFormat get_array_format(const Path& path) {
    const std::string extension = detail::get_lowercase_extension(path);
    if (extension == ".npz") return ArrayFormat::npz;
    if (extension == ".mat") return ArrayFormat::mat;
    if (extension == ".h5" || extension == ".hdf5" || extension == ".hdf") return ArrayFormat::hdf5;
    return extension == ".csv" || extension == ".tsv" || extension == ".txt" ? ArrayFormat::text : ArrayFormat::npy;
}

/// A file path, and optionally a variable selector: `data.mat`, or `data.mat:results.rdm`.
struct ArraySource {
    template <std::convertible_to<Path> Text>
    ArraySource(Text&& text) : path(std::forward<Text>(text)), name(path.string()) {
        std::error_code ignored;
        if (std::filesystem::exists(path, ignored)) return;
        for (std::size_t colon = name.find(':'); colon != std::string::npos; colon = name.find(':', colon + 1)) {
            const Path prefix = name.substr(0, colon);
            if (!std::filesystem::is_regular_file(prefix, ignored) && !std::filesystem::is_symlink(prefix, ignored))
                continue;
            path = prefix;
            variable = name.substr(colon + 1);
            return;
        }
    }

    Path path;
    std::string variable{};
    std::string name;  ///< The unparsed constructor argument.
};

namespace detail {

/// Variables that differ only in their subscripts, such as one field of an array of structures.
using VariableGroup = std::vector<Variable*>;

inline std::string format_variable_groups(const std::vector<VariableGroup>& groups) {
    constexpr std::size_t max_listed_count = 12;
    std::vector<std::string> entries;
    for (const VariableGroup& group : std::span(groups).first(std::min(max_listed_count, groups.size())))
        entries.push_back(
            group[0]->format_summary() +
            (group.size() > 1 ? format_text(" and {} more with other subscripts", group.size() - 1) : ""));
    return entries.empty() ? "no variables" : join(entries) + (groups.size() > max_listed_count ? ", and more" : "");
}

inline std::vector<VariableGroup> group_variables_if(std::vector<Variable>& variables,
                                                     const std::function<bool(const Variable&)>& predicate) {
    std::vector<VariableGroup> groups;
    std::map<std::string, std::size_t> index_by_name;
    for (Variable& variable : variables) {
        if (!predicate(variable)) continue;
        const auto [entry, is_new] = index_by_name.try_emplace(strip_subscripts(variable.name), groups.size());
        if (is_new) groups.emplace_back();
        groups[entry->second].push_back(&variable);
    }
    return groups;
}

/// Returns the variables that `selector` matches: only its namesake, if there is one. An empty `selector` matches all
/// except numeric labels.
inline std::vector<VariableGroup> group_variables(std::vector<Variable>& variables, const std::string& selector) {
    if (selector.empty()) {
        return group_variables_if(variables, [&](const Variable& variable) {
            return variables.size() == 1 || !variable.is_numeric() || !has_label_values(variable);
        });
    }
    const VariableFilter filter(selector, std::ranges::contains(variables, selector, &Variable::name));
    std::vector<VariableGroup> groups =
        group_variables_if(variables, [&](const Variable& variable) { return filter.is_selected(variable.name); });
    if (groups.empty())
        fail("there is no variable \"{}\"; the file contains: {}", selector,
             format_variable_groups(group_variables_if(variables, [](const Variable&) { return true; })));
    return groups;
}

/// Returns the only group that satisfies `is_candidate`. Otherwise throws an error that lists the groups.
inline VariableGroup select_variable_group(std::vector<Variable>& variables, const ArraySource& source,
                                           const char* expected_description,
                                           const std::function<bool(const VariableGroup&)>& is_candidate) {
    const std::vector<VariableGroup> groups = group_variables(variables, source.variable);
    std::vector<VariableGroup> candidates;
    std::ranges::copy_if(groups, std::back_inserter(candidates), is_candidate);
    if (candidates.empty())
        fail("expected {}, but the file contains: {}", expected_description, format_variable_groups(groups));
    if (candidates.size() > 1) {
        fail("the variable is ambiguous: the file contains {}; choose one, as in {}:{}",
             format_variable_groups(candidates), source.path.filename().string(),
             strip_subscripts(candidates[0][0]->name));
    }
    return candidates[0];
}

/// Stacks the arrays of `group` along a new first axis, unless there is only one. Moves the first out of its variable.
inline Array stack_arrays(const VariableGroup& group) {
    Array stack = std::move(group[0]->numbers);
    for (const Variable* variable : std::span(group).subspan(1)) {
        if (variable->numbers.extents != stack.extents || !variable->is_numeric())
            fail("cannot stack {} ({}) with {}", group[0]->name, stack.shape(), variable->format_summary());
        stack.values.insert(stack.values.end(), variable->numbers.values.begin(), variable->numbers.values.end());
    }
    if (group.size() > 1) stack.extents.insert(stack.extents.begin(), std::ssize(group));
    return stack;
}

}  // namespace detail

/// Returns every variable of a file. If `source` has a selector, only the selected variables, metadata vectors such as
/// labels and times, and very small arrays are loaded; the others have only a name and a description. For a text file,
/// the numbers are `values`, and the row and column names are `labels` and `columns`.
inline std::vector<Variable> read_variables(const ArraySource& source) {
    const Path& path = source.path;
    return with_error_context(path.string(), [&]() -> std::vector<Variable> {
        std::ifstream in = open_input(path);
        const ArrayFormat format = get_array_format(path);
        if (format == ArrayFormat::npz) return detail::read_npz(path, source.variable);
        if (format == ArrayFormat::mat) return detail::read_mat(path, source.variable);
        if (format == ArrayFormat::hdf5) return detail::read_hdf5(path, source.variable);
        if (format == ArrayFormat::text) return detail::read_text_variables(path);
        return detail::make_variable_list(detail::read_npy_variable(in, "array"));
    });
}

/// Moves the real-valued array that `source` selects out of `variables`. Without a selector, there must be exactly one
/// array, or exactly one that is not a vector. Arrays in a cell array, or in one field of a structure array, are
/// stacked.
inline Array array_in(std::vector<Variable>& variables, const ArraySource& source) {
    return with_error_context(source.path.string(), [&] {
        const auto is_matrix = [](const Variable& variable) {
            return !detail::is_vector_shape(variable.numbers.extents);
        };
        const bool needs_matrix = source.variable.empty() && std::ranges::any_of(variables, is_matrix);
        return detail::stack_arrays(
            detail::select_variable_group(variables, source, "real numbers", [&](const detail::VariableGroup& group) {
                return group[0]->is_numeric() && (!needs_matrix || is_matrix(*group[0]));
            }));
    });
}

inline Array read_array(const ArraySource& source) {
    std::vector<Variable> variables = read_variables(source);
    return array_in(variables, source);
}

/// Returns a .npz, .mat or HDF5 output file for write_atomically.
inline OutputFile make_variables_file(const Path& path, std::vector<Variable> variables) {
    const ArrayFormat format = get_array_format(path);
    if (format == ArrayFormat::npy || format == ArrayFormat::text)
        fail("{}: writing several arrays requires a .npz, .mat or .h5 file", path.string());
    const auto write = format == ArrayFormat::npz   ? detail::write_npz
                       : format == ArrayFormat::mat ? detail::write_mat
                                                    : detail::write_hdf5;
    return {path, {}, [write, variables = std::move(variables)](const Path& temporary_path) {
                write(temporary_path, variables);
            }};
}

}  // namespace dorsal
