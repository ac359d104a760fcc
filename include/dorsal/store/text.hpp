#pragma once

#include <algorithm>
#include <charconv>
#include <optional>

#include "dorsal/store/files.hpp"

// Utilities shared by the readers of text files.

namespace dorsal::detail {

/// Returns the content of the file, without any byte-order mark.
inline std::string read_text(const Path& path, std::uintmax_t max_mebibytes) {
    std::ifstream in = open_input(path);
    std::error_code size_error;
    if (const auto size = std::filesystem::file_size(path, size_error); !size_error && size > max_mebibytes << 20U)
        fail("the file has {} bytes, which exceeds the limit of {} MiB", size, max_mebibytes);
    std::ostringstream buffer;
    buffer << in.rdbuf();
    std::string text = std::move(buffer).str();
    if (text.starts_with("\ufeff")) text.erase(0, 3);
    return text;
}

/// Parses all of `text` as a number, with a decimal point or comma. The result may be NaN or infinite.
inline std::optional<double> parse_number(std::string text) {
    std::ranges::replace(text, ',', '.');
    if (text.starts_with("\u2212")) text.replace(0, 3, "-");
    double value = 0;
    const char* end = text.data() + text.size();
    const std::from_chars_result parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
    return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace dorsal::detail
