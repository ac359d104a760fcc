#pragma once

#include "dorsal/analysis/searchlight.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/report/decoding_report.hpp"
#include "dorsal/report/slices.hpp"

namespace dorsal::report {

namespace detail {

struct NamedMaps {
    const SearchlightMaps& maps;
    std::vector<std::string> names;
    double chance = 0;
};

/// Returns a file with a volume, a row of centres or a table of sensors x time for each column of `values`.
inline OutputFile make_map_file(const OutputDirectory& output_directory, const std::string& name,
                                const Dataset& dataset, const Matrix<double>& values, double background_value = 0) {
    if (dataset.mask)
        return make_nifti_file(output_directory / (name + ".nii.gz"), *dataset.mask, values, background_value);
    Array array =
        Array::from_fortran_order({values.cols(), values.rows()}, {values.data(), values.data() + values.size()});
    if (dataset.epochs)
        array.extents = {values.cols(), values.rows() / dataset.epochs->get_sample_count(),
                         dataset.epochs->get_sample_count()};
    return make_npy_file(output_directory / (name + ".npy"), std::move(array));
}

inline void show_peaks(const NamedMaps& result, const Dataset& dataset, Json& json, Page& page) {
    const SearchlightMaps& maps = result.maps;
    TextRows rows{{"Map", "Peak", dataset.mask ? "At, mm" : "Centre"}};
    if (maps.p.size() > 0) rows[0].insert(rows[0].end(), {"Corrected p", "Centres at p <= 0.05"});
    for (Index map = 0; map < maps.scores.cols(); ++map) {
        const Index peak = argmax(Vector<double>(maps.scores.col(map)));
        Json map_json{{"name", result.names[map]}, {"peak", maps.scores(peak, map)}, {"centre", peak}};
        if (dataset.mask) map_json["position"] = dataset.mask->get_position_mm(peak);
        rows.push_back({result.names[map], decimals(maps.scores(peak, map), 3),
                        dataset.mask ? join(dataset.mask->get_position_mm(peak)) : std::to_string(peak)});
        if (maps.p.size() > 0) {
            const Index significant_count = (maps.corrected_p.col(map).array() <= 0.05).count();
            map_json.update({{"corrected_p", maps.corrected_p(peak, map)}, {"significant", significant_count}});
            rows.back().insert(rows.back().end(),
                               {format_p_value(maps.corrected_p(peak, map)), std::to_string(significant_count)});
        }
        json["maps"].push_back(map_json);
    }
    page.print_table(rows);
}

inline void show_maps(const NamedMaps& result, const Dataset& dataset, const std::optional<Volume>& anatomy,
                      int threads, Page& page) {
    constexpr Index max_figure_count = 12;
    const SearchlightMaps& maps = result.maps;
    const bool has_p_values = maps.p.size() > 0;
    std::vector<Markup> figures(dataset.mask || dataset.epochs ? std::min(maps.scores.cols(), max_figure_count) : 0);
    parallel_for(threads, std::ssize(figures), [&](Index map, Index) {
        const Vector<double> scores_above_chance = maps.scores.col(map).array() - result.chance;
        if (dataset.epochs) {
            const Index sample_count = dataset.epochs->get_sample_count();
            figures[map] = make_time_matrix_figure(
                matrix_view(scores_above_chance.data(), scores_above_chance.size() / sample_count, sample_count),
                Epochs::times_from(0, 1, scores_above_chance.size() / sample_count), dataset.epochs->times(),
                {"centre", "seconds"});
            return;
        }
        const double half_peak = scores_above_chance[argmax(scores_above_chance)] / 2;
        const auto passes_threshold = [&](Index centre) {
            return has_p_values ? maps.corrected_p(centre, map) <= 0.05 : scores_above_chance[centre] >= half_peak;
        };
        figures[map] = make_slices_figure(
            *dataset.mask,
            Vector<double>::NullaryExpr(
                scores_above_chance.size(),
                [&](Index centre) { return passes_threshold(centre) ? scores_above_chance[centre] : not_a_number; }),
            anatomy);
    });
    const std::string threshold_description = dataset.epochs ? ""
                                              : has_p_values ? ", where the corrected p is at most 0.05"
                                                             : ", down to half of the peak; not a test";
    for (Index map = 0; map < std::ssize(figures); ++map)
        page.add_figure(
            figures[map],
            result.names[map] + (result.chance > 0 ? ": accuracy above chance" : "") + threshold_description,
            format_text("map_{}", map + 1));
}

inline Json report_rsa_settings(const analysis::SearchlightAnalysisOptions& options,
                                const analysis::SearchlightInputs& inputs, Page& page) {
    const rsa::DistanceSpec distance = options.distance.parse_distance();
    report_unlabelled_order(inputs.unlabelled_order, page);
    Json json{
        {"distance", distance.resolve(inputs.trials.labels).get_name()},
        {"method", options.method},
        {"permutations", options.permutation_count},
        {"seed", options.decoder.seed},
        {"trial_table", inputs.trials.table},
        {"unlabelled_trials", report_unlabelled_trials(inputs.trials.unlabelled_count, inputs.dataset.name, page)}};
    if (distance.uses_whitening()) json["noise"] = options.distance.noise;
    return json;
}

}  // namespace detail

inline void write_report(const analysis::SearchlightAnalysisOptions& options, const analysis::SearchlightInputs& inputs,
                         const SearchlightMaps& maps, const OutputDirectory& output_directory, int threads) {
    const Dataset& dataset = inputs.dataset;
    const Index centre_count = inputs.neighbourhoods.centres;
    Page page = make_terminal_page("Searchlight on " + dataset.name);
    Json json = inputs.task ? report_decoding_task(options.decoder, *inputs.task, dataset.name, page)
                            : detail::report_rsa_settings(options, inputs, page);
    json.update({{"centres", centre_count},
                 {"undefined_centres", maps.undefined_count},
                 {"channels", report_screening(maps.screening, dataset.get_channel_noun(), page)}});
    if (dataset.mask) json["radius"] = options.radius;
    if (maps.undefined_count > 0)
        page.print_paragraph(
            format_text("{} of {} centres have no score, and are NaN.", maps.undefined_count, centre_count));
    const detail::NamedMaps named_maps =
        inputs.task ? detail::NamedMaps{maps, {options.decoder.label}, inputs.task->get_chance_level()}
                    : detail::NamedMaps{maps, inputs.models.names};
    detail::show_peaks(named_maps, dataset, json, page);
    detail::show_maps(named_maps, dataset, inputs.anatomy, threads, page);
    std::vector files{detail::make_map_file(output_directory, "scores", dataset, maps.scores),
                      detail::make_map_file(output_directory, "counts", dataset,
                                            matrix_view(maps.sizes.data(), centre_count, 1).cast<double>())};
    if (maps.p.size() > 0) {
        files.push_back(detail::make_map_file(output_directory, "p", dataset, maps.p, 1));
        files.push_back(detail::make_map_file(output_directory, "corrected_p", dataset, maps.corrected_p, 1));
    }
    output_directory.write(json, page, std::move(files));
}

}  // namespace dorsal::report
