#pragma once

#include "dorsal/report/axis.hpp"
#include "dorsal/report/heatmaps.hpp"

namespace dorsal::report {

struct Curve {
    std::string name;
    std::vector<double> values;          ///< NaN leaves a gap.
    std::vector<Interval> band{};        ///< For each value, or none.
    std::vector<Range> marked_ranges{};  ///< Ranges of points, such as significant clusters.
};

struct CurveTitles {
    std::string x_axis;
    std::string y_axis;
};

/// Curves over common `times`, with their bands, a dashed line at `chance`, and a bar under each marked range.
inline Markup make_curve_figure(const std::vector<double>& times, const std::vector<Curve>& curves,
                                const CurveTitles& titles, double chance = 0) {
    const svg::Box box{64, 10, 560, 280};
    Bounds bounds;
    bounds.include(chance);
    std::vector<std::string> names;
    for (const Curve& curve : curves) {
        if (times.empty() || curve.values.size() != times.size() ||
            (!curve.band.empty() && curve.band.size() != times.size()))
            fail(
                "curve \"{}\" must have one value per time, and one band interval per time or none; got {} values, {} "
                "intervals and {} times",
                curve.name, curve.values.size(), curve.band.size(), times.size());
        names.push_back(curve.name);
        bounds.include_all(curve.values);
        bounds.include_all(curve.band);
    }
    const Axis x(times.at(0), times.back(), box.x, box.x + box.width);
    const Axis y(bounds.low, bounds.high, box.y + box.height, box.y);
    double bottom_edge = box.y + box.height;
    Markup bands;
    Markup lines;
    for (Index series = 0; series < std::ssize(curves); ++series) {
        const Curve& curve = curves[series];
        std::string path;
        std::string band_path;
        for (std::size_t sample = 0; sample < times.size(); ++sample) {
            if (std::isnan(curve.values[sample])) continue;
            const bool is_connected = sample > 0 && !std::isnan(curve.values[sample - 1]);
            path += format_text("{}{:g} {:g}{}", is_connected ? "L" : "M", x(times[sample]), y(curve.values[sample]),
                                is_connected ? "" : "h0");
            if (!is_connected || curve.band.empty() || std::isnan(curve.band[sample].low + curve.band[sample - 1].low))
                continue;
            band_path += format_text("M{:g} {:g}V{:g}L{:g} {:g}V{:g}Z", x(times[sample - 1]),
                                     y(curve.band[sample - 1].low), y(curve.band[sample - 1].high), x(times[sample]),
                                     y(curve.band[sample].high), y(curve.band[sample].low));
        }
        bands += make_element("path", {{"d", band_path}, {"fill", svg::get_series_colour(series)}, {"opacity", 0.2}});
        lines += make_element("path", {{"d", path},
                                       {"fill", "none"},
                                       {"stroke", svg::get_series_colour(series)},
                                       {"stroke-width", 2},
                                       {"stroke-linecap", "round"},
                                       {"stroke-dasharray", series / 7 % 2 == 0 ? "none" : "6 5"}});
        bottom_edge += curve.marked_ranges.empty() ? 0 : 7;
        for (const Range range : curve.marked_ranges)
            lines += svg::draw_rectangle({x(times.at(range.begin)) - 1, bottom_edge - 2,
                                          x(times.at(range.end - 1)) - x(times[range.begin]) + 2, 4},
                                         svg::get_series_colour(series));
    }
    Markup content;
    for (const double tick : x.get_ticks()) {
        content += svg::draw_line(x(tick), box.y, x(tick), box.y + box.height, Axis::get_grid_colour(tick));
        content += svg::draw_text(x(tick), bottom_edge + 14, format_text("{:g}", tick), "middle");
    }
    for (const double tick : y.get_ticks()) {
        content += svg::draw_line(box.x, y(tick), box.x + box.width, y(tick), "#e6e9ee");
        content += svg::draw_text(box.x - 6, y(tick), format_text("{:g}", tick), "end");
    }
    content += svg::draw_dashed_line(box.x, y(chance), box.width);
    content += bands;
    content += lines;
    content += svg::draw_text(box.x + box.width / 2, bottom_edge + 34, titles.x_axis, "middle");
    content += svg::draw_text(10, box.y + box.height / 2, titles.y_axis, "middle", -90);
    content += svg::draw_legend(box.x + box.width + 24, box.y + 6, names);
    return svg::make_drawing(box.x + box.width + 36 + svg::estimate_label_width(names),
                             std::max(bottom_edge + 44, 18.0 * static_cast<double>(names.size()) + 16), content);
}

/// A matrix over two evenly spaced axes, such as training time x test time. Its first row is at the bottom.
inline Markup make_time_matrix_figure(const Matrix<double>& values, const std::vector<double>& row_times,
                                      const std::vector<double>& column_times, const GridTitles& titles) {
    if (values.size() == 0 || values.rows() != std::ssize(row_times) || values.cols() != std::ssize(column_times))
        fail("the matrix must be non-empty with one time per row and column; got {} x {} values and {} x {} times",
             values.rows(), values.cols(), row_times.size(), column_times.size());
    const svg::Box box{64, 10, 380, 380};
    Bounds bounds;
    bounds.include_all(values.reshaped());
    Markup content = detail::draw_heatmap(box, bounds.normalise_values(values.colwise().reverse()));
    const auto for_each_tick = [](const std::vector<double>& times, const auto& draw_tick) {
        const auto cell_count = static_cast<double>(times.size());
        for (const double tick : Axis(times.front(), times.back(), 0, 1).get_ticks()) {
            const double fraction =
                (0.5 + (cell_count > 1 ? (cell_count - 1) * (tick - times.front()) / (times.back() - times.front())
                                       : 2 * cell_count)) /
                cell_count;
            if (fraction >= 0 && fraction <= 1) draw_tick(tick, fraction);
        }
    };
    const double bottom = box.y + box.height;
    for_each_tick(column_times, [&](double tick, double fraction) {
        content += svg::draw_text(box.x + fraction * box.width, bottom + 12, format_text("{:g}", tick), "middle");
    });
    for_each_tick(row_times, [&](double tick, double fraction) {
        content += svg::draw_text(box.x - 6, bottom - fraction * box.height, format_text("{:g}", tick), "end");
    });
    content += svg::draw_text(box.x + box.width / 2, bottom + 32, titles.columns, "middle");
    content += svg::draw_text(10, box.y + box.height / 2, titles.rows, "middle", -90);
    content += detail::draw_colour_bar(box, bounds.low, bounds.high);
    return svg::make_drawing(box.x + box.width + 90, bottom + 42, content);
}

}  // namespace dorsal::report
