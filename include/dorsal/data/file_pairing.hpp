#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>
#include <vector>

#include "dorsal/core/error.hpp"

// Pairs two lists of files by the numbers and words that vary within each list.

namespace dorsal {
namespace detail {

using NameTokens = std::vector<std::string>;

inline bool is_number_token(const std::string& token) {
    return std::isdigit(static_cast<unsigned char>(token.front())) != 0;
}

/// Splits `file`, without its extension, into lowercase words and numbers without leading zeros.
inline NameTokens tokenize_file_name(std::filesystem::path file) {
    if (file.extension() == ".gz") file.replace_extension();
    const auto classify = [](unsigned char code) {
        if (std::isdigit(code) != 0) return '0';
        return std::isalpha(code) != 0 || code >= 0x80 ? 'a' : ' ';
    };
    const std::string text = file.replace_extension().string();
    NameTokens tokens;
    for (const auto chunk : text | std::views::chunk_by([&](char a, char b) { return classify(a) == classify(b); })) {
        if (classify(chunk.front()) == ' ') continue;
        std::string token;
        for (const unsigned char code : chunk) token += static_cast<char>(std::tolower(code));
        tokens.push_back(token.substr(std::min(token.find_first_not_of('0'), token.size() - 1)));
    }
    return tokens;
}

/// A number that varies between the files of a list.
struct NumberField {
    std::string prefix;  ///< The last constant word before the number, such as "run".
    NameTokens values;   ///< One per file.
};

/// The parts of a list's file names that vary.
struct VaryingParts {
    explicit VaryingParts(const std::vector<std::string>& files) : words(files.size()) {
        std::vector<NameTokens> names(files.size());
        std::ranges::transform(files, names.begin(), tokenize_file_name);
        std::map<std::pair<std::string, int>, NameTokens> values_by_field;
        std::vector<std::pair<std::string, int>> field_order;
        for (std::size_t file = 0; file < names.size(); ++file) {
            std::map<std::string, int> word_counts;
            std::map<std::string, int> number_counts;
            std::string prefix;
            for (const std::string& token : names[file]) {
                if (is_number_token(token)) {
                    const std::pair field{prefix, number_counts[prefix]++};
                    values_by_field[field].push_back(token);
                    if (file == 0) field_order.push_back(field);
                    continue;
                }
                const int count = ++word_counts[token];
                const auto has_token = [&](const NameTokens& name) { return std::ranges::count(name, token) >= count; };
                if (std::ranges::all_of(names, has_token))
                    prefix = token;
                else
                    words[file].insert(token);
            }
        }
        for (const auto& field : field_order) {
            const NameTokens& values = values_by_field[field];
            if (values.size() == files.size() && std::ranges::count(values, values[0]) < std::ssize(values))
                numbers.push_back({field.first, values});
        }
    }

    bool contains_word(const std::string& word) const {
        return std::ranges::any_of(words, [&](const auto& file_words) { return file_words.contains(word); });
    }

    std::vector<NumberField> numbers;
    std::vector<std::set<std::string>> words;  ///< Of each file.
};

inline std::size_t count_shared_values(const NumberField& first, const NumberField& second) {
    const std::set<std::string> values(first.values.begin(), first.values.end());
    return std::ranges::count_if(values,
                                 [&](const auto& value) { return std::ranges::contains(second.values, value); });
}

/// Returns whether both fields have the same prefix, and either share a value or are a BIDS entity.
inline bool is_same_named_field(const NumberField& first, const NumberField& second) {
    const bool is_entity = first.prefix == "sub" || first.prefix == "run";
    return first.prefix == second.prefix && (is_entity || count_shared_values(first, second) > 0);
}

/// Returns whether the fields have mostly the same values, unless they differ by a constant, as 0- and 1-based do.
inline bool is_same_valued_field(const NumberField& first, const NumberField& second) {
    if (std::ranges::is_permutation(first.values, second.values)) return true;
    std::set<double> offsets;
    for (const auto& [a, b] : std::views::zip(first.values, second.values)) offsets.insert(std::stod(a) - std::stod(b));
    const std::size_t file_count = first.values.size();
    return offsets.size() > 1 && count_shared_values(second, second) == file_count &&
           2 * count_shared_values(first, second) > file_count;
}

/// Returns each file's key: the varying words that `other` has too, or else all its varying words.
inline NameTokens make_word_keys(const VaryingParts& parts, const VaryingParts& other) {
    NameTokens keys(parts.words.size());
    bool has_shared_word = false;
    for (const auto& [key, words] : std::views::zip(keys, parts.words)) {
        std::set<std::string> shared_words = words;
        std::erase_if(shared_words, [&](const std::string& word) { return !other.contains_word(word); });
        has_shared_word = has_shared_word || !shared_words.empty();
        key = join(shared_words.empty() ? words : shared_words, " ");
    }
    return has_shared_word ? keys : NameTokens(keys.size());
}

/// Returns a key for each file of both lists, made of the varying parts that the lists have in common.
inline std::pair<NameTokens, NameTokens> make_pairing_keys(VaryingParts first, VaryingParts second) {
    std::pair keys{make_word_keys(first, second), make_word_keys(second, first)};
    const auto consume_field = [](const NumberField field, VaryingParts& parts, NameTokens& file_keys) {
        for (const auto& [key, value] : std::views::zip(file_keys, field.values)) key += " " + value;
        std::erase_if(parts.numbers, [&](const NumberField& other) { return other.values == field.values; });
    };
    for (const auto is_same_field : {is_same_named_field, is_same_valued_field}) {
        for (std::size_t index = 0; index < first.numbers.size();) {
            const auto match = std::ranges::find_if(
                second.numbers, [&](const NumberField& field) { return is_same_field(first.numbers[index], field); });
            if (match == second.numbers.end()) {
                ++index;
                continue;
            }
            consume_field(first.numbers[index], first, keys.first);
            consume_field(*match, second, keys.second);
            index = 0;
        }
    }
    return keys;
}

}  // namespace detail

/// Returns `files` in the order of `reference_files`, paired by the parts of their names that vary: `run-1` with
/// `run-01`. Keeps the given order if the lists have no such part in common. Throws an `InputError` if their lengths
/// differ, or if the names contradict the given order and determine no other.
inline std::vector<std::string> pair_files(const std::vector<std::string>& reference_files,
                                           const std::vector<std::string>& files) {
    if (files.size() != reference_files.size())
        fail("expected one file for each of the {} files {}; got {}", reference_files.size(), join(reference_files),
             files.size());
    const auto [reference_keys, keys] =
        detail::make_pairing_keys(detail::VaryingParts(reference_files), detail::VaryingParts(files));
    if (keys == reference_keys) return files;
    std::vector<std::string> paired_files;
    paired_files.reserve(files.size());
    for (const auto& [reference_file, key] : std::views::zip(reference_files, reference_keys)) {
        const auto match_count = std::ranges::count(keys, key);
        if (match_count != 1)
            fail(
                "{}: cannot pair the files by name: {} of {} match the part of this name that varies; rename the "
                "files, or correct the list",
                reference_file, match_count, join(files));
        paired_files.push_back(files[std::ranges::find(keys, key) - keys.begin()]);
        if (std::ranges::count(reference_keys, key) > 1)
            fail("{}: cannot pair the files by name: it matches several of {}; rename the files, or correct the list",
                 paired_files.back(), join(reference_files));
    }
    return paired_files;
}

}  // namespace dorsal
