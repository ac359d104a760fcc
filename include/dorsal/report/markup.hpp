#pragma once

#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "dorsal/stats/resampling.hpp"

namespace dorsal::report {

/// HTML or SVG that is safe to embed. Plain strings are always escaped, so user input cannot inject markup.
struct Markup {
    std::string code{};
    double width = 0;  ///< Of a whole drawing.
    double height = 0;

    Markup& operator+=(const Markup& other) {
        code += other.code;
        return *this;
    }
};

inline Markup escape_text(std::string_view text) {
    Markup escaped;
    for (const char character : text) {
        if (std::string_view("&<>\"'").find(character) != std::string_view::npos) {
            escaped.code += format_text("&#{};", int{character});
        } else {
            escaped.code +=
                static_cast<unsigned char>(character) < ' ' ? ' ' : character;  // XML forbids control characters.
        }
    }
    return escaped;
}

struct Attribute {
    Attribute(std::string_view name, std::string_view value)
        : code(format_text(" {}=\"{}\"", name, escape_text(value).code)) {}
    Attribute(std::string_view name, double value) : Attribute(name, format_text("{:g}", value)) {}
    Attribute(std::string_view name, std::integral auto value) : Attribute(name, std::to_string(value)) {}

    std::string code;
};

inline Markup make_element(std::string_view tag, std::initializer_list<Attribute> attributes,
                           const Markup& content = {}) {
    std::string opening_tag(tag);
    for (const Attribute& attribute : attributes) opening_tag += attribute.code;
    return {format_text("<{}>{}</{}>\n", opening_tag, content.code, tag)};
}

inline Markup make_element(std::string_view tag, std::initializer_list<Attribute> attributes, std::string_view text) {
    return make_element(tag, attributes, escape_text(text));
}

inline std::string decimals(double value, int decimal_count) {
    return std::isnan(value) ? "undefined" : format_text("{:.{}f}", value, decimal_count);
}

inline std::string span(const Interval& interval, int decimal_count = 3) {
    return std::isnan(interval.low)
               ? "undefined"
               : decimals(interval.low, decimal_count) + " to " + decimals(interval.high, decimal_count);
}

inline std::string format_p_value(double p) {
    return std::isnan(p) ? "-" : format_text("{:.2g}", p);
}

inline std::string format_percent(double fraction) {
    return decimals(100 * fraction, 1) + (std::isnan(fraction) ? "" : "%");
}

}  // namespace dorsal::report
