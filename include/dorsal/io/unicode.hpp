#pragma once

#include <utf8proc.h>

#include <array>
#include <memory>

#include "dorsal/core/index.hpp"
#include "dorsal/store/text.hpp"

// Reading, converting and comparing UTF-8.

namespace dorsal::detail {

/// Applies one of utf8proc's normalisations.
inline std::string normalise_unicode(const std::string& text, utf8proc_uint8_t* (*normalise)(const utf8proc_uint8_t*)) {
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> result(
        normalise(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
    if (!result || text.find('\0') != std::string::npos) fail("the text is not valid UTF-8");
    return reinterpret_cast<const char*>(result.get());
}

/// Returns a comparison key that is equal for strings that differ only in case, character width or a final full stop.
inline std::string fold_text(const std::string& text) {
    const std::string folded = normalise_unicode(text, utf8proc_NFKC_Casefold);
    return folded.substr(0, folded.size() - (folded.ends_with('.') ? 1 : 0));
}

/// Removes leading and trailing whitespace, including no-break spaces.
inline std::string trim_whitespace(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";
    const auto is_space = [](char character) {
        return character == ' ' || character == '\t' || character == '\r' || character == '\n';
    };
    while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break_space)))
        text.remove_prefix(is_space(text.front()) ? 1 : no_break_space.size());
    while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break_space)))
        text.remove_suffix(is_space(text.back()) ? 1 : no_break_space.size());
    return std::string(text);
}

/// Encodes `code_points` without the trailing NULs and spaces that pad a fixed-width string.
inline std::string encode_utf8(std::vector<utf8proc_int32_t> code_points) {
    while (!code_points.empty() && (code_points.back() == 0 || code_points.back() == ' ')) code_points.pop_back();
    std::string text;
    for (const utf8proc_int32_t code_point : code_points) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
    }
    return text;
}

inline std::vector<utf8proc_int32_t> decode_utf8(std::string_view text) {
    std::vector<utf8proc_int32_t> code_points(text.size());
    const utf8proc_ssize_t count =
        utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), code_points.data(),
                           std::ssize(code_points), static_cast<utf8proc_option_t>(0));
    if (count < 0) fail("the text is not valid UTF-8");
    code_points.resize(count);
    return code_points;
}

/// The text is validated but not normalised, since file names in it must keep their bytes.
inline std::string read_utf8(const Path& path) {
    std::string text = read_text(path, 256);
    const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    for (Index offset = 0; offset < std::ssize(text);) {
        utf8proc_int32_t code_point = 0;
        offset += utf8proc_iterate(bytes + offset, std::ssize(text) - offset, &code_point);
        if (code_point <= 0)
            fail("the file is not UTF-8 text; save it as UTF-8, which spreadsheets call \"CSV UTF-8\"");
    }
    return text;
}

}  // namespace dorsal::detail
