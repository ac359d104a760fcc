#pragma once

#include "dorsal/report/svg.hpp"

// Composite figures.

namespace dorsal::report {

struct Panel {
    std::string title;
    Markup drawing;
};

/// Arranges titled panels from left to right, in rows of at most `max_width` pixels.
inline Markup arrange_panels(const std::vector<Panel>& panel_list, double max_width = 980) {
    constexpr double gap = 14;
    Markup content;
    svg::Box cursor{0, 0, 0, 0};  // x and y locate the next panel; width and height bound the previous ones.
    for (const auto& [title, drawing] : panel_list) {
        const double panel_width = std::max(drawing.width, svg::estimate_label_width({title}));
        if (cursor.x > 0 && cursor.x + panel_width > max_width) {
            cursor.x = 0;
            cursor.y = cursor.height + gap;
        }
        content += svg::draw_text(cursor.x, cursor.y + 8, title, "start");
        content += svg::translate_content(cursor.x, cursor.y + 20, drawing);
        cursor = {cursor.x + panel_width + gap, cursor.y, std::max(cursor.width, cursor.x + panel_width),
                  std::max(cursor.height, cursor.y + 20 + drawing.height)};
    }
    return svg::make_drawing(cursor.width, cursor.height, content);
}

/// Adds a banner with `stamp_text` above `drawing`. It is part of the SVG, so copies of the figure include it.
inline Markup add_stamp(const Markup& drawing, const std::string& stamp_text) {
    const double width = std::max(drawing.width, svg::estimate_label_width({stamp_text}));
    Markup content = svg::draw_rectangle({0, 0, svg::estimate_label_width({stamp_text}), 18}, "#fff4d6");
    content += svg::draw_text(5, 9, stamp_text, "start");
    content += svg::translate_content(0, 24, drawing);
    return svg::make_drawing(width, drawing.height + 24, content);
}

/// Boxes from top to bottom, such as a network's layers.
inline Markup make_steps_figure(const std::vector<std::string>& steps) {
    const double width = svg::estimate_label_width(steps) + 10;
    Markup content;
    double y = 0;
    for (const std::string& step : steps) {
        if (y > 0) content += svg::draw_line(width / 2, y - 10, width / 2, y, "#566170");
        content += svg::draw_rectangle({0, y, width, 24}, "#dcecf7");
        content += svg::draw_text(width / 2, y + 12, step, "middle");
        y += 34;
    }
    return svg::make_drawing(width, y - 10, content);
}

}  // namespace dorsal::report
