#pragma once

#include "dorsal/stimuli/pose.hpp"
#include "dorsal/store/text.hpp"

// Parsing utilities for the BVH and AMC readers.

namespace dorsal::stimuli::detail {

inline std::string read_motion_text(const Path& path) {
    std::string text = dorsal::detail::read_text(path, 1024);
    if (text.contains('\0')) fail("the file is not UTF-8 text: it contains a NUL byte");
    return text;
}

/// Splits text into whitespace-separated tokens. Error messages include the line number.
class Tokenizer {
public:
    explicit Tokenizer(std::string text) : text_(std::move(text)) {}

    /// Returns an empty view at the end of the file.
    std::string_view peek_token() {
        offset_ = std::min(text_.find_first_not_of(whitespace, offset_), text_.size());
        return std::string_view(text_).substr(offset_, text_.find_first_of(whitespace, offset_) - offset_);
    }

    std::string_view read_token() {
        const std::string_view token = peek_token();
        if (token.empty()) fail("the file is truncated");
        offset_ += token.size();
        return token;
    }

    /// Consumes the next token if it equals `token`, ignoring case. `token` must be in lower case.
    bool consume_if(std::string_view token) {
        const std::string_view actual = peek_token();
        const bool is_match =
            std::ranges::equal(actual, token, [](unsigned char a, char b) { return std::tolower(a) == b; });
        offset_ += is_match ? token.size() : 0;
        return is_match;
    }

    void expect_token(std::string_view token) {
        if (!consume_if(token)) fail_unexpected_token(format_text("\"{}\"", token));
    }

    double read_number() {
        const std::optional<double> value = dorsal::detail::parse_number(std::string(peek_token()));
        if (!value || !std::isfinite(*value)) fail_unexpected_token("a number");
        read_token();
        return *value;
    }

    Eigen::Vector3d read_point() {
        return Eigen::Vector3d(std::array{read_number(), read_number(), read_number()}.data());
    }

    bool has_token_on_line() const {
        const std::size_t token_offset = text_.find_first_not_of(" \t", offset_);
        return token_offset < text_.size() && text_[token_offset] != '\n' && text_[token_offset] != '\r';
    }

    /// `subject` names the content of the line.
    void expect_line_end(std::string_view subject) {
        if (has_token_on_line()) fail_unexpected_token(format_text("the end of {}", subject));
    }

    /// Returns the remaining tokens of the current line.
    std::vector<std::string> read_line() {
        std::vector<std::string> tokens;
        while (has_token_on_line()) tokens.emplace_back(read_token());
        return tokens;
    }

    [[noreturn]] void fail_unexpected_token(const std::string& expected) {
        const std::string_view actual = peek_token();
        if (actual.empty()) fail("the file is truncated: expected {}, but reached the end of the file", expected);
        fail("line {}: expected {}; got \"{}\"", 1 + std::count(text_.data(), text_.data() + offset_, '\n'), expected,
             actual.substr(0, 40));
    }

private:
    static constexpr const char* whitespace = " \t\r\n";

    std::string text_;
    std::size_t offset_ = 0;
};

/// Returns 0, 1 or 2 for x, y or z in either case.
inline Index parse_axis(char character) {
    const Index axis = std::tolower(static_cast<unsigned char>(character)) - 'x';
    if (axis < 0 || axis > 2) fail("an axis must be x, y or z; got \"{}\"", character);
    return axis;
}

inline Eigen::Matrix3d make_axis_rotation(Index axis, double radians) {
    return Eigen::AngleAxisd(radians, Eigen::Vector3d::Unit(axis)).toRotationMatrix();
}

}  // namespace dorsal::stimuli::detail
