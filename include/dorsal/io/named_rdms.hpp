#pragma once

#include "dorsal/io/arrays.hpp"
#include "dorsal/io/rdm_layouts.hpp"

// RDMs with their labels and names, from the variables of an rsatoolbox file or a text file.

namespace dorsal {

struct NamedRdms {
    std::vector<Rdm> rdms;
    std::vector<std::string> names{};  ///< After reading, one per RDM; each is "" if the file has no names.
};

namespace detail {

inline const Variable* find_variable(const std::vector<Variable>& variables, const std::string& name) {
    const auto match = std::ranges::find_if(variables, [&](const Variable& variable) { return variable.name == name; });
    return match == variables.end() ? nullptr : &*match;
}

/// Returns the values of an rsatoolbox descriptor as strings, or an empty vector unless it has `item_count` distinct
/// values.
inline std::vector<std::string> get_distinct_values(const Variable& descriptor, Index item_count) {
    std::vector<std::string> values = descriptor.texts;
    for (std::string& text : values) text = normalise_unicode(text, utf8proc_NFC);
    values.append_range(descriptor.numbers.values | std::views::transform(format_round_trip));
    if (std::ssize(values) != item_count || !are_distinct(values)) values.clear();
    return values;
}

/// Returns the rsatoolbox descriptors in `group`, except `index`, that have `item_count` distinct values: the string
/// descriptors or, if there are none, the numeric ones.
inline std::vector<Variable> find_unique_descriptors(const std::vector<Variable>& variables, const std::string& group,
                                                     Index item_count) {
    std::vector<Variable> descriptors;
    for (const Variable& variable : variables) {
        if (Path(variable.name).parent_path() != group || variable.name == group + "/index") continue;
        Variable descriptor = variable;
        descriptor.texts = get_distinct_values(variable, item_count);
        if (!descriptor.texts.empty()) descriptors.push_back(std::move(descriptor));
    }
    if (!std::ranges::all_of(descriptors, &Variable::is_numeric))
        std::erase_if(descriptors, std::mem_fn(&Variable::is_numeric));
    return descriptors;
}

/// `source.variable` selects the pattern descriptor, and `index` selects none. By default it is the only one with
/// distinct values, or else `index`, which rsatoolbox permutes when it reorders the conditions.
inline std::vector<std::string> find_rsatoolbox_labels(const std::vector<Variable>& variables,
                                                       const ArraySource& source, Index condition_count) {
    const auto find_values = [&](const std::string& name) {
        const Variable* descriptor = find_variable(variables, "pattern_descriptors/" + name);
        return descriptor == nullptr ? std::vector<std::string>{} : get_distinct_values(*descriptor, condition_count);
    };
    if (source.variable == "index") return {};
    if (!source.variable.empty()) {
        std::vector<std::string> labels = find_values(source.variable);
        if (labels.empty())
            fail("there is no pattern descriptor \"{}\" with a distinct value for each condition", source.variable);
        return labels;
    }
    const std::vector<Variable> descriptors =
        find_unique_descriptors(variables, "pattern_descriptors", condition_count);
    if (descriptors.size() > 1) {
        fail("the condition labels are ambiguous: both {} and {} qualify; choose one, as in {}:{}", descriptors[0].name,
             descriptors[1].name, source.path.filename().string(), Path(descriptors[0].name).filename().string());
    }
    return descriptors.empty() ? find_values("index") : descriptors[0].texts;
}

inline NamedRdms extract_rsatoolbox_rdms(const std::vector<Variable>& variables, const ArraySource& source) {
    const auto rows = find_variable(variables, "dissimilarities")->numbers.rows();
    const std::vector<std::string> labels =
        find_rsatoolbox_labels(variables, source, Rdm::infer_condition_count(rows.cols()));
    NamedRdms named_rdms{{}, std::vector<std::string>(rows.rows())};
    for (Index row = 0; row < rows.rows(); ++row)
        named_rdms.rdms.emplace_back(std::vector(rows.row(row).begin(), rows.row(row).end()), labels);
    for (const Variable& names : find_unique_descriptors(variables, "rdm_descriptors", rows.rows())) {
        if (named_rdms.names[0].empty() || names.name.ends_with("/name")) named_rdms.names = names.texts;
    }
    return named_rdms;
}

/// Returns the index in `column_names` of each of `row_names`, or an empty vector unless they name the same conditions.
/// Case is ignored. A number matches by value, and with the prefix X that R adds to a numeric column name.
inline std::vector<Index> match_columns_to_rows(const std::vector<std::string>& row_names,
                                                const std::vector<std::string>& column_names) {
    if (row_names == column_names) return make_indices(std::ssize(row_names));
    const auto make_key = [](const std::string& name) {
        return parse_number(name.substr(name.starts_with('X') ? 1 : 0))
            .transform(format_round_trip)
            .value_or(fold_text(name));
    };
    std::map<std::string, Index> index_by_key;
    for (Index column = 0; column < std::ssize(column_names); ++column)
        index_by_key.try_emplace(make_key(column_names[column]), column);
    std::vector<Index> indices;
    for (const std::string& name : row_names) {
        const auto entry = index_by_key.extract(make_key(name));
        if (entry.empty()) return {};
        indices.push_back(entry.mapped());
    }
    return index_by_key.empty() ? indices : std::vector<Index>{};
}

/// Returns the labels of a square RDM whose two axes have different names. A counting sequence is then a default index.
inline const std::vector<std::string>& select_axis_labels(const std::vector<std::string>& row_names,
                                                          const std::vector<std::string>& column_names) {
    if (column_names.empty()) return row_names;
    if (row_names.empty() || is_numbered_sequence(row_names, 0)) return column_names;
    if (is_counting_sequence(column_names)) return row_names;
    if (is_counting_sequence(row_names)) return column_names;
    const auto [row, column] = std::ranges::mismatch(row_names, column_names);
    fail(R"(row {} has the label "{}", but the corresponding column has "{}")", row - row_names.begin() + 1, *row,
         *column);
}

/// A square table is one RDM, whose rows and columns are conditions. Otherwise each row is an RDM.
inline NamedRdms extract_text_rdms(const std::vector<Variable>& variables) {
    const Array& numbers = variables[0].numbers;
    const std::vector<std::string> row_names = find_texts(variables, {"labels"});
    const std::vector<std::string> column_names = find_texts(variables, {"columns"});
    const std::vector<Index> column_order = match_columns_to_rows(row_names, column_names);
    const bool is_single_rdm = is_single_square_rdm(numbers);
    // A stack of n vectors of n pairs may have the same counting sequence on both axes.
    const bool are_axes_counting = is_counting_sequence(row_names) && is_counting_sequence(column_names);
    if (!column_order.empty() && (is_single_rdm || !are_axes_counting))
        return {{Rdm::from_square(Matrix<double>(numbers.rows()(Eigen::all, column_order)), row_names)}, {""}};
    if (is_single_rdm) return {{Rdm::from_square(numbers.rows(), select_axis_labels(row_names, column_names))}, {""}};
    NamedRdms named_rdms{convert_to_rdms(numbers), row_names};
    if (row_names.size() != named_rdms.rdms.size() || is_numbered_sequence(row_names, 0))
        named_rdms.names.assign(named_rdms.rdms.size(), "");
    return named_rdms;
}

}  // namespace detail
}  // namespace dorsal
