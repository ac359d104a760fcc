#pragma once

#include <cmath>

#include "dorsal/io/variable_filter.hpp"

// Condition labels and other strings that are stored beside an array.

namespace dorsal {
namespace detail {

/// Returns the strings of the top-level variable that matches the earliest of `names`, case-insensitively.
inline std::vector<std::string> find_texts(const std::vector<Variable>& variables,
                                           std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        for (const Variable& variable : variables) {
            if (variable.texts.empty() || fold_text(variable.name) != name) continue;
            std::vector<std::string> texts = variable.texts;
            for (std::string& text : texts) text = normalise_unicode(text, utf8proc_NFC);
            return texts;
        }
    }
    return {};
}

/// Whether `variable` is a vector of labels, or one label of a cell array. A lone scalar is a count, not a label.
inline bool has_label_values(const Variable& variable) {
    if (!std::ranges::contains(label_variable_names, fold_variable_name(variable.name))) return false;
    const std::size_t value_count = variable.numbers.values.size() + variable.texts.size();
    if (variable.name.ends_with('}')) return value_count == 1;
    return value_count > 1 && is_vector_shape(variable.numbers.extents);
}

/// An integer has no decimal point or exponent, and NaN is the missing label.
inline std::string format_numeric_label(double value) {
    if (std::isnan(value)) return "n/a";
    return value == std::trunc(value) ? format_text("{:.0f}", value + 0.0) : format_text("{:.7g}", value);
}

/// Returns the numeric vector or the cell array `name` as strings; an empty vector unless every element is a label.
inline std::vector<std::string> format_label_values(const std::vector<Variable>& variables, std::string_view name) {
    std::vector<std::string> labels;
    for (const Variable& variable : variables) {
        if (fold_variable_name(variable.name) != name) continue;
        if (!has_label_values(variable)) return {};
        std::ranges::transform(variable.numbers.values, std::back_inserter(labels), format_numeric_label);
        for (const std::string& text : variable.texts) labels.push_back(normalise_unicode(text, utf8proc_NFC));
    }
    return labels;
}

}  // namespace detail

inline const std::vector<std::string>& texts_in(const std::vector<Variable>& variables, const std::string& name) {
    for (const Variable& variable : variables) {
        if (variable.name == name && !variable.texts.empty()) return variable.texts;
    }
    fail("there is no text variable named \"{}\"", name);
}

/// Returns the variable `labels`, `conditions`, `stimuli` or `stimuli_name` as strings, or an empty vector. Text takes
/// precedence over numbers. Throws if the only such variable cannot be decoded, such as a pickled array.
inline std::vector<std::string> find_labels(const std::vector<Variable>& variables) {
    for (const std::string_view name : detail::label_variable_names) {
        if (auto labels = detail::find_texts(variables, {name}); !labels.empty()) return labels;
    }
    for (const std::string_view name : detail::label_variable_names) {
        if (auto labels = detail::format_label_values(variables, name); !labels.empty()) return labels;
    }
    for (const Variable& variable : variables) {
        if (variable.is_undecodable &&
            std::ranges::contains(detail::label_variable_names, detail::fold_variable_name(variable.name))) {
            fail(
                "cannot read the condition labels in {}; save them as strings, with astype(str) in NumPy or cellstr "
                "in MATLAB",
                variable.format_summary());
        }
    }
    return {};
}

}  // namespace dorsal
