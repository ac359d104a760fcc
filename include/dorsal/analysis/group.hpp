#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/analysis/group_inference.hpp"
#include "dorsal/data/subject_maps.hpp"

namespace dorsal::analysis {

struct GroupAnalysisOptions {
    SubjectMapSource maps;
    InferenceOptions inference;
    std::string neighbours;
    std::string anatomy;
    std::string output_directory;
    Index connectivity = 6;

    OptionTable list_options() {
        OptionTable table{make_input_option("maps", &maps.files,
                                            "A NIfTI image or an array for each subject, or one file with all of them"),
                          {"minus", &maps.subtracted_files,
                           "The same subjects in another condition, to test the difference", OptionRole::input_path},
                          make_neighbours_option(neighbours),
                          make_output_option(output_directory)};
        append_inference_options(table, inference);
        append_options(table, inference_option_group,
                       {{"chance", &inference.chance, "The value with no effect; by default 0"}});
        append_region_options(table, maps.region);
        append_options(table, "Images",
                       {{.name = "volume",
                         .value = &maps.volume_number,
                         .help = "Which volume of each file, from 1",
                         .min_value = 0},
                        {.name = "connectivity",
                         .value = &connectivity,
                         .help = "Voxels are adjacent by a face (6), an edge (18) or a corner (26)",
                         .min_value = 0,
                         .max_value = 26},
                        make_anatomy_option(anatomy)});
        append_timing_options(table, maps.timing);
        return table;
    }
};

struct GroupInputs {
    SubjectMaps maps;
    std::optional<Volume> anatomy;
    std::optional<Neighbourhoods> adjacency{};  ///< Absent for a time course.
};

struct GroupResult {
    GroupMaps maps{};
    double min_p = 0;
    std::optional<TimeCourseTest> time_course{};  ///< In place of `maps`.
    std::vector<double> times{};                  ///< Of `time_course`: seconds, or else sample indices.
};

namespace detail {

inline Neighbourhoods make_adjacency(const GroupAnalysisOptions& options, const SubjectMaps& maps) {
    if (maps.mask) return make_voxel_adjacency(*maps.mask, static_cast<int>(options.connectivity));
    if (options.neighbours.empty()) {
        // A square table is time x time. The rows of any other, such as sensors, are in no meaningful order.
        const Index sample_count = maps.extents.back();
        const Index row_count = maps.values.cols() / sample_count;
        if (row_count == sample_count) return make_sample_adjacency(sample_count, row_count);
        const auto add_self_neighbour = [](Index row, std::vector<Index>& indices) { indices.push_back(row); };
        return over_time({row_count, row_count, add_self_neighbour}, sample_count, 1);
    }
    const Neighbourhoods channel_neighbours = read_neighbours(options.neighbours, maps.extents[0]);
    return maps.extents.size() == 1 ? channel_neighbours : over_time(channel_neighbours, maps.extents[1], 1);
}

/// Accuracies tested against 0 would be significant everywhere. They have no negative values, except for the small ones
/// that interpolation leaves around the edge of a resampled image.
inline void require_plausible_zero_chance(const SubjectMaps& maps, const std::string& file) {
    double negative_energy = 0;
    double energy = 0;
    for (const double value : std::span(maps.values.data(), maps.values.size())) {
        if (!std::isfinite(value)) continue;
        energy += value * value;
        negative_energy += value < 0 ? value * value : 0;
    }
    const double interpolation_fraction = maps.mask ? 0.02 : 0;
    if (negative_energy > interpolation_fraction * energy) return;
    fail("{}: {}, so the chance level is probably not 0; specify it with --chance", file,
         negative_energy == 0 ? "no value is negative" : "negative values are few and small");
}

}  // namespace detail

inline GroupInputs load_inputs(const GroupAnalysisOptions& options) {
    const std::string& name = options.maps.files.at(0);
    if (is_nifti(name) && !options.neighbours.empty())
        fail("{}: --neighbours does not apply to a NIfTI image; use --connectivity", name);
    GroupInputs inputs{read_subject_maps(options.maps), read_optional_volume(options.anatomy)};
    if (!options.inference.chance && options.maps.subtracted_files.empty())
        detail::require_plausible_zero_chance(inputs.maps, name);
    if (inputs.maps.extents.size() != 1 || !options.neighbours.empty())
        inputs.adjacency = detail::make_adjacency(options, inputs.maps);
    return inputs;
}

inline GroupResult run_analysis(const GroupAnalysisOptions& options, const GroupInputs& inputs,
                                const ExecutionContext& context) {
    const GroupOptions group_options = options.inference.make_group_options(context);
    const SubjectMaps& maps = inputs.maps;
    GroupResult result;
    with_error_context(options.maps.files.at(0), [&] {
        if (inputs.adjacency) {
            result.maps = group_test(maps.values, *inputs.adjacency, group_options);
            result.min_p = compute_min_p(result.maps, group_options.tail);
            return;
        }
        result.times = maps.times.empty() ? Epochs::times_from(0, 1, maps.values.cols()) : maps.times;
        result.time_course = test_time_course(maps.values, result.times, group_options);
    });
    return result;
}

}  // namespace dorsal::analysis
