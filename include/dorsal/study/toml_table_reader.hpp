#pragma once

#include <toml++/toml.h>

#include "dorsal/core/edit_distance.hpp"
#include "dorsal/core/labels.hpp"
#include "dorsal/io/csv.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/study/diagnostics.hpp"

namespace dorsal::study::detail {

inline toml::table read_toml(const Path& path) {
    constexpr std::uintmax_t max_file_size = 1U << 20U;
    // Each dot in a key can nest a table, and the parser limits only the nesting depth of arrays.
    constexpr Index max_dot_count = 10'000;
    return with_error_context(path.string(), [&] {
        open_input(path);
        if (const std::uintmax_t file_size = std::filesystem::file_size(path); file_size > max_file_size)
            fail("the study file has {} bytes; the limit is 1 MiB", file_size);
        const std::string text = dorsal::detail::read_utf8(path);
        if (const Index dot_count = std::count(text.begin(), text.end(), '.'); dot_count > max_dot_count)
            fail("the study file has {} dots; the limit is {}; specify files with wildcard patterns", dot_count,
                 max_dot_count);
        try {
            return toml::parse(text);
        } catch (const toml::parse_error& error) {
            const bool is_escape_error = error.description().find("escape") != std::string_view::npos;
            fail("line {}: {}{}", error.source().begin.line, error.description(),
                 is_escape_error ? "; write paths with / or in 'single quotes'" : "");
        }
    });
}

/// Reads one table of a study file. An invalid value is reported to `diagnostics` and replaced by the default, so that
/// parsing continues.
class TomlTableReader {
public:
    TomlTableReader(const toml::table& table, Diagnostics& diagnostics) : table_(table), diagnostics_(diagnostics) {}

    bool has_key(const std::string& key) {
        known_keys_.push_back(key);
        return table_.contains(key);
    }

    template <class T>
    T get_value(const std::string& key, T value) {
        if (has_key(key))
            diagnostics_.try_invoke(format_key_location(key), [&] { value = convert_node<T>(*table_.get(key)); });
        settings[key] = value;
        return value;
    }

    std::string get_string(const std::string& key, const std::string& default_value = "") {
        return get_value(key, default_value);
    }
    std::vector<std::string> get_strings(const std::string& key) { return get_value(key, std::vector<std::string>()); }

    std::string get_required_string(const std::string& key) {
        if (!table_.contains(key)) report_error("missing required key " + key);
        return get_string(key);
    }

    template <class T>
    T get_number(const std::string& key, T default_value, T min_value, T max_value) {
        const T value = get_value(key, default_value);
        if (value >= min_value && value <= max_value) return value;
        diagnostics_.add_error(format_text("{}: the value must be in [{}, {}]; got {}", format_key_location(key),
                                           min_value, max_value, value));
        return default_value;
    }

    /// Returns the value of `key`, or `default_value` if `validate_value` throws for it.
    template <class Validator>
    std::string get_validated_string(const std::string& key, const std::string& default_value,
                                     const Validator& validate_value) {
        const std::string value = get_string(key, default_value);
        return diagnostics_.try_invoke(format_key_location(key), [&] { validate_value(value); }) ? value
                                                                                                 : default_value;
    }

    /// Returns the index in `names` of the value of `key`. The default is `names[0]`.
    Index get_choice_index(const std::string& key, const std::vector<std::string>& names) {
        const auto find_value_index = [&](const std::string& value) { return find_choice_index(value, names); };
        return find_value_index(get_validated_string(key, names[0], find_value_index));
    }

    std::vector<std::string> get_choices(const std::string& key, const std::vector<std::string>& names) {
        std::vector<std::string> values = get_strings(key);
        std::erase_if(values, [&](const std::string& value) {
            return !diagnostics_.try_invoke(format_key_location(key), [&] { find_choice_index(value, names); });
        });
        return values;
    }

    /// Calls `read_table(reader)` for the table `key`, or for each table of the array `key`, up to `max_count`.
    template <class Function>
    void for_each_table(const std::string& key, std::size_t max_count, const Function& read_table) {
        if (!has_key(key)) return;
        const toml::node& node = *table_.get(key);
        std::vector<const toml::table*> tables{node.as_table()};
        if (node.is_array_of_tables()) {
            tables.clear();
            for (const toml::node& item : *node.as_array()) tables.push_back(item.as_table());
        }
        if (tables[0] == nullptr)
            return diagnostics_.add_error(
                format_text("{}: expected a table, written [{}]", format_key_location(key), key));
        if (tables.size() > max_count)
            return diagnostics_.add_error(
                format_text("{}: got {} tables; the limit is {}", format_key_location(key), tables.size(), max_count));
        for (const toml::table* table : tables) {
            TomlTableReader nested_reader(*table, diagnostics_);
            read_table(nested_reader);
            nested_reader.report_unknown_keys();
            settings[key].push_back(nested_reader.settings);
        }
    }

    /// Suppresses `report_unknown_keys`, for a table whose valid keys could not be determined.
    void accept_all_keys() {
        for (const auto& [key, value] : table_) known_keys_.emplace_back(key.str());
    }

    /// Reports every key that has not been looked up.
    void report_unknown_keys() {
        for (const auto& [key, value] : table_) {
            if (std::ranges::find(known_keys_, key.str()) == known_keys_.end())
                diagnostics_.add_error(format_text("line {}: unknown key \"{}\"{}", value.source().begin.line,
                                                   key.str(),
                                                   format_suggestion(key.str(), Labels(known_keys_).names())));
        }
    }

    std::string format_location() const { return format_text("line {}", table_.source().begin.line); }
    void report_error(const std::string& message) { diagnostics_.add_error(format_location() + ": " + message); }

    Json settings;  ///< Every value that was read, including defaults.

private:
    static Index find_choice_index(const std::string& value, const std::vector<std::string>& names) {
        const auto it = std::ranges::find(names, value);
        if (it == names.end()) fail("invalid value \"{}\"{}", value, format_suggestion(value, names));
        return it - names.begin();
    }

    std::string format_key_location(const std::string& key) const {
        return format_text("line {}, {}", (table_.contains(key) ? *table_.get(key) : table_).source().begin.line, key);
    }

    /// If `T` is a vector, a scalar `node` converts to a vector of one element.
    template <class T>
    static T convert_node(const toml::node& node) {
        if constexpr (std::same_as<T, std::vector<std::string>> || std::same_as<T, std::vector<Index>> ||
                      std::same_as<T, std::vector<double>>) {
            if (!node.is_array()) return {convert_node<typename T::value_type>(node)};
            T items;
            for (const toml::node& item : *node.as_array()) items.push_back(convert_node<typename T::value_type>(item));
            return items;
        } else {
            const std::optional<T> value = node.is_boolean() == std::same_as<T, bool> ? node.value<T>() : std::nullopt;
            if (!value)
                fail("expected {}", std::same_as<T, bool>     ? "true or false"
                                    : std::integral<T>        ? "an integer"
                                    : std::same_as<T, double> ? "a number"
                                                              : "a quoted string");
            return *value;
        }
    }

    const toml::table& table_;
    Diagnostics& diagnostics_;
    std::vector<std::string> known_keys_;
};

}  // namespace dorsal::study::detail
