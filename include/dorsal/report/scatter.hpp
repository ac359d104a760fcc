#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/report/svg.hpp"
#include "dorsal/rsa/mds.hpp"

namespace dorsal::report {

/// Draws the conditions in two dimensions by multidimensional scaling. `categories`, one per condition, set the
/// marker colours.
inline Markup mds_figure(const Rdm& rdm, const Labels& categories = {}, double side = 420) {
    constexpr Index max_label_count = 60;
    if (categories.size() > 0 && categories.size() != rdm.size())
        fail("the RDM has {} conditions, but there are {} category labels", rdm.size(), categories.size());
    const rsa::Embedding embedding = rsa::mds(rdm);
    const bool has_labels = rdm.size() <= max_label_count;
    const double label_width = has_labels ? svg::estimate_label_width(rdm.labels()) + 10 : 10;
    const Eigen::RowVectorXd low = embedding.points.colwise().minCoeff();
    const Eigen::RowVectorXd spans = embedding.points.colwise().maxCoeff() - low;
    const double scale = spans.maxCoeff() > 0 ? side / spans.maxCoeff() : 0;  // Equal axes preserve distances.
    Markup content;
    for (Index condition = 0; condition < rdm.size(); ++condition) {
        const double x = 10 + scale * (embedding.points(condition, 0) - low[0]);
        const double y = 10 + scale * (embedding.points(condition, 1) - low[1]);
        const std::string name = rdm.labels().empty() ? std::to_string(condition + 1) : rdm.labels()[condition];
        Markup point = make_element("title", {}, name);
        point += svg::draw_marker(x, y, categories.size() > 0 ? categories[condition] : 0);
        content += make_element("g", {}, point);
        if (has_labels) content += svg::draw_text(x + 8, y, name, "start");
    }
    const double width = std::max(10 + scale * spans[0] + label_width, 100.0);
    const double height = std::max(scale * spans[1] + 20, 18.0 * static_cast<double>(categories.categories()));
    content += svg::draw_legend(width + 16, 10, categories.names());
    content += svg::draw_text(10, height + 12, "stress " + decimals(embedding.stress, 2), "start");
    return svg::make_drawing(width + svg::estimate_label_width(categories.names()) + 26, height + 24, content);
}

}  // namespace dorsal::report
