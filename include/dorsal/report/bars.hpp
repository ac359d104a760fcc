#pragma once

#include "dorsal/report/axis.hpp"

namespace dorsal::report {

struct Bar {
    std::string name;
    double value;  ///< NaN draws nothing.
    Interval interval{};
    bool is_starred = false;
    std::vector<Index> lower_bar_indices{};  ///< The bars that are significantly lower than this one.
    Interval band{};                         ///< Drawn behind this bar alone.
};

/// Horizontal bars from zero, with their intervals, over a grey `band` such as a noise ceiling or chance.
inline Markup make_bar_figure(const std::vector<Bar>& bars, const std::string& axis_title, const Interval& band = {}) {
    constexpr double axis_length = 440;
    constexpr double row_height = 26;
    std::vector<std::string> names;
    Bounds bounds{0, 1e-3};
    bounds.include(band);
    for (const Bar& bar : bars) {
        names.push_back(bar.name);
        bounds.include(bar.value);
        bounds.include(bar.interval);
        bounds.include(bar.band);
    }
    const double margin = svg::estimate_label_width(names) + 16;
    const double height = row_height * static_cast<double>(bars.size());
    const Axis x(bounds.low, bounds.high, margin, margin + axis_length);

    Markup content;
    for (const double tick : x.get_ticks()) {
        content += svg::draw_line(x(tick), 0, x(tick), height + 4, Axis::get_grid_colour(tick));
        content += svg::draw_text(x(tick), height + 13, format_text("{:g}", tick), "middle");
    }
    const auto draw_band = [&](const Interval& range, double top, double band_height) {
        if (!(range.high >= range.low)) return;
        content +=
            svg::draw_rectangle({x(range.low) - 1, top, x(range.high) - x(range.low) + 2, band_height}, "#b9bfc8");
    };
    draw_band(band, 0, height);
    double y = row_height / 2;
    double right_edge = margin + axis_length + 8;
    for (const Bar& bar : bars) {
        draw_band(bar.band, y - row_height / 2, row_height);
        content += svg::draw_text(margin - 16, y, bar.name, "end");
        if (bar.is_starred) content += svg::draw_text(margin - 8, y, "*", "middle");
        if (!bar.lower_bar_indices.empty()) {
            right_edge += 14;
            const auto get_row_centre = [](Index bar_index) {
                return row_height * (static_cast<double>(bar_index) + 0.5);
            };
            const auto [first, last] = std::ranges::minmax_element(bar.lower_bar_indices);
            content += svg::draw_line(right_edge, std::min(y, get_row_centre(*first)), right_edge,
                                      std::max(y, get_row_centre(*last)), "#566170");
            for (const Index bar_index : bar.lower_bar_indices)
                content += svg::draw_circle(right_edge, get_row_centre(bar_index), 3, "#fff", "#566170");
            content += svg::draw_circle(right_edge, y, 4.5, "#1c2430");
        }
        if (!std::isnan(bar.value))
            content += svg::draw_rectangle({std::min(x(0), x(bar.value)), y - 8, std::abs(x(bar.value) - x(0)), 16},
                                           "#60a5d2");
        if (!std::isnan(bar.interval.low))
            content += svg::draw_line(x(bar.interval.low), y, x(bar.interval.high), y, "#000");
        y += row_height;
    }
    content += svg::draw_text(margin + axis_length / 2, height + 32, axis_title, "middle");
    return svg::make_drawing(right_edge + 16, height + 42, content);
}

}  // namespace dorsal::report
