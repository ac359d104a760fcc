#pragma once

#include <glob.h>

#include <map>
#include <span>

#include "dorsal/store/files.hpp"

// File name patterns. Each wildcard ({subject}, {region} or *) matches part of one path component.

namespace dorsal::study {

struct GlobMatch {
    std::string source;  ///< The path, followed by the pattern's :variable suffix, if any.
    std::map<std::string, std::string> captures{};

    std::string get_capture(const std::string& name) const { return captures.contains(name) ? captures.at(name) : ""; }
};

namespace detail {

/// Returns the length of the wildcard at the start of `pattern`, or 0 if there is none.
inline std::size_t get_wildcard_length(std::string_view pattern) {
    for (const std::string_view wildcard : {"*", "{subject}", "{region}"}) {
        if (pattern.starts_with(wildcard)) return wildcard.size();
    }
    return 0;
}

/// Wildcards are non-greedy, from left to right. A repeated {subject} or {region} must match the same text.
inline bool match_pattern(std::string_view pattern, std::string_view text,
                          std::map<std::string, std::string>& captures) {
    while (!pattern.empty() && get_wildcard_length(pattern) == 0) {
        if (!text.starts_with(pattern[0])) return false;
        pattern.remove_prefix(1);
        text.remove_prefix(1);
    }
    if (pattern.empty()) return text.empty();
    const std::string wildcard(pattern.substr(0, get_wildcard_length(pattern)));
    const bool is_bound = wildcard != "*" && captures.contains(wildcard);
    for (std::size_t length = wildcard == "*" ? 0 : 1; length <= std::min(text.find('/'), text.size()); ++length) {
        if (is_bound && captures[wildcard] != text.substr(0, length)) continue;
        captures[wildcard] = text.substr(0, length);
        if (match_pattern(pattern.substr(wildcard.size()), text.substr(length), captures)) return true;
    }
    if (!is_bound) captures.erase(wildcard);
    return false;
}

inline std::string normalize_separators(std::string path) {
    std::ranges::replace(path, '\\', '/');
    return path;
}

}  // namespace detail

/// Returns `pattern` under `base_directory`, with its wildcards replaced by the captures of `match`. An empty `pattern`
/// gives an empty string.
inline std::string expand_placeholders(const Path& base_directory, const std::string& pattern,
                                       const GlobMatch& match = {}) {
    std::string path;
    for (std::string_view remaining = pattern; !remaining.empty();) {
        const std::string token(remaining.substr(0, std::max<std::size_t>(detail::get_wildcard_length(remaining), 1)));
        if (token.size() > 1 && !match.captures.contains(token))
            fail("{}: the wildcard {} has no value; the pattern of the data files must contain it too", pattern, token);
        path += token.size() > 1 ? match.captures.at(token) : token;
        remaining.remove_prefix(token.size());
    }
    return path.empty() ? "" : (base_directory / detail::normalize_separators(path)).string();
}

/// Returns the matches, sorted by path. If `source_pattern` has no wildcard, the file need not exist.
inline std::vector<GlobMatch> find_files(const Path& base_directory, const std::string& source_pattern) {
    constexpr std::size_t max_file_count = 100'000;
    constexpr int max_wildcard_count = 5;
    const std::string text = detail::normalize_separators(source_pattern);
    const std::size_t colon_index = text.find(':', text.rfind('.', text.rfind(':')));
    const std::string pattern = text.substr(0, colon_index);
    const auto escape_character = [](char character) {
        const bool is_special = std::string_view("*?[\\").contains(character);
        return is_special ? std::string{'\\', character} : std::string{character};
    };
    const std::string prefix =
        Path(pattern).is_absolute() || base_directory.empty() ? "" : (base_directory / "").string();
    std::string glob_pattern;
    for (const char character : prefix) glob_pattern += escape_character(character);
    int wildcard_count = 0;
    for (std::string_view remaining = pattern; !remaining.empty();
         remaining.remove_prefix(std::max<std::size_t>(detail::get_wildcard_length(remaining), 1))) {
        wildcard_count += detail::get_wildcard_length(remaining) > 0 ? 1 : 0;
        glob_pattern += detail::get_wildcard_length(remaining) > 0 ? "*" : escape_character(remaining[0]);
    }
    if (wildcard_count == 0) return {{prefix + text}};
    if (wildcard_count > max_wildcard_count)
        fail("{}: the pattern has {} wildcards; the limit is {}", source_pattern, wildcard_count, max_wildcard_count);
    glob_t paths{};
    glob(glob_pattern.c_str(), GLOB_NOSORT, nullptr, &paths);
    const std::unique_ptr<glob_t, void (*)(glob_t*)> paths_guard(&paths, globfree);
    if (paths.gl_pathc > max_file_count)
        fail("{}: the pattern matches {} files; the limit is {}", source_pattern, paths.gl_pathc, max_file_count);
    std::vector<GlobMatch> files;
    for (const std::string path : std::span(paths.gl_pathv, paths.gl_pathc)) {
        GlobMatch file{path + text.substr(pattern.size())};
        if (detail::match_pattern(pattern, std::string_view(path).substr(prefix.size()), file.captures))
            files.push_back(file);
    }
    if (files.empty()) fail<FileError>("no file matches {}{}", prefix, pattern);
    std::ranges::sort(files, [](const GlobMatch& a, const GlobMatch& b) { return a.source < b.source; });
    return files;
}

}  // namespace dorsal::study
