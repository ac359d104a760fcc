#pragma once

#include <png.h>

#include <array>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <vector>

#include "dorsal/core/index.hpp"
#include "dorsal/report/markup.hpp"

// SVG drawing primitives. Lengths are in CSS pixels.

namespace dorsal::report::svg {

struct Box {
    double x;
    double y;
    double width;
    double height;
};

inline Markup make_drawing(double width, double height, const Markup& content) {
    return {make_element("svg",
                         {{"xmlns", "http://www.w3.org/2000/svg"},
                          {"width", width},
                          {"height", height},
                          {"viewBox", format_text("0 0 {:g} {:g}", width, height)},
                          {"font-family", "sans-serif"},
                          {"font-size", 12}},
                         content)
                .code,
            width, height};
}

inline Markup translate_content(double x, double y, const Markup& content) {
    return make_element("g", {{"transform", format_text("translate({:g} {:g})", x, y)}}, content);
}

/// Draws a horizontal dashed line, which marks a reference level such as chance.
inline Markup draw_dashed_line(double x, double y, double length) {
    return make_element(
        "path",
        {{"d", format_text("M{:g} {:g}h{:g}", x, y, length)}, {"stroke", "#566170"}, {"stroke-dasharray", "4 3"}});
}

inline Markup draw_rectangle(const Box& box, std::string_view fill) {
    return make_element("rect",
                        {{"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}, {"fill", fill}});
}

inline Markup draw_line(double x1, double y1, double x2, double y2, std::string_view stroke) {
    return make_element("line", {{"x1", x1}, {"y1", y1}, {"x2", x2}, {"y2", y2}, {"stroke", stroke}});
}

inline Markup draw_text(double x, double y, std::string_view label, std::string_view anchor, double degrees = 0,
                        std::string_view fill = "#1c2430") {
    return make_element("text",
                        {{"transform", format_text("translate({:g} {:g}) rotate({:g})", x, y, degrees)},
                         {"text-anchor", anchor},
                         {"dominant-baseline", "central"},
                         {"fill", fill}},
                        label);
}

/// Estimates the width in pixels of the longest of `labels` from its byte count.
inline double estimate_label_width(const std::vector<std::string>& labels) {
    std::size_t max_length = 0;
    for (const std::string& label : labels) max_length = std::max(max_length, label.size());
    return 10 + 7 * static_cast<double>(max_length);
}

/// The Okabe-Ito palette, which is distinguishable with colour blindness.
inline const char* get_series_colour(Index series) {
    constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#1c2430"};
    return colours[series % std::ssize(colours)];
}

inline Markup draw_circle(double x, double y, double radius, std::string_view fill, std::string_view stroke = "none") {
    return make_element("circle", {{"cx", x}, {"cy", y}, {"r", radius}, {"fill", fill}, {"stroke", stroke}});
}

/// The marker shape changes after every 7 series, when the colours repeat.
inline Markup draw_marker(double x, double y, Index series) {
    if (series / 7 % 3 == 1) return draw_rectangle({x - 4, y - 4, 8, 8}, get_series_colour(series));
    return draw_circle(x, y, 4, series / 7 % 3 == 0 ? get_series_colour(series) : "none", get_series_colour(series));
}

inline Markup draw_legend(double x, double y, const std::vector<std::string>& names) {
    Markup content;
    for (Index series = 0; series < std::ssize(names); ++series) {
        content += draw_marker(x, y, series);
        content += draw_text(x + 10, y, names[series], "start");
        y += 18;
    }
    return content;
}

/// Grey or RGB pixels, row by row, embedded as a PNG.
inline Markup draw_image(const Box& box, const std::vector<unsigned char>& pixels, Index row_count,
                         Index column_count) {
    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = static_cast<png_uint_32>(column_count);
    header.height = static_cast<png_uint_32>(row_count);
    header.format = std::ssize(pixels) == row_count * column_count ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
        fail("cannot encode a {} x {} image as PNG: {}", row_count, column_count, std::string_view(header.message));

    using namespace boost::archive::iterators;
    using Base64 = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::string encoded(Base64(bytes.data()), Base64(bytes.data() + size));
    encoded.resize(round_up(std::ssize(encoded), 4), '=');
    const bool is_upscaled = box.width > static_cast<double>(column_count);
    return make_element("image", {{"x", box.x},
                                  {"y", box.y},
                                  {"width", box.width},
                                  {"height", box.height},
                                  {"preserveAspectRatio", "none"},
                                  {"style", is_upscaled ? "image-rendering: pixelated" : ""},
                                  {"href", "data:image/png;base64," + encoded}});
}

}  // namespace dorsal::report::svg
