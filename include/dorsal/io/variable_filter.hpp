#pragma once

#include <functional>

#include "dorsal/io/variable.hpp"

// Variable names, selectors, and the decision of which variables of a file to load.

namespace dorsal::detail {

/// The lowercase names of the variables that hold condition labels, in order of precedence.
inline constexpr auto label_variable_names =
    std::to_array<std::string_view>({"labels", "conditions", "stimuli", "stimuli_name"});

/// `selector` names a variable or one of its containers. It may omit subscripts, or use a colon as a wildcard for one.
inline bool matches_selector(std::string_view selector, std::string_view name) {
    const auto skip_characters = [&](std::size_t count) { name.remove_prefix(std::min(count, name.size())); };
    for (const char character : selector) {
        if (character == '.' && (name.starts_with('(') || name.starts_with('{'))) skip_characters(name.find('.'));
        if (character != ':' && !name.starts_with(character)) return false;
        skip_characters(character == ':' ? name.find_first_not_of("0123456789") : 1);
    }
    return selector.empty() || name.empty() || std::string_view("./({").contains(name[0]);
}

inline std::string strip_subscripts(const std::string& name) {
    std::string stripped;
    bool is_in_subscripts = false;
    for (const char character : name) {
        is_in_subscripts = is_in_subscripts || character == '(' || character == '{';
        if (!is_in_subscripts) stripped += character;
        is_in_subscripts = is_in_subscripts && character != ')' && character != '}';
    }
    return stripped;
}

/// Returns `name` without its subscripts, and with its ASCII letters in lowercase.
inline std::string fold_variable_name(const std::string& name) {
    std::string folded = strip_subscripts(name);
    for (char& character : folded) {
        if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
    }
    return folded;
}

/// Returns the name of the structure or group that contains `name`, with its separator: `data.` for `data.trial{2}`.
inline std::string get_container_prefix(const std::string& name) {
    return name.substr(0, name.find_last_of("./") + 1);
}

/// Whether `name` describes the axes of a sibling array.
inline bool is_metadata_name(const std::string& name) {
    constexpr auto other_names = std::to_array<std::string_view>({"names", "times", "time", "label"});
    const std::string folded = fold_variable_name(name);
    const std::string field = folded.substr(get_container_prefix(folded).size());
    return std::ranges::contains(label_variable_names, field) || std::ranges::contains(other_names, field);
}

inline bool is_vector_shape(const std::vector<Index>& extents) {
    return std::ranges::count_if(extents, [](Index extent) { return extent > 1; }) <= 1;
}

/// Decides which variables a reader loads: those that the selector matches, metadata vectors, and very small arrays.
class VariableFilter {
public:
    /// An empty `selector` matches every variable. With `is_exact_name`, it does not match names that extend it.
    explicit VariableFilter(std::string selector, bool is_exact_name = false)
        : selector_(std::move(selector)), is_exact_name_(is_exact_name) {}

    bool is_selected(const std::string& name) const {
        return is_exact_name_ ? name == selector_ : matches_selector(selector_, name);
    }

    /// Whether the cell array or structure `name` can contain a selected variable, or is metadata.
    bool is_container_required(const std::string& name) const {
        return is_selected(name) || strip_subscripts(selector_).starts_with(strip_subscripts(name)) ||
               is_metadata_name(name);
    }

    /// Returns `read_values()` if the variable is to be loaded, and otherwise a variable that only describes the shape
    /// `read_extents()`. An error propagates for a selected variable, and becomes the description of any other.
    Variable read_variable(const std::string& name, const std::function<std::vector<Index>()>& read_extents,
                           const std::function<Variable()>& read_values) const {
        if (is_selected(name)) return with_error_context(name, read_values);
        try {
            const std::vector<Index> extents = read_extents();
            if (is_small_shape(extents) || (is_metadata_name(name) && is_vector_shape(extents))) return read_values();
            return {.name = name, .content_description = join(extents, " x ")};
        } catch (const Error& error) {
            return Variable::from_undecodable(name, format_text("unreadable: {}", error.what()));
        }
    }

private:
    static bool is_small_shape(const std::vector<Index>& extents) {
        constexpr double max_element_count = 256;
        return std::ranges::fold_left(extents, 1.0, [](double count, Index extent) {
                   return count * static_cast<double>(extent);
               }) <= max_element_count;
    }

    std::string selector_;
    bool is_exact_name_;
};

}  // namespace dorsal::detail
