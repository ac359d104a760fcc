#pragma once

#include "dorsal/analysis/searchlight.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/report/slices.hpp"
#include "dorsal/report/time_courses.hpp"
#include "dorsal/study/engine.hpp"
#include "dorsal/study/subjects.hpp"

namespace dorsal::study {

/// One [[volumes]] entry: a searchlight for each subject, and a group map for each model.
class SearchlightStudy {
public:
    SearchlightStudy(const DataEntry& entry, std::string name, const std::vector<GlobMatch>& files,
                     const Stimuli& stimuli, StudyContext& context)
        : entry_(entry), name_(std::move(name)), context_(context) {
        for (const GlobMatch& file : files) {
            context.diagnostics.try_invoke(entry.source_location, [&] {
                if (!is_nifti(file.source)) fail("{}: data in [[volumes]] must be a NIfTI image", file.source);
                const SubjectData& data = subjects_.emplace_back(entry, file, stimuli, context);
                with_error_context(data.name, [&] {
                    data.mask->get_geometry().require_same_grid(get_mask().get_geometry(), subjects_[0].name);
                });
                if (data.mask->get_voxels() != get_mask().get_voxels())
                    fail("{}: its mask differs from that of {}; a group map requires a common mask", data.name,
                         subjects_[0].name);
            });
        }
        if (!subjects_.empty()) spheres(get_mask(), Radius::parse(entry.radius));
        if (!entry.anatomy.empty()) anatomy_ = read_volume(expand_placeholders(context.study.directory, entry.anatomy));
    }

    void compute_maps(const std::vector<Rdm>& models, const Engine& engine) {
        constexpr Index block_size = 32'768;
        const Study& study = context_.study;
        const Json settings{Hasher::hash_value(models), study.method, engine.arithmetic_mode};
        std::vector<Task<Matrix<double>>> block_tasks;
        for (const SubjectData& data : subjects_) {
            for (Index first_centre = 0; first_centre < get_mask().size(); first_centre += block_size)
                block_tasks.push_back(
                    context_.make_task({"searchlight", data.key, settings, first_centre}, [&, first_centre] {
                        return run_searchlight(
                            data, Range{first_centre, first_centre + block_size}.within({0, get_mask().size()}), models,
                            engine);
                    }));
        }
        context_.run_distributed("Searching " + name_, block_tasks);
        cached_subject_ = {};
        std::vector maps(models.size(), Matrix<double>(subjects_.size(), get_mask().size()));
        const Index blocks_per_subject = std::ssize(block_tasks) / std::ssize(subjects_);
        for (Index index = 0; index < std::ssize(block_tasks); ++index) {
            const Matrix<double> scores = block_tasks[index]();
            for (Index model = 0; model < scores.cols(); ++model)
                maps[model]
                    .row(index / blocks_per_subject)
                    .segment(index % blocks_per_subject * block_size, scores.rows()) = scores.col(model).transpose();
        }
        context_.communicator.run_collective([&] { require_defined_scores(maps); });
        for (Matrix<double>& model_scores : maps) {
            const Json key{"map",
                           Hasher::hash_value(model_scores),
                           Hasher::hash_value(get_mask().get_voxels()),
                           get_mask().get_geometry().size,
                           study.correction,
                           study.rounds,
                           study.seed.value};
            group_tests_.push_back(context_.make_task(key, [this, scores = std::move(model_scores)] {
                if (scores.rows() > 1)
                    return group_test(
                        scores, make_voxel_adjacency(get_mask()),
                        {.correction = context_.study.correction, .rounds = context_.get_resampling_options()});
                return GroupMaps{{scores.data(), scores.data() + scores.size()},
                                 {},
                                 {},
                                 {},
                                 std::vector(scores.size(), not_a_number)};
            }));
        }
        context_.run_distributed("Testing " + name_, group_tests_);
    }

