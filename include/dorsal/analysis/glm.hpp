#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/analysis/glm_timing.hpp"
#include "dorsal/brain/glm.hpp"
#include "dorsal/core/patterns.hpp"
#include "dorsal/data/file_pairing.hpp"
#include "dorsal/io/distinct_inputs.hpp"
#include "dorsal/io/events.hpp"
#include "dorsal/io/regions.hpp"

// Single-trial betas of one subject's fMRI runs.

namespace dorsal::analysis {

struct GlmRunFiles {
    std::string image;
    std::string events;
    std::string confounds;  ///< Empty if there are none.
};

/// Everything about a run but its voxels, which `run_analysis` reads one run at a time.
struct GlmRun {
    GlmRunFiles files;
    Index volume_count = 0;
    RunTiming timing;
    Events events;
    Confounds confounds;
};

struct GlmInputs {
    Mask mask;
    std::optional<Volume> anatomy;
    std::vector<GlmRun> runs;
};

/// What was used for a run, and what was modelled without being estimated.
struct GlmRunSummary {
    GlmRunFiles files;
    Index volume_count = 0;
    RunTiming timing;
    std::vector<std::string> confound_columns;
    std::vector<Event> trials;             ///< The events that have a beta.
    std::vector<Event> unrecorded_trials;  ///< Labelled events whose response is outside the run.
    Index unlabelled_event_count = 0;
};

/// A run's regressors, summed within conditions.
struct ConditionRegressors {
    std::vector<double> times;
    std::vector<std::string> conditions;
    std::vector<Vector<double>> regressors;
};

struct GlmResult {
    std::vector<GlmRunSummary> runs;
    Labels conditions;                          ///< One per trial, run after run. The categories are sorted by name.
    Matrix<double> betas;                       ///< Voxels x trials.
    Matrix<double> condition_means;             ///< Voxels x conditions.
    Vector<double> mean_betas;                  ///< Each voxel's mean over all trials.
    std::optional<ChannelScreening> screening;  ///< Unset for a single trial.
    ConditionRegressors first_run_design;
};

inline GlmRun load_run(const GlmRunFiles& files, const Mask& mask, const GlmAnalysisOptions& options) {
    const NiftiReader reader(files.image);
    with_error_context(files.image,
                       [&] { reader.get_geometry().require_same_grid(mask.get_geometry(), options.runs[0]); });
    GlmRun run{files,
               reader.frames(),
               read_run_timing(files.image, reader.get_seconds_per_frame(), options),
               read_events(files.events, options.condition),
               {}};
    if (files.confounds.empty()) return run;
    run.confounds = read_confounds(files.confounds, options.confound_columns);
    if (run.confounds.values.rows() != run.volume_count)
        fail("{}: the table has {} rows, but {} has {} volumes", files.confounds, run.confounds.values.rows(),
             files.image, run.volume_count);
    return run;
}

inline GlmInputs load_inputs(const GlmAnalysisOptions& options) {
    if (options.runs.empty()) fail("the list of runs is empty");
    require_distinct_recordings(options.runs, "run");
    const auto pair_with_runs = [&](const char* flag, const std::vector<std::string>& files) {
        return with_error_context(flag, [&] { return pair_files(options.runs, files); });
    };
    const std::vector<std::string> event_files = pair_with_runs("--events", options.events);
    const std::vector<std::string> confound_files = options.confounds.empty()
                                                        ? std::vector<std::string>(options.runs.size())
                                                        : pair_with_runs("--confounds", options.confounds);
    GlmInputs inputs{read_region(options.region, options.runs[0]), {}, {}};
    if (!options.anatomy.empty()) inputs.anatomy = read_volume(options.anatomy);
    inputs.runs.reserve(options.runs.size());
    for (const auto& [image, events, confounds] : std::views::zip(options.runs, event_files, confound_files))
        inputs.runs.push_back(load_run({image, events, confounds}, inputs.mask, options));
    return inputs;
}

inline HaemodynamicModel make_haemodynamic_model(const GlmRun& run) {
    return with_error_context(run.files.image, [&] {
        return HaemodynamicModel(run.volume_count, run.timing.repetition_time.value, run.timing.slice_reference.value);
    });
}

struct GlmRunDesign {
    std::vector<Index> trials;  ///< Indices of the run's labelled events that are estimated.
    Matrix<double> estimators;  ///< Trials x volumes.
};

/// Models every event of `run`. With `options.by_condition`, the unlabelled events share one regressor.
inline GlmRunDesign make_run_design(const GlmRun& run, const GlmAnalysisOptions& options, const Cpu& backend) {
    const HaemodynamicModel model = make_haemodynamic_model(run);
    std::vector<Event> events = run.events.timing;
    events.append_range(run.events.unlabelled);
    std::vector<Index> groups(events.size(), -1);
    for (Index event = 0; event < run.events.conditions.size(); ++event) groups[event] = run.events.conditions[event];
    return with_error_context(run.files.events, [&] {
        const std::vector<Index> trials = find_recorded_events(model, run.events.timing);
        if (trials.empty())
            fail("no trial has a response within the {} volumes of {}", run.volume_count, run.files.image);
        const GlmOptions glm_options{.repetition_time = run.timing.repetition_time.value,
                                     .slice_reference = run.timing.slice_reference.value,
                                     .high_pass = options.high_pass,
                                     .confounds = run.confounds.values,
                                     .separate_others = options.by_condition ? Labels(groups) : Labels(),
                                     .backend = backend,
                                     .estimated_events = trials};
        return GlmRunDesign{trials, make_trial_estimators(run.volume_count, events, glm_options)};
    });
}

inline GlmRunSummary summarise_run(const GlmRun& run, const std::vector<Index>& trials) {
    GlmRunSummary summary{
        run.files, run.volume_count, run.timing, run.confounds.names, {}, {}, std::ssize(run.events.unlabelled)};
    for (const auto& [index, event] : std::views::enumerate(run.events.timing))
        (std::ranges::binary_search(trials, index) ? summary.trials : summary.unrecorded_trials).push_back(event);
    return summary;
}

/// Returns the conditions of all runs' trials. As within a table, `1.0` is the condition `1` if both occur, and two
/// labels that differ only in letter case are an error.
inline Labels join_conditions(const std::vector<GlmRun>& runs, const std::vector<GlmRunDesign>& designs) {
    std::set<std::string> spellings;
    for (const GlmRun& run : runs) spellings.insert_range(run.events.conditions.names());
    std::map<std::string, std::pair<std::string, std::string>> first_uses;
    std::vector<std::string> names;
    for (const auto& [run, design] : std::views::zip(runs, designs)) {
        for (const Index trial : design.trials) {
            std::string name = run.events.conditions.name_of(trial);
            if (name.ends_with(".0") && dorsal::detail::parse_number(name) &&
                spellings.contains(name.substr(0, name.size() - 2)))
                name.resize(name.size() - 2);
            const auto& [first_name, first_file] =
                first_uses.try_emplace(dorsal::detail::fold_text(name), name, run.files.events).first->second;
            if (first_name != name)
                fail(R"({}: the condition "{}" is spelled "{}" in {}; use one spelling, or clearly distinct labels)",
                     run.files.events, name, first_name, first_file);
            names.push_back(std::move(name));
        }
    }
    return Labels(names).sorted();
}

inline GlmResult run_analysis(const GlmAnalysisOptions& options, const GlmInputs& inputs,
                              const ExecutionContext& context) {
    const Cpu backend = context.make_host_backend();
    GlmResult result;
    // All designs come first, so that an invalid one is reported before any voxels are read.
    std::vector<GlmRunDesign> designs;
    designs.reserve(inputs.runs.size());
    for (const GlmRun& run : inputs.runs) {
        designs.push_back(make_run_design(run, options, backend));
        result.runs.push_back(summarise_run(run, designs.back().trials));
    }
    result.conditions = join_conditions(inputs.runs, designs);

    result.betas.resize(inputs.mask.size(), result.conditions.size());
    Index first_trial = 0;
    for (const auto& [run_index, run] : std::views::enumerate(inputs.runs)) {
        context.progress.update("Fitting runs", run_index, std::ssize(inputs.runs));
        Matrix<double> betas =
            apply_trial_estimators(read_voxels({run.files.image}, inputs.mask), designs[run_index].estimators, backend);
        if (options.z_score) betas = z_score_patterns(betas);
        result.betas.middleCols(first_trial, betas.cols()) = betas;
        first_trial += betas.cols();
    }
    context.progress.update("Fitting runs", 1, 1);

    const GlmRun& first_run = inputs.runs.at(0);
    result.condition_means = category_means(result.betas.transpose(), result.conditions).transpose();
    result.mean_betas = result.betas.rowwise().mean();
    if (result.betas.cols() > 1)
        result.screening =
            with_error_context(first_run.files.image, [&] { return ChannelScreening::screen_channels(result.betas); });
    const HaemodynamicModel model = make_haemodynamic_model(first_run);
    result.first_run_design = {
        model.get_volume_times(), first_run.events.conditions.names(),
        dorsal::detail::sum_group_regressors(model, first_run.events.timing, first_run.events.conditions)};
    return result;
}

}  // namespace dorsal::analysis
