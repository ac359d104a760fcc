#pragma once

#include "dorsal/analysis/common_options.hpp"

namespace dorsal::analysis {

struct GlmAnalysisOptions {
    std::vector<std::string> runs{};
    std::vector<std::string> events{};
    std::string condition = "trial_type";
    std::vector<std::string> confounds{};
    std::vector<std::string> confound_columns{};
    double repetition_time = 0;               ///< 0 to read it from each run's files.
    std::optional<double> slice_reference{};  ///< If unset, from each run's sidecar, or else 0.
    double high_pass = 0.01;
    bool by_condition = false;
    bool z_score = false;
    RegionSelection region{};
    std::string anatomy{};
    std::string output_directory{};

    OptionTable list_options() {
        OptionTable table{
            make_input_option("runs", &runs, "A preprocessed NIfTI series for each run"),
            {"events", &events, "A BIDS events.tsv for each run", OptionRole::input_path, true},
            {"condition", &condition, "Its column of conditions"},
            {"confounds", &confounds, "A table for each run, with a row for each volume", OptionRole::input_path},
            {.name = "confound_columns",
             .value = &confound_columns,
             .help = "By default fMRIPrep's six of head motion, or else all",
             .needs = {"confounds"}},
            {.name = "tr",
             .value = &repetition_time,
             .help = "Seconds between volumes; 0 to take it from the BIDS sidecar or the header",
             .min_value = 0},
            {"slice_reference", &slice_reference,
             "When a volume counts as acquired, from 0 to 1; by default from the sidecar's StartTime, or else 0"},
            {"high_pass", &high_pass, "Drift below this many hertz is regressed out"},
            {"by_condition", &by_condition, "Model the other trials with a regressor for each condition"},
            {"z_score", &z_score, "Z-score each voxel's betas within each run"},
            make_output_option(output_directory, "Directory for betas.nii.gz, trials.csv and the conditions' means")};
        append_region_options(table, region);
        append_options(table, "Images", {make_anatomy_option(anatomy)});
        return table;
    }
};

}  // namespace dorsal::analysis
