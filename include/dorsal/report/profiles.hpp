#pragma once

#include "dorsal/report/axis.hpp"
#include "dorsal/report/heatmaps.hpp"

// Figures of values indexed by two categorical variables, such as layer and region.

namespace dorsal::report {

struct Profile {
    std::string name;
    std::vector<double> values{};  ///< One per category. NaN leaves a gap.
    std::vector<Interval> intervals{};
};

/// Draws connected points with their intervals over `categories`, and a dashed line at `reference` unless it is NaN.
inline Markup make_profile_figure(const std::vector<std::string>& categories, const std::vector<Profile>& profiles,
                                  const std::string& axis_title, double reference = not_a_number) {
    const auto series_count = static_cast<double>(profiles.size());
    const double category_width = std::max({34.0, 7 * series_count + 10, 240 / static_cast<double>(categories.size())});
    const svg::Box box{64, 10, category_width * static_cast<double>(categories.size()), 220};
    Bounds bounds{0, 0};
    bounds.include(reference);
    std::vector<std::string> names;
    for (const Profile& profile : profiles) {
        if (profile.values.size() != categories.size() ||
            (!profile.intervals.empty() && profile.intervals.size() != categories.size()))
            fail(
                "profile \"{}\" must have one value per category, and one interval per category or none; got {} "
                "values, {} intervals and {} categories",
                profile.name, profile.values.size(), profile.intervals.size(), categories.size());
        names.push_back(profile.name);
        bounds.include_all(profile.values);
        bounds.include_all(profile.intervals);
    }
    const Axis y(bounds.low, bounds.high, box.y + box.height, box.y);
    Markup content = svg::draw_text(10, box.y + box.height / 2, axis_title, "middle", -90);
    for (const double tick : y.get_ticks()) {
        content += svg::draw_line(box.x, y(tick), box.x + box.width, y(tick), Axis::get_grid_colour(tick));
        content += svg::draw_text(box.x - 6, y(tick), format_text("{:g}", tick), "end");
    }
    if (!std::isnan(reference)) content += svg::draw_dashed_line(box.x, y(reference), box.width);
    for (std::size_t category = 0; category < categories.size(); ++category) {
        const double centre_x = box.x + category_width * (static_cast<double>(category) + 0.5);
        content += svg::draw_text(centre_x, box.y + box.height + 10, categories[category], "end", -60);
        for (Index series = 0; series < std::ssize(profiles); ++series) {
            const auto& [name, values, intervals] = profiles[series];
            const double x = centre_x + 7 * (static_cast<double>(series) - (series_count - 1) / 2);
            if (std::isnan(values[category])) continue;
            if (category > 0 && !std::isnan(values[category - 1]))
                content += svg::draw_line(x - category_width, y(values[category - 1]), x, y(values[category]),
                                          svg::get_series_colour(series));
            if (!intervals.empty() && !std::isnan(intervals[category].low))
                content += svg::draw_line(x, y(intervals[category].low), x, y(intervals[category].high),
                                          svg::get_series_colour(series));
            content += svg::draw_marker(x, y(values[category]), series);
        }
    }
    content += svg::draw_legend(box.x + box.width + 20, box.y + 6, names);
    return svg::make_drawing(
        box.x + box.width + 32 + svg::estimate_label_width(names),
        std::max(box.y + box.height + 10 + 0.9 * svg::estimate_label_width(categories), 18 * series_count + 16),
        content);
}

/// Draws `values` with two decimals, shaded from the minimum to the maximum.
inline Markup make_table_figure(const Matrix<double>& values, const std::vector<std::string>& row_names,
                                const std::vector<std::string>& column_names) {
    if (values.size() == 0 || values.rows() != std::ssize(row_names) || values.cols() != std::ssize(column_names))
        fail("the table must be non-empty with one name per row and column; got {} x {} values and {} x {} names",
             values.rows(), values.cols(), row_names.size(), column_names.size());
    constexpr double cell_width = 42;
    constexpr double cell_height = 22;
    const svg::Box box{svg::estimate_label_width(row_names), 8, cell_width * static_cast<double>(column_names.size()),
                       cell_height * static_cast<double>(row_names.size())};
    Bounds bounds;
    bounds.include_all(values.reshaped());
    const Matrix<double> levels = bounds.normalise_values(values);
    Markup content = detail::draw_heatmap(box, levels);
    for (Index index = 0; index < values.size(); ++index) {
        const Index row = index / values.cols();
        const Index column = index % values.cols();
        const double x = box.x + cell_width * (static_cast<double>(column) + 0.5);
        const double y = box.y + cell_height * (static_cast<double>(row) + 0.5);
        if (column == 0) content += svg::draw_text(box.x - 6, y, row_names[row], "end");
        if (row == 0) content += svg::draw_text(x, box.y + box.height + 6, column_names[column], "end", -90);
        if (!std::isnan(values(row, column)))
            content += svg::draw_text(x, y, decimals(values(row, column), 2), "middle", 0,
                                      levels(row, column) > 0.6 ? "#fff" : "#000");
    }
    return svg::make_drawing(box.x + box.width + 4, box.y + box.height + svg::estimate_label_width(column_names) + 4,
                             content);
}

}  // namespace dorsal::report
