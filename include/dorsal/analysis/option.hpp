#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>
#include <variant>
#include <vector>

#include "dorsal/core/edit_distance.hpp"

// Each analysis declares its options once, as a table from which its flags and its TOML keys are both derived.

namespace dorsal {

using OptionValue = std::variant<bool*, Index*, std::uint64_t*, double*, std::optional<double>*, std::string*,
                                 std::vector<std::string>*, std::vector<Index>*, std::vector<double>*>;

/// What the value of an option names. A study resolves paths against its own directories.
enum class OptionRole {
    setting,
    input_path,
    output_path,
    name_or_input_path,  ///< A path if it contains a dot or a slash, and otherwise the name of something built in.
};

struct Option {
    std::string name;   ///< The TOML key. The flag is the same, with hyphens for underscores.
    OptionValue value;  ///< A field of the options struct. Its initial value is the default.
    std::string help;
    OptionRole role = OptionRole::setting;
    bool is_required = false;
    bool is_positional = false;
    double min_value = -HUGE_VAL;
    double max_value = HUGE_VAL;
    std::size_t value_count = 0;          ///< The required length of a list; 0 for any.
    std::vector<std::string> choices{};   ///< The valid strings; empty for any.
    std::vector<std::string> needs{};     ///< Options that must be given with this one.
    std::vector<std::string> excludes{};  ///< Options that must not be.
    std::string group{};                  ///< The heading in --help.
    std::function<void()> validate{};     ///< A further check if the option is given, which throws `InputError`.
};

using OptionTable = std::vector<Option>;

/// Appends `options` to `table`, under the heading `group`.
inline void append_options(OptionTable& table, const std::string& group, OptionTable options) {
    for (Option& option : options) {
        option.group = group;
        table.push_back(std::move(option));
    }
}

/// Returns `name` as it is written on a command line, such as `--hold-out`.
inline std::string format_flag(std::string name) {
    std::ranges::replace(name, '_', '-');
    return "--" + name;
}

namespace detail {

template <class T>
void validate_option_value(const Option& option, const T& value) {
    if constexpr (std::same_as<T, std::string>) {
        if (!option.choices.empty() && !std::ranges::contains(option.choices, value))
            fail("invalid value \"{}\"{}", value, format_suggestion(value, option.choices));
    } else if constexpr (std::ranges::range<T>) {
        if (option.value_count > 0 && value.size() != option.value_count)
            fail("expected {} values; got {}", option.value_count, value.size());
        for (const auto& item : value) validate_option_value(option, item);
    } else if constexpr (std::same_as<T, std::optional<double>>) {
        validate_option_value(option, value.value());
    } else if (const auto number = static_cast<double>(value);
               !(number >= option.min_value && number <= option.max_value)) {
        fail("the value must be in [{:g}, {:g}]; got {:g}", option.min_value, option.max_value, number);
    }
}

}  // namespace detail

/// Validates the options that the user gave, which are `given_names`. Messages name an option by `format_name(name)`.
inline void validate_options(const OptionTable& table, const std::vector<std::string>& given_names,
                             std::string (*format_name)(std::string)) {
    const auto is_given = [&](const std::string& name) { return std::ranges::contains(given_names, name); };
    for (const Option& option : table) {
        const std::string name = format_name(option.name);
        if (!is_given(option.name)) {
            if (option.is_required) fail("{} is required", name);
            continue;
        }
        with_error_context(name, [&] {
            std::visit([&](const auto* value) { detail::validate_option_value(option, *value); }, option.value);
            if (option.validate) option.validate();
        });
        for (const std::string& other : option.needs) {
            if (!is_given(other)) fail("{} requires {}", name, format_name(other));
        }
        for (const std::string& other : option.excludes) {
            if (is_given(other)) fail("{} excludes {}", name, format_name(other));
        }
    }
}

}  // namespace dorsal
