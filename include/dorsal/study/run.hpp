#pragma once

#include <deque>

#include "dorsal/report/output_directory.hpp"
#include "dorsal/study/invariance.hpp"
#include "dorsal/study/methods.hpp"
#include "dorsal/study/regions.hpp"
#include "dorsal/study/searchlight_study.hpp"
#include "dorsal/study/simulated.hpp"
#include "dorsal/study/study_file.hpp"
#include "dorsal/study/time_courses.hpp"

namespace dorsal::study {

struct RunOptions {
    Path output_directory;
    Path cache{};  ///< Defaults to the subdirectory `cache` of `output_directory`.
    bool check_only = false;
    Progress progress{};
    std::vector<CommandFactory> commands{};  ///< Those that [[steps]] may name.
    ExecutionOptions step_options{};
};

struct RunResult {
    Json result;                ///< The content of result.json, on the root rank only. Null if there are only steps.
    Index computed_step_count;  ///< This rank's cache misses.
};

namespace detail {

/// The phases of a run: validating the inputs, computing the uncached results, and writing the report.
class StudyRunner {
public:
    StudyRunner(const Engine& engine, StudyContext& context)
        : engine_(engine),
          context_(context),
          study_(context.study),
          stimuli_(study_),
          models_(engine, stimuli_, context),
          controls_(engine, stimuli_, context),
          regions_(stimuli_, context) {}

    void validate_inputs() {
        Diagnostics& diagnostics = context_.diagnostics;
        if (!study_.category.empty())
            diagnostics.try_invoke("category", [&] { stimuli_.read_categories(study_.category); });
        const auto is_network = [](const ModelEntry& model) { return model.kind == ModelEntry::Kind::network; };
        const bool has_network = std::ranges::any_of(study_.models, is_network);
        if (stimuli_.has_files() && (has_network || !study_.partial_controls.empty()))
            diagnostics.try_invoke("", [&] { stimuli_.probe(context_); });
        for (const ModelEntry& entry : study_.models)
            diagnostics.try_invoke(entry.source_location, [&] { models_.add_entry(entry, study_.frame_controls); });
        for (const DataEntry& entry : study_.regions)
            diagnostics.try_invoke(entry.source_location, [&] { regions_.add_entry(entry); });
        add_analyses(study_.epochs, "Epochs", time_courses_);
        add_analyses(study_.volumes, "Searchlight", searchlights_);
        if (!study_.partial_controls.empty() && study_.method != "spearman" && study_.method != "pearson")
            diagnostics.add_error(
                format_text(R"(partial requires method = "spearman" or "pearson"; got "{}")", study_.method));
        for (const std::string& control : study_.partial_controls) {
            ModelEntry entry;
            entry.source = control;
            entry.distance.kind = rsa::DistanceKind::euclidean;
            diagnostics.try_invoke("partial", [&] { controls_.add_entry(entry); });
        }
        if (!study_.invariant_label.empty())
            diagnostics.try_invoke("decode", [&] { invariance_.emplace(stimuli_, context_); });
        // The remaining checks would only repeat an error reported above.
        if (diagnostics.size() > 0) return;
        diagnostics.try_invoke("region_order", [&] { regions_.validate_order(); });
        if (!study_.frame_controls.empty() && !has_network)
            diagnostics.add_error(
                "frames requires a [[models]] entry with the key model, whose features dorsal computes");
        if (!study_.partial_controls.empty() && study_.regions.empty())
            diagnostics.add_error("partial requires at least one [[regions]] entry");
        if (invariance_ && std::ranges::none_of(models_.layers, [](const ModelLayer& layer) {
                return static_cast<bool>(layer.features);
            }))
            diagnostics.add_error("decode requires a model with features, but every model has only RDMs");
    }

    void compute_results() {
        model_rdms_ = models_.compute_rdms();
        control_rdms_ = controls_.compute_rdms();
        regions_.compute_fits(models_, model_rdms_, control_rdms_);
        for (TimeCourses& time_course : time_courses_) time_course.compute_scores(model_rdms_);
        for (SearchlightStudy& searchlight : searchlights_) searchlight.compute_maps(model_rdms_, engine_);
        if (invariance_) invariance_->compute_accuracies(models_);
    }

    Json write_results(const Path& output_directory) const {
        const bool is_simulated = study_.simulated_subjects > 0;
        report::Page page(study_.title);
        if (is_simulated) {
            page.add_notice(
                "Simulated data: the figures move by formulas, and the recordings hold what was planted. They say "
                "nothing of the brain.");
            page.set_figure_stamp("simulated");
        }
        for (const std::string& note : context_.notes) page.add_notice(note);
        const std::vector<std::string> model_names = models_.get_names();
        Json json{{"study", study_.title},
                  {"simulated", is_simulated},
                  {"stimuli", stimuli_.conditions.names()},
                  {"models", model_names},
                  {"notes", context_.notes}};
        std::vector<OutputFile> files{make_rdm_file(output_directory / "model_rdms.npz", {model_rdms_, model_names})};
        show_inputs(page);
        regions_.show(models_, page, json, files, output_directory);
        for (std::size_t index = 0; index < time_courses_.size(); ++index)
            time_courses_[index].show(model_names, format_text("epochs_{}", index + 1), page, json);
        for (std::size_t index = 0; index < searchlights_.size(); ++index)
            searchlights_[index].show(model_names, format_text("volumes_{}", index + 1), page, json, files,
                                      output_directory);
        if (invariance_) invariance_->show(page, json);
        show_methods(study_, stimuli_.size(), engine_.arithmetic_mode, page);
        json["settings"] = study_.settings;
        return OutputDirectory(output_directory, "study").write(std::move(json), page, std::move(files));
    }

private:
    template <class Analysis>
    void add_analyses(const std::vector<DataEntry>& entries, const std::string& default_name,
                      std::deque<Analysis>& analyses) {
        for (const DataEntry& entry : entries) {
            context_.diagnostics.try_invoke(entry.source_location, [&] {
                for (const auto& [region, files] : find_files_by_region(entry, study_.directory))
                    analyses.emplace_back(entry, make_entry_name(entry, region, default_name), files, stimuli_,
                                          context_);
            });
        }
    }

