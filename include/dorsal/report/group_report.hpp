#pragma once

#include "dorsal/analysis/group.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/output_directory.hpp"
#include "dorsal/report/slices.hpp"
#include "dorsal/report/time_courses.hpp"

namespace dorsal::report {

namespace detail {

inline void show_clusters(const GroupMaps& result, const SubjectMaps& maps, Json& json, Page& page) {
    constexpr std::size_t max_listed_cluster_count = 20;
    TextRows rows{{"Points", "Peak t", maps.mask ? "At, mm" : "At point", "Corrected p"}};
    json["clusters"] = Json::array();
    for (const Cluster& cluster : result.clusters) {
        json["clusters"].push_back(
            {{"size", cluster.points.size()}, {"peak", cluster.peak}, {"t", result.t[cluster.peak]}, {"p", cluster.p}});
        if (maps.mask) json["clusters"].back()["position"] = maps.mask->get_position_mm(cluster.peak);
        if (rows.size() <= max_listed_cluster_count)
            rows.push_back({std::to_string(cluster.points.size()), decimals(result.t[cluster.peak], 2),
                            maps.mask ? join(maps.mask->get_position_mm(cluster.peak)) : std::to_string(cluster.peak),
                            format_p_value(cluster.p)});
    }
    page.print_paragraph(format_text("Significant clusters: {}.", result.clusters.size()));
    if (result.clusters.empty()) return;
    page.print_table(rows);
}

inline std::vector<OutputFile> show_group_map(const analysis::GroupAnalysisOptions& options,
                                              const analysis::GroupInputs& inputs, const GroupMaps& result,
                                              const OutputDirectory& output_directory, Json& json, Page& page) {
    const SubjectMaps& maps = inputs.maps;
    json["points"] = report_screening(result.screening, maps.mask ? "voxels" : "points", page);
    show_clusters(result, maps, json, page);
    const Index point_count = maps.values.cols();
    const Vector<double> significant = Vector<double>::NullaryExpr(point_count, [&](Index point) {
        return result.corrected_p[point] <= options.inference.alpha ? result.t[point] : not_a_number;
    });
    if (maps.mask) {
        json["connectivity"] = options.connectivity;
        page.add_figure(make_slices_figure(*maps.mask, significant, inputs.anatomy),
                        "t, where it is significant after correction", "map");
    } else if (maps.extents.size() == 2) {
        const std::vector<double> column_times =
            maps.times.empty() ? Epochs::times_from(0, 1, maps.extents[1]) : maps.times;
        const bool is_square = options.neighbours.empty() && maps.extents[0] == maps.extents[1];
        for (const auto& [values, name] :
             {std::pair{result.mean.data(), "mean"}, {significant.data(), "significant_t"}})
            page.add_figure(
                make_time_matrix_figure(matrix_view(values, maps.extents[0], maps.extents[1]),
                                        is_square ? column_times : Epochs::times_from(0, 1, maps.extents[0]),
                                        column_times, {"first axis", "second axis"}),
                name, name);
    }
    std::vector<OutputFile> files;
    for (const auto& [values, name, background_value] : {std::tuple{&result.mean, "mean", 0},
                                                         {&result.t, "t", 0},
                                                         {&result.p, "p", 1},
                                                         {&result.corrected_p, "corrected_p", 1}}) {
        files.push_back(
            maps.mask ? make_nifti_file(output_directory / format_text("{}.nii.gz", name), *maps.mask,
                                        matrix_view(values->data(), point_count, 1), background_value)
                      : make_npy_file(output_directory / format_text("{}.npy", name), Array{maps.extents, *values}));
    }
    return files;
}

}  // namespace detail

inline void write_report(const analysis::GroupAnalysisOptions& options, const analysis::GroupInputs& inputs,
                         const analysis::GroupResult& result, const OutputDirectory& output_directory) {
    const analysis::InferenceOptions& inference = options.inference;
    const Index subject_count = inputs.maps.values.rows();
    const double chance = inference.chance.value_or(0);
    Page page = make_terminal_page(format_text("Group inference over {} subjects", subject_count));
    page.add_paragraph(
        format_text("Tested against {:g}, {}, with correction by {}.", chance, inference.tail, inference.correction));
    Json json = make_inference_json(inference);
    json["subjects"] = subject_count;
    std::vector<OutputFile> files;
    if (result.time_course) {
        json["times"] = result.times;
        json.update(report_time_course("Mean", *result.time_course, result.times, inference.alpha, page));
        page.add_figure(make_curve_figure(result.times, {make_group_curve("Mean", *result.time_course)},
                                          {inputs.maps.times.empty() ? "sample" : "seconds", "mean"}, chance),
                        get_time_course_caption(subject_count), "curve");
    } else {
        report_p_resolution(result.maps, result.min_p, inference.alpha, page);
        files = detail::show_group_map(options, inputs, result.maps, output_directory, json, page);
    }
    output_directory.write(json, page, std::move(files));
}

}  // namespace dorsal::report
