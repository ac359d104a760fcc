#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/report/svg.hpp"
#include "dorsal/rsa/rdm.hpp"

namespace dorsal::report {
namespace detail {

using Rgb = std::array<unsigned char, 3>;
using ColourMap = std::function<Rgb(double level)>;

/// `level` is from 0 to 1.
inline Rgb interpolate_colour(const std::array<Rgb, 3>& stops, double level) {
    const double position = 2 * std::clamp(level, 0.0, 1.0);
    const std::size_t stop_index = position < 1 ? 0 : 1;
    Rgb colour{};
    for (std::size_t component = 0; component < 3; ++component)
        colour[component] =
            static_cast<unsigned char>(std::lerp(stops[stop_index][component], stops[stop_index + 1][component],
                                                 position - static_cast<double>(stop_index)));
    return colour;
}

/// White to dark blue, monotonic in luminance, so it is legible in greyscale and with colour blindness. NaN is grey.
inline Rgb get_blue_colour(double level) {
    return std::isnan(level) ? Rgb{200, 190, 175}
                             : interpolate_colour({{{250, 252, 255}, {96, 165, 210}, {10, 40, 95}}}, level);
}

inline Markup draw_heatmap(const svg::Box& box, const Matrix<double>& levels,
                           const ColourMap& colour_map = get_blue_colour) {
    std::vector<unsigned char> pixels;
    for (const double level : std::span(levels.data(), levels.size())) {
        const Rgb colour = colour_map(level);
        pixels.insert(pixels.end(), colour.begin(), colour.end());
    }
    return svg::draw_image(box, pixels, levels.rows(), levels.cols());
}

/// Draws a colour bar to the right of `image_box`. It is 88 pixels wide, including the labels.
inline Markup draw_colour_bar(const svg::Box& image_box, double low, double high,
                              const ColourMap& colour_map = get_blue_colour) {
    const svg::Box bar{image_box.x + image_box.width + 12, image_box.y, 12, image_box.height};
    Markup content = draw_heatmap(bar, Vector<double>::LinSpaced(128, 1, 0), colour_map);
    content += svg::draw_text(bar.x + 16, bar.y, format_text("{:.3g}", high), "start");
    content += svg::draw_text(bar.x + 16, bar.y + bar.height, format_text("{:.3g}", low), "start");
    return content;
}

/// Draws `name` to the left of `box` and below it, `offset` pixels from its top left corner along each axis.
inline Markup draw_axis_labels(const svg::Box& box, double offset, const std::string& name) {
    Markup content = svg::draw_text(box.x - 6, box.y + offset, name, "end");
    content += svg::draw_text(box.x + offset, box.y + box.height + 6, name, "end", -90);
    return content;
}

}  // namespace detail

struct GridTitles {
    std::string rows;
    std::string columns;
};

/// A square table of `counts`, shaded by `levels` from 0 to 1.
inline Markup make_shaded_table(const Matrix<double>& levels, const Matrix<Index>& counts,
                                const std::vector<std::string>& names, const GridTitles& titles) {
    constexpr double cell_size = 34;
    const double margin = svg::estimate_label_width(names) + 20;
    const double side = cell_size * static_cast<double>(names.size());
    const svg::Box box{margin, 2, side, side};
    Markup content = detail::draw_heatmap(box, levels);
    for (Index row = 0; row < levels.rows(); ++row) {
        const double offset = cell_size * (static_cast<double>(row) + 0.5);
        content += detail::draw_axis_labels(box, offset, names[row]);
        for (Index column = 0; column < levels.cols(); ++column) {
            if (counts(row, column) == 0) continue;
            content += svg::draw_text(box.x + cell_size * (static_cast<double>(column) + 0.5), box.y + offset,
                                      std::to_string(counts(row, column)), "middle", 0,
                                      levels(row, column) > 0.6 ? "#fff" : "#000");
        }
    }
    content += svg::draw_text(8, side / 2, titles.rows, "middle", -90);
    content += svg::draw_text(margin + side / 2, side + margin - 6, titles.columns, "middle");
    return svg::make_drawing(margin + side + 2, margin + side + 4, content);
}

/// Draws `counts`, shaded by their fraction of the row total.
inline Markup make_confusion_figure(const Matrix<Index>& counts, const std::vector<std::string>& classes) {
    Matrix<double> fractions = counts.cast<double>();
    for (Index row = 0; row < fractions.rows(); ++row) fractions.row(row) /= std::max(fractions.row(row).sum(), 1.0);
    return make_shaded_table(fractions, counts, classes, {"true class", "predicted class"});
}

/// An RDM with a colour bar. With `categories`, one for each condition, conditions are sorted into named blocks.
/// Otherwise the RDM's labels are drawn, if they fit.
inline Markup rdm_figure(const Rdm& rdm, Labels categories = {}, double side = 420) {
    constexpr double line_height = 9;
    if (categories.size() == 0 && line_height * static_cast<double>(rdm.size()) <= side)
        categories = Labels(rdm.labels());
    std::vector<Index> order = make_indices(rdm.size());
    if (categories.size() > 0) {
        if (categories.size() != rdm.size())
            fail("the RDM has {} conditions, but there are {} category labels", rdm.size(), categories.size());
        std::ranges::stable_sort(order, [&](Index a, Index b) { return categories[a] < categories[b]; });
    }
    const auto [low, high] = rdm.compute_range();
    const Index cell_count = std::min<Index>(rdm.size(), 1000);  // Larger RDMs are subsampled to screen resolution.
    Matrix<double> levels(cell_count, cell_count);
    for (Index index = 0; index < levels.size(); ++index) {
        const Index a = order[index / cell_count * rdm.size() / cell_count];
        const Index b = order[index % cell_count * rdm.size() / cell_count];
        levels.data()[index] = a == b ? 0 : (rdm(a, b) - low) / (high > low ? high - low : 1);
    }

    const double margin = svg::estimate_label_width(categories.names());
    const svg::Box box{margin, 8, side, side};
    Markup content = detail::draw_heatmap(box, levels);
    double start = 0;
    for (const std::vector<Index>& condition_indices : categories.members()) {
        const double extent = side * static_cast<double>(condition_indices.size()) / static_cast<double>(rdm.size());
        if (extent >= line_height)
            content += detail::draw_axis_labels(box, start + extent / 2, categories.name_of(condition_indices[0]));
        start += extent;
    }
    content += detail::draw_colour_bar(box, low, high);
    return svg::make_drawing(margin + side + 88, side + margin + 10, content);
}

}  // namespace dorsal::report
