#pragma once

#include "dorsal/io/unicode.hpp"
#include "dorsal/store/array.hpp"

namespace dorsal {

/// One array of a file. Nested arrays are named in the syntax of the format: `data.trial{2}`, `group/dataset`.
struct Variable {
    std::string name;
    Array numbers{};
    std::vector<std::string> texts{};
    std::string content_description{};  ///< Such as "text"; the shape, if not loaded. Empty for loaded real numbers.
    bool is_undecodable = false;        ///< The element type is unsupported, or the read failed.

    static Variable from_texts(std::string name, std::vector<std::string> texts) {
        return {std::move(name), {}, std::move(texts), "text"};
    }

    static Variable from_undecodable(std::string name, std::string description) {
        return {.name = std::move(name), .content_description = std::move(description), .is_undecodable = true};
    }

    bool is_numeric() const { return content_description.empty(); }
    std::string format_summary() const {
        return format_text("{} ({})", name, is_numeric() ? numbers.shape() : content_description);
    }
};

namespace detail {

/// Returns the product of `extents`, and throws if it exceeds Array::max_element_count. Call it before allocating.
inline Index validate_element_count(const std::vector<Index>& extents, std::string_view name = "the array") {
    double count = 1;
    for (const Index extent : extents) count *= extent < 0 ? HUGE_VAL : static_cast<double>(extent);
    if (!(count <= Array::max_element_count))
        fail("{} has shape {}, but an array may have at most 2^31 elements", name, join(extents, " x "));
    return static_cast<Index>(count);
}

/// Returns a list of one element, without the copy that an initializer list makes.
inline std::vector<Variable> make_variable_list(Variable variable) {
    std::vector<Variable> variables;
    variables.push_back(std::move(variable));
    return variables;
}

}  // namespace detail
}  // namespace dorsal