    void show(const std::vector<std::string>& models, const std::string& stem, report::Page& page, Json& json,
              std::vector<OutputFile>& files, const Path& output_directory) const {
        constexpr Index max_figure_count = 24;
        const bool has_group_test = subjects_.size() > 1;
        page.add_heading(name_);
        page.add_paragraph(format_text("Subjects: {}. Centres: {}. {}", subjects_.size(), get_mask().size(),
                                       has_group_test ? "Maps show the mean where the corrected p is at most 0.05."
                                                      : "One subject allows no test; maps show scores above 0."));
        Json entry_json{{"name", name_}, {"subjects", subjects_.size()}, {"centres", get_mask().size()}};
        report::TextRows rows{
            {"Model", "Peak", "At, mm", "Its corrected p", "Voxels at p <= 0.05", "Voxels with no score"}};
        Matrix<double> means(get_mask().size(), models.size());
        Matrix<double> p = means;
        for (Index model = 0; model < means.cols(); ++model) {
            const GroupMaps maps = group_tests_[model]();
            if (model == 0) report::report_p_resolution(maps, analysis::compute_min_p(maps), 0.05, page);
            means.col(model) = matrix_view(maps.mean.data(), means.rows(), 1);
            p.col(model) = matrix_view(maps.corrected_p.data(), means.rows(), 1);
            const Index peak = argmax(maps.mean);
            const Index significant_count = (p.col(model).array() <= 0.05).count();
            const Index undefined_count = means.col(model).array().isNaN().count();
            rows.push_back({models[model], report::decimals(maps.mean[peak], 3), join(get_mask().get_position_mm(peak)),
                            report::format_p_value(p(peak, model)), std::to_string(significant_count),
                            std::to_string(undefined_count)});
            entry_json["models"].push_back({{"name", models[model]},
                                            {"peak", maps.mean[peak]},
                                            {"position", get_mask().get_position_mm(peak)},
                                            {"corrected_p", p(peak, model)},
                                            {"significant", significant_count},
                                            {"undefined", undefined_count}});
            const auto get_thresholded_mean = [&](Index voxel) {
                return (has_group_test ? p(voxel, model) <= 0.05 : maps.mean[voxel] > 0) ? maps.mean[voxel]
                                                                                         : not_a_number;
            };
            if (model < max_figure_count)
                page.add_figure(
                    report::make_slices_figure(
                        get_mask(), Vector<double>::NullaryExpr(means.rows(), get_thresholded_mean), anatomy_),
                    models[model], format_text("{}_{}", stem, model + 1));
        }
        page.table(rows, stem);
        json["volumes"].push_back(entry_json);
        files.push_back(make_nifti_file(output_directory / (stem + "_mean.nii.gz"), get_mask(), means));
        if (has_group_test)
            files.push_back(make_nifti_file(output_directory / (stem + "_corrected_p.nii.gz"), get_mask(), p, 1));
    }

private:
    const Mask& get_mask() const { return *subjects_[0].mask; }

    void require_defined_scores(const std::vector<Matrix<double>>& maps) const {
        for (Index subject = 0; subject < std::ssize(subjects_); ++subject) {
            if (std::ranges::all_of(maps,
                                    [&](const auto& scores) { return scores.row(subject).array().isNaN().all(); }))
                fail<UndefinedStatisticError>("{}: no sphere has a defined score", subjects_[subject].name);
        }
    }

    /// Returns the scores, as centres x models.
    Matrix<double> run_searchlight(const SubjectData& data, Range centres, std::vector<Rdm> models,
                                   const Engine& engine) {
        const rsa::TrialLabels& all_labels = data.trials.labels;
        const std::vector<Index> trial_indices = all_labels.conditions.items_with(models[0].labels());
        if (cached_subject_.first != &data) {
            Dataset dataset = data.read_values();
            dataset.retain_trials(trial_indices);
            cached_subject_ = {&data, std::move(dataset.channels_by_trials)};
        }
        const Neighbourhoods all_spheres = spheres(get_mask(), Radius::parse(entry_.radius));
        const Neighbourhoods block_spheres{centres.size(), all_spheres.channels,
                                           [&](Index centre, std::vector<Index>& voxel_indices) {
                                               all_spheres.append_channels(centres.begin + centre, voxel_indices);
                                           }};
        const rsa::TrialLabels labels{all_labels.conditions.select(trial_indices).drop_unused_categories(),
                                      all_labels.runs.size() > 0 ? all_labels.runs.select(trial_indices) : Labels()};
        for (Rdm& model : models) model = gather_conditions(model, labels.conditions.names());
        RsaSearchlightOptions options =
            analysis::make_rsa_searchlight_options(labels, entry_.distance, context_.study.method);
        options.backend = engine.searchlight;
        try {
            return with_error_context(data.name, [&] {
                return rsa_searchlight(cached_subject_.second, block_spheres, models, options).scores;
            });
        } catch (const UndefinedStatisticError&) {
            if (centres.size() == get_mask().size()) throw;
            return Matrix<double>::Constant(centres.size(), std::ssize(models), not_a_number);
        }
    }

    const DataEntry& entry_;
    std::string name_;
    StudyContext& context_;
    std::vector<SubjectData> subjects_;
    std::optional<Volume> anatomy_;
    std::pair<const SubjectData*, Matrix<double>> cached_subject_;  ///< The most recent subject's voxels x trials.
    std::vector<Task<GroupMaps>> group_tests_;
};

}  // namespace dorsal::study
