#pragma once

#include "dorsal/analysis/option.hpp"
#include "dorsal/data/trial_set.hpp"
#include "dorsal/rsa/comparator_registry.hpp"

// Rows that the tables of several analyses share.

namespace dorsal::analysis {

inline Option make_output_option(std::string& path, std::string help = "Directory for result.json and report.html") {
    return {"out", &path, std::move(help), OptionRole::output_path, true};
}

/// The required positional argument of a command.
inline Option make_input_option(std::string name, OptionValue paths, std::string help) {
    return {std::move(name), paths, std::move(help), OptionRole::input_path, true, true};
}

inline Option make_anatomy_option(std::string& path) {
    return {"anatomy", &path, "An image in the same space, to draw maps over", OptionRole::input_path};
}

inline void append_region_options(OptionTable& table, RegionSelection& region) {
    append_options(
        table, "Images",
        {{"mask", &region.mask, "An image whose voxels other than 0 are used, or an atlas", OptionRole::input_path},
         {.name = "region", .value = &region.numbers, .help = "The atlas's regions to use", .needs = {"mask"}},
         {"localiser", &region.localiser, "A map whose highest voxels are used", OptionRole::input_path},
         {.name = "top",
          .value = &region.top,
          .help = "The fraction of the voxels that the localiser keeps",
          .needs = {"localiser"}}});
}

inline Option make_trials_option(std::string& path, bool is_required = false) {
    return {"trials", &path, "Table with a row for each trial, in the order of the data", OptionRole::input_path,
            is_required};
}

inline Option make_neighbours_option(std::string& path) {
    return {"neighbours", &path,
            "For arrays: a row of channels, counted from 0, for each centre; or a square matrix of 0 and 1",
            OptionRole::input_path};
}

inline Option make_models_option(std::vector<std::string>& paths, bool is_required = true) {
    return {"models", &paths, ".npy, .npz, .mat, .h5 or .csv files, or FILE:VARIABLE; each one RDM or a stack",
            OptionRole::input_path, is_required};
}

inline Option make_names_option(std::vector<std::string>& names) {
    return {"names", &names, "A name for each model; by default, from the files"};
}

inline Option make_model_order_option(std::string& order) {
    return {.name = "model_order",
            .value = &order,
            .help = "For models without labels: whether img10 comes before img2 (alphabetical) or after it (natural)",
            .choices = {"alphabetical", "natural"}};
}

inline Option make_method_option(std::string& method) {
    return {"method", &method, "How RDMs are compared: " + join(rsa::comparator_names)};
}

struct DistanceOptions {
    std::string name = "auto";
    std::string noise = "shrunk";

    rsa::DistanceSpec parse_distance() const { return rsa::parse_distance(name, noise); }
};

inline void append_distance_options(OptionTable& table, DistanceOptions& distance, TrialSource& trials) {
    append_options(table, "Distance",
                   {{"distance", &distance.name,
                     join(rsa::distance_names) + ". auto is cv-correlation for several runs, trial-correlation for "
                                                 "unequal trial counts, and otherwise correlation"},
                    {"noise", &distance.noise, "For mahalanobis and crossnobis: " + join(rsa::noise_model_names)},
                    {"condition", &trials.condition, "The trial table's column of conditions"},
                    {"run", &trials.run, "Its column of runs, for cross-validation"}});
}

inline constexpr const char* time_option_group = "Time, in seconds";

inline void append_timing_options(OptionTable& table, SampleTiming& timing) {
    append_options(table, time_option_group,
                   {{"rate", &timing.rate, "Samples a second, if the file has no variable `times`"},
                    {.name = "start", .value = &timing.start, .help = "The first sample's time", .needs = {"rate"}}});
}

inline void append_interval_options(OptionTable& table, DatasetSource& source) {
    append_timing_options(table, source.timing);
    table.push_back({.name = "between",
                     .value = &source.between,
                     .help = "Average epochs from one time up to another",
                     .value_count = 2,
                     .group = time_option_group});
}

inline void append_window_options(OptionTable& table, DatasetSource& source) {
    append_interval_options(table, source);
    append_options(table, time_option_group,
                   {{.name = "window",
                     .value = &source.windowing.width,
                     .help = "Width of the windows that are averaged; 0 for each sample",
                     .excludes = {"between"}},
                    {.name = "step",
                     .value = &source.windowing.step,
                     .help = "From one window to the next; 0 for their width",
                     .excludes = {"between"}}});
}

inline constexpr const char* recording_help =
    "NIfTI images, as one series or a file for each trial; or an array of trials x channels, or of trials x channels x "
    "time";

}  // namespace dorsal::analysis
