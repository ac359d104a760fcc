#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/analysis/execution_context.hpp"

namespace dorsal::analysis {

struct RdmAnalysisOptions {
    DatasetSource patterns;
    TrialSource trials;
    DistanceOptions distance;
    Index time_step_count = 0;
    std::string output_file;
    std::string figure_file;
    std::string mds_file;

    OptionTable list_options() {
        OptionTable table{
            make_input_option("patterns", &patterns.files,
                              "A .npy, .npz, .mat, .h5 or .csv file, or FILE:VARIABLE, with a row for each condition "
                              "or trial; or NIfTI images"),
            make_trials_option(trials.table),
            {"time_steps", &time_step_count, "Rows are this many steps in time: take the least distance over shifts"},
            make_output_option(output_file, "The RDM: .npy or, to keep labels, .csv, .npz, .mat or rsatoolbox's .h5"),
            {"figure", &figure_file, "An SVG file for a picture of the RDM", OptionRole::output_path},
            {"mds", &mds_file, "An SVG file for its multidimensional scaling", OptionRole::output_path}};
        append_distance_options(table, distance, trials);
        append_region_options(table, patterns.region);
        append_interval_options(table, patterns);
        return table;
    }
};

struct RdmResult {
    Rdm rdm;
    std::string distance_name;  ///< What `auto` resolved to.
    ChannelScreening screening;
};

/// Returns the RDM of a recording, without its constant and non-finite channels.
inline RdmResult compute_recording_rdm(const Dataset& dataset, const rsa::TrialLabels& labels,
                                       const rsa::DistanceSpec& distance, const MatrixBackend& backend) {
    const ScreenedPatterns patterns = dataset.extract_patterns();
    return with_error_context(dataset.name, [&] {
        return RdmResult{rsa::rdm_of_trials(patterns.values, labels, distance, backend),
                         distance.resolve(labels).get_name(), patterns.screening};
    });
}

inline LabelledDataset load_inputs(const RdmAnalysisOptions& options) {
    DatasetSource source = options.patterns;
    source.layout = source.between.empty() ? ArrayLayout::patterns : ArrayLayout::epochs;
    return read_labelled_dataset(source, options.trials, options.distance.parse_distance());
}

/// An array with no trial table is taken for a model's features, and is not screened: a constant feature is part of the
/// model, and NaN is an error.
inline RdmResult run_analysis(const RdmAnalysisOptions& options, const LabelledDataset& inputs,
                              const ExecutionContext& context) {
    const auto& [dataset, trials] = inputs;
    rsa::DistanceSpec distance = options.distance.parse_distance();
    distance.time_steps = options.time_step_count;
    const MatrixBackend backend = context.make_matrix_backend();
    // Dropping a column would misalign the time steps of the others.
    if ((dataset.mask || dataset.epochs || !trials.table.empty()) && distance.time_steps == 0)
        return compute_recording_rdm(dataset, trials.labels, distance, backend);
    const Matrix<double> features =
        dataset.epochs ? dataset.extract_patterns().values : Matrix<double>(dataset.channels_by_trials.transpose());
    return {with_error_context(dataset.name,
                               [&] { return rsa::rdm_of_trials(features, trials.labels, distance, backend); }),
            distance.resolve(trials.labels).get_name(),
            {}};
}

}  // namespace dorsal::analysis
