#pragma once

#include "dorsal/analysis/group_inference.hpp"
#include "dorsal/report/curves.hpp"
#include "dorsal/report/inputs.hpp"

namespace dorsal::report {

inline Json make_inference_json(const analysis::InferenceOptions& options) {
    return {{"correction", options.correction},
            {"chance", options.chance.value_or(0)},
            {"tail", options.tail},
            {"cluster_p", options.cluster_p},
            {"alpha", options.alpha},
            {"rounds", options.round_count},
            {"seed", options.seed}};
}

/// Adds a warning to `page` if the smallest attainable corrected p exceeds `alpha`.
inline void report_p_resolution(const GroupMaps& maps, double min_p, double alpha, Page& page) {
    if (min_p > alpha)
        page.print_paragraph(format_text("With so few {}, no corrected p can be below {}.",
                                         maps.is_exact ? "subjects" : "rounds", format_p_value(min_p)));
}

/// The mean over subjects, with its 95% band and its significant clusters.
inline Curve make_group_curve(const std::string& name, const analysis::TimeCourseTest& test) {
    Curve curve{name, test.mean, test.band};
    if (!test.maps) return curve;
    for (const Cluster& cluster : test.maps->clusters)
        curve.marked_ranges.push_back({cluster.points.front(), cluster.points.back() + 1});
    return curve;
}

/// Reports the clusters and latencies of `test`, and returns them as JSON.
inline Json report_time_course(const std::string& name, const analysis::TimeCourseTest& test,
                               const std::vector<double>& times, double alpha, Page& page) {
    const Latency& latencies = test.latency;
    Json json{{"latency",
               {{"onset", latencies.onset},
                {"onset_interval", to_json(latencies.onset_interval)},
                {"peak", latencies.peak},
                {"peak_interval", to_json(latencies.peak_interval)}}},
              {"mean", test.mean}};
    if (!test.maps) return json;
    const GroupMaps& maps = *test.maps;
    json.update({{"t", maps.t},
                 {"corrected_p", maps.corrected_p},
                 {"clusters", Json::array()},
                 {"points", report_screening(maps.screening, "times", page)}});
    std::vector<std::string> cluster_descriptions;
    for (const Cluster& cluster : maps.clusters) {
        json["clusters"].push_back(
            {{"from", times[cluster.points.front()]}, {"to", times[cluster.points.back()]}, {"p", cluster.p}});
        cluster_descriptions.push_back(format_text("{:g} to {:g} (p = {})", times[cluster.points.front()],
                                                   times[cluster.points.back()], format_p_value(cluster.p)));
    }
    report_p_resolution(maps, test.min_p, alpha, page);
    page.print_paragraph(cluster_descriptions.empty()
                             ? name + ": no time is significant."
                             : format_text("{}: significant from {}. Half height at {} ({}), peak at {} ({}).", name,
                                           join(cluster_descriptions), decimals(latencies.onset, 3),
                                           span(latencies.onset_interval), decimals(latencies.peak, 3),
                                           span(latencies.peak_interval)));
    return json;
}

inline std::string_view get_time_course_caption(Index subject_count) {
    if (subject_count < 2) return "One subject, which allows no test.";
    return "Means over subjects, with 95% bands. Bars mark times that are significant after correction.";
}

/// Reports each model's test, and draws their curves as the figure `figure_name`. Returns an array of JSON objects.
inline Json report_model_curves(const std::vector<std::string>& names,
                                const std::vector<analysis::TimeCourseTest>& tests, const std::vector<double>& times,
                                double alpha, const std::string& measure_title, const std::string& figure_name,
                                Page& page) {
    Json json;
    std::vector<Curve> curves;
    for (const auto& [name, test] : std::views::zip(names, tests)) {
        json.push_back({{"name", name}});
        json.back().update(report_time_course(name, test, times, alpha, page));
        curves.push_back(make_group_curve(name, test));
    }
    page.add_figure(make_curve_figure(times, curves, {"seconds", measure_title}),
                    get_time_course_caption(tests.at(0).subject_count), figure_name);
    return json;
}

}  // namespace dorsal::report
