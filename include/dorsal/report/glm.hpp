#pragma once

#include "dorsal/analysis/glm.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/curves.hpp"
#include "dorsal/report/output_directory.hpp"
#include "dorsal/report/slices.hpp"
#include "dorsal/report/time_courses.hpp"

namespace dorsal::report {
namespace detail {

inline std::vector<double> list_onsets(const std::vector<Event>& events) {
    return events | std::views::transform(&Event::onset) | std::ranges::to<std::vector>();
}

inline Json make_glm_run_json(const analysis::GlmRunSummary& run) {
    return {{"image", run.files.image},
            {"events_file", run.files.events},
            {"confounds_file", run.files.confounds.empty() ? Json() : Json(run.files.confounds)},
            {"volumes", run.volume_count},
            {"repetition_time", run.timing.repetition_time.value},
            {"repetition_time_source", run.timing.repetition_time.source},
            {"slice_reference", run.timing.slice_reference.value},
            {"slice_reference_source", run.timing.slice_reference.source},
            {"confounds", run.confound_columns.size()},
            {"confound_columns", run.confound_columns},
            {"trials", run.trials.size()},
            {"unlabelled_events", run.unlabelled_event_count},
            {"unrecorded_trial_onsets", list_onsets(run.unrecorded_trials)}};
}

inline TextRows make_glm_run_table(const std::vector<analysis::GlmRunSummary>& runs) {
    const auto format_timing = [](const analysis::TimingValue& timing) {
        return format_text("{:g} ({})", timing.value, timing.source);
    };
    TextRows rows{{"run", "image", "events", "repetition time", "slice reference", "confounds", "confound columns"}};
    for (const analysis::GlmRunSummary& run : runs)
        rows.push_back({std::to_string(rows.size()), run.files.image, run.files.events,
                        format_timing(run.timing.repetition_time), format_timing(run.timing.slice_reference),
                        run.files.confounds, join(run.confound_columns)});
    return rows;
}

inline void print_events_without_betas(const analysis::GlmRunSummary& run, Page& page) {
    if (run.unlabelled_event_count > 0)
        page.print_paragraph(format_text("{}: {} events have no label. They are modelled, but have no beta.",
                                         run.files.events, run.unlabelled_event_count));
    if (!run.unrecorded_trials.empty())
        page.print_paragraph(format_text(
            "{}: the responses to the trials at {} s are outside the run. They are modelled, but have no beta.",
            run.files.events, join(list_onsets(run.unrecorded_trials))));
}

inline Markup make_design_figure(const analysis::ConditionRegressors& design) {
    constexpr Index max_curve_count = 14;
    std::vector<Curve> curves;
    for (const auto& [name, values] :
         std::views::zip(design.conditions, design.regressors) | std::views::take(max_curve_count))
        curves.push_back({name, {values.begin(), values.end()}});
    return make_curve_figure(design.times, curves, {"seconds", "predicted response"});
}

inline std::string format_trials_csv(const analysis::GlmResult& result) {
    std::string text = "condition,run,onset,duration\n";
    Index trial = 0;
    for (const auto& [run_index, run] : std::views::enumerate(result.runs)) {
        for (const Event& event : run.trials) {
            text += format_text("{},{},{},{}\n", quote_csv_cell(result.conditions.name_of(trial)), run_index + 1,
                                format_round_trip(event.onset), format_round_trip(event.duration));
            ++trial;
        }
    }
    return text;
}

inline std::string format_conditions_csv(const Labels& conditions) {
    std::string text = "condition\n";
    for (const std::string& name : conditions.names()) text += quote_csv_cell(name) + "\n";
    return text;
}

}  // namespace detail

inline void write_report(const analysis::GlmAnalysisOptions& options, const analysis::GlmInputs& inputs,
                         const analysis::GlmResult& result, const OutputDirectory& output_directory) {
    Page page = make_terminal_page("Single-trial betas");
    page.print_paragraph(format_text("{} trials of {} conditions, in {} runs and {} voxels.", result.conditions.size(),
                                     result.conditions.categories(), result.runs.size(), inputs.mask.size()));
    Json json{{"trials", result.conditions.size()},
              {"conditions", result.conditions.names()},
              {"z_scored", options.z_score},
              {"high_pass", options.high_pass},
              {"slice_reference", result.runs.at(0).timing.slice_reference.value},
              {"others_by_condition", options.by_condition}};
    if (result.screening) json["voxels"] = report_screening(*result.screening, "voxels", page);
    for (const analysis::GlmRunSummary& run : result.runs) {
        json["runs"].push_back(detail::make_glm_run_json(run));
        detail::print_events_without_betas(run, page);
    }
    for (const auto& [run, given_file] : std::views::zip(result.runs, options.events)) {
        if (run.files.events != given_file)
            page.print_paragraph(format_text("{} is paired by name with {}.", run.files.image, run.files.events));
    }
    page.add_collapsed_table("The inputs of each run", detail::make_glm_run_table(result.runs));
    page.add_figure(detail::make_design_figure(result.first_run_design),
                    "The first run's design, summed within conditions", "design");
    const Vector<double> map = options.z_score ? Vector<double>(result.condition_means.col(0)) : result.mean_betas;
    page.add_figure(make_slices_figure(inputs.mask, map, inputs.anatomy),
                    options.z_score ? result.conditions.names()[0] : "The mean beta of all trials", "betas");
    output_directory.write(
        json, page,
        {text_file(output_directory / "trials.csv", detail::format_trials_csv(result)),
         text_file(output_directory / "conditions.csv", detail::format_conditions_csv(result.conditions)),
         make_nifti_file(output_directory / "betas.nii.gz", inputs.mask, result.betas),
         make_nifti_file(output_directory / "conditions.nii.gz", inputs.mask, result.condition_means)});
}

}  // namespace dorsal::report