    void show_inputs(report::Page& page) const {
        constexpr Index max_clip_count = 12;
        constexpr std::size_t max_rdm_count = 36;
        page.add_heading("Stimuli");
        page.add_paragraph(
            format_text("There are {}{}", stimuli_.size(), stimuli_.videos.empty() ? "." : ". Some of them:"));
        std::vector<report::Panel> panels(std::min(std::ssize(stimuli_.videos), max_clip_count));
        parallel_for(context_.host.threads, std::ssize(panels), [&](Index index, Index) {
            const Index row = index * stimuli_.size() / std::ssize(panels);
            Shape shape = video::open_clip(stimuli_.videos[row], Preparation{112}).shape;
            shape.channels = 3;
            const Clip clip = video::open_clip(stimuli_.videos[row], shape, 0);
            panels[index] = {
                stimuli_.names.names()[row],
                report::make_frames_figure(pad_or_truncate_clip(clip, std::min<Index>(clip.shape.time, 120)), 3)};
        });
        if (!panels.empty()) page.add_figure(report::arrange_panels(panels), "As they start.", "stimuli");
        page.add_heading("The models' RDMs");
        for (std::size_t model = 0; model < std::min(model_rdms_.size(), max_rdm_count); ++model)
            page.add_figure(report::rdm_figure(model_rdms_[model], stimuli_.categories, 180),
                            models_.layers[model].name, format_text("model_rdm_{}", model + 1));
        for (std::size_t control = 0; control < control_rdms_.size(); ++control)
            page.add_figure(report::rdm_figure(control_rdms_[control], stimuli_.categories, 180),
                            "Control: " + controls_.layers[control].name, format_text("control_rdm_{}", control + 1));
    }

    const Engine& engine_;
    StudyContext& context_;
    const Study& study_;
    Stimuli stimuli_;
    Models models_;
    Models controls_;
    Regions regions_;
    std::deque<TimeCourses> time_courses_;
    std::deque<SearchlightStudy> searchlights_;
    std::optional<Invariance> invariance_;
    std::vector<Rdm> model_rdms_;
    std::vector<Rdm> control_rdms_;
};

}  // namespace detail

/// Runs the study in `file`. Every rank must call it. One exception lists all input errors, before any long
/// computation.
inline RunResult run(const Path& file, const Engine& engine, const RunOptions& options,
                     const Communicator& communicator = {}) {
    const std::shared_ptr<InputLog> input_log = InputLog::start();
    Diagnostics diagnostics;
    std::optional<Study> study;
    std::unique_ptr<StudyContext> context;
    std::optional<detail::StudyRunner> runner;
    communicator.run_collective([&] {
        study = read_study(file, diagnostics, options.commands);
        if (std::error_code error_code;
            std::filesystem::equivalent(options.output_directory, study->directory / ".", error_code))
            fail("{}: the output directory contains the study file, so results could replace inputs; choose another",
                 options.output_directory.string());
        [[maybe_unused]] const OutputDirectory validated_output(options.output_directory);
        context = std::make_unique<StudyContext>(
            StudyContext{*study, communicator, diagnostics,
                         Cache(options.cache.empty() ? options.output_directory / "cache" : options.cache),
                         engine.searchlight.host, options.progress});
        if (study->simulated_subjects == 0) return;
        study->directory = options.output_directory / "simulated";
        if (communicator.is_root())
            write_simulated_data(study->directory, study->simulated_subjects, study->seed, context->host.threads);
    });
    communicator.run_collective([&] {
        for (const Step& step : study->steps)
            diagnostics.try_invoke(step.source_location, [&] { validate_step_inputs(step, study->directory); });
        if (!study->manifest.empty()) diagnostics.try_invoke("", [&] { runner.emplace(engine, *context); });
        if (!runner) diagnostics.throw_if_errors(file.string());
    });
    if (runner) runner->validate_inputs();
    const bool has_analysis = !study->regions.empty() || !study->epochs.empty() || !study->volumes.empty() ||
                              !study->steps.empty() || !study->invariant_label.empty();
    if (options.check_only && !has_analysis && diagnostics.size() == 0)
        diagnostics.add_error("the study has no recordings; add [[regions]], [[epochs]] or [[volumes]]");
    communicator.run_collective([&] { diagnostics.throw_if_errors(file.string()); });
    Json result;
    if (options.check_only) return {result, context->cache.get_miss_count()};
    if (runner) runner->compute_results();
    communicator.run_collective([&] {
        if (!communicator.is_root()) return;
        if (runner) result = runner->write_results(options.output_directory);
        remove_stale_temporary_files(context->cache.get_directory());
        for (const Step& step : study->steps) {
            with_error_context(format_text("{}, {}", file.string(), step.source_location), [&] {
                run_step(step, study->directory, options.output_directory, options.step_options);
            });
        }
    });
    return {result, context->cache.get_miss_count()};
}

}  // namespace dorsal::study
