#pragma once

#include "dorsal/analysis/compare.hpp"
#include "dorsal/analysis/rdm.hpp"
#include "dorsal/data/image_cache.hpp"
#include "dorsal/report.hpp"
#include "dorsal/study/models.hpp"
#include "dorsal/study/subjects.hpp"

namespace dorsal::study {

/// A study's regions: an RDM for each subject, and every model's fit to them.
class Regions {
public:
    Regions(const Stimuli& stimuli, StudyContext& context) : stimuli_(stimuli), context_(context) {}

    void add_entry(const DataEntry& entry) {
        for (const auto& [region_label, files] : find_files_by_region(entry, context_.study.directory)) {
            const std::string name =
                make_entry_name(entry, region_label,
                                files.size() == 1 ? ArraySource(files[0].source).path.stem().string()
                                                  : format_text("region {}", names_.size() + 1));
            if (std::count(names_.begin(), names_.end(), name) > 0) fail("duplicate region name \"{}\"", name);
            names_.push_back(name);
            regions_.emplace_back();
            for (const GlobMatch& file : files)
                context_.diagnostics.try_invoke(entry.source_location,
                                                [&] { add_subjects(entry, file, regions_.back()); });
        }
    }

    /// Requires that the regions in `region_order` exist and have the same subjects.
    void validate_order() const {
        if (context_.study.region_order.size() == 1) fail("expected at least 2 regions; got 1");
        for (const std::string& name : context_.study.region_order) {
            if (std::count(names_.begin(), names_.end(), name) == 0)
                fail("unknown region \"{}\"{}", name, format_suggestion(name, names_));
            if (find_region(name).subjects != find_region(context_.study.region_order[0]).subjects)
                fail("regions {} and {} have different subjects", name, context_.study.region_order[0]);
            with_error_context(context_.study.region_order[0] + " against " + name,
                               [&] { return pair_subjects(name); });
        }
    }

    void compute_fits(const Models& models, const std::vector<Rdm>& rdms, const std::vector<Rdm>& controls) {
        std::multimap<std::string, Task<SubjectRdm>> tasks_by_source;
        for (const RegionData& region : regions_) {
            for (const auto& [source, task] : std::views::zip(region.sources, region.tasks))
                tasks_by_source.emplace(source, task);
        }
        context_.run_distributed("Making the subjects' RDMs",
                                 std::vector(std::from_range, std::views::values(tasks_by_source)));
        images_.clear();
        const Study& study = context_.study;
        const rsa::AnyComparator comparator = rsa::parse_comparator(study.method).comparator;
        const Json settings{Hasher::hash_value(rdms), study.method, study.rounds, study.over, study.seed.value};
        for (RegionData& region : regions_) {
            for (const Task<SubjectRdm>& task : region.tasks) {
                const auto [values, excluded_count] = task();
                region.rdms.emplace_back(values, stimuli_.conditions.names());
                region.excluded_channel_count += excluded_count;
            }
            require_distinct_subjects(region.rdms, region.sources);
            const std::string digest = Hasher::hash_value(region.rdms);
            fits_.push_back(context_.make_task({"fit", digest, settings}, [&, comparator] {
                return analysis::evaluate_models(rdms, region.rdms, {}, comparator, context_.get_resampling_options(),
                                                 study.over);
            }));
            if (controls.empty()) continue;
            partial_fits_.push_back(
                context_.make_task({"partial", digest, settings, Hasher::hash_value(controls)}, [&, comparator] {
                    return analysis::evaluate_models(rdms, region.rdms, controls, comparator,
                                                     context_.get_resampling_options(), study.over);
                }));
        }
        context_.run_distributed("Comparing regions", fits_);
        context_.run_distributed("Comparing regions, less the controls", partial_fits_);
        std::vector<std::vector<Rdm>> ordered_regions;
        for (const std::string& name : study.region_order) {
            ordered_regions.emplace_back();
            for (const Index subject : pair_subjects(name))
                ordered_regions.back().push_back(find_region(name).rdms[subject]);
        }
        for (const std::vector<Index>& layers :
             ordered_regions.empty() ? std::vector<std::vector<Index>>() : group_layers_by_model(models)) {
            std::vector<Rdm> layer_rdms;
            layer_rdms.reserve(layers.size());
            for (const Index layer : layers) layer_rdms.push_back(rdms[layer]);
            order_tests_.push_back(
                context_.make_task({"order", Hasher::hash_value(ordered_regions), layers, settings}, [=, this] {
                    return rsa::layer_order(
                        layer_rdms, ordered_regions, comparator,
                        context_.get_resampling_options().limit_rounds(analysis::max_fitted_round_count),
                        context_.study.over);
                }));
        }
        context_.run_distributed("Testing the order of regions", order_tests_);
    }

    void show(const Models& models, report::Page& page, Json& json, std::vector<OutputFile>& files,
              const Path& output_directory) const {
        if (regions_.empty()) return;
        const std::string measure_title = rsa::parse_comparator(context_.study.method).title;
        std::vector<rsa::Evaluation> fits;
        fits.reserve(fits_.size());
        for (const auto& task : fits_) fits.push_back(task());
        page.add_heading("Models against regions");
        show_overview(models, fits, measure_title, page, json);
        for (std::size_t index = 0; index < regions_.size(); ++index) {
            const RegionData& region = regions_[index];
            const std::string stem = format_text("region_{}", index + 1);
            page.add_heading(names_[index]);
            page.add_paragraph(
                format_text("Subjects: {}. {}{}", region.rdms.size(), report::describe_ceiling(fits[index]),
                            region.excluded_channel_count > 0
                                ? format_text(" Constant or NaN channels left out, over all subjects: {}.",
                                              region.excluded_channel_count)
                                : ""));
            page.add_figure(report::rdm_figure(rsa::mean_rdm(region.rdms), stimuli_.categories, 200),
                            "Mean over subjects", stem + "_rdm");
            Json region_json{{"name", names_[index]},
                             {"subjects", region.subjects},
                             {"channels_left_out", region.excluded_channel_count}};
            region_json.update(report::report_evaluation(fits[index], models.get_names(), measure_title, stem, page));
            if (!partial_fits_.empty()) {
                page.add_paragraph(
                    format_text("With {} regressed out of both:", join(context_.study.partial_controls, " and ")));
                region_json["partial"] = report::report_evaluation(partial_fits_[index](), models.get_names(),
                                                                   "Partial " + measure_title, stem + "_partial", page);
            }
            json["regions"].push_back(region_json);
            files.push_back(make_rdm_file(output_directory / (stem + "_rdms.npz"), {region.rdms, region.subjects}));
        }
    }

private:
    /// The RDM's values, and the number of excluded channels.
    using SubjectRdm = std::pair<std::vector<double>, Index>;

    struct RegionData {
        std::vector<std::string> subjects;
        std::vector<std::string> names_in_stack;  ///< Empty where the file name identifies the subject.
        std::vector<std::string> sources;
        std::vector<Task<SubjectRdm>> tasks;
        std::vector<Rdm> rdms;
        Index excluded_channel_count = 0;
    };

    const RegionData& find_region(const std::string& name) const {
        return regions_[find_index(name, names_, "region")];
    }

    std::vector<Index> pair_subjects(const std::string& name) const {
        return match_subjects(find_region(name).names_in_stack,
                              find_region(context_.study.region_order[0]).names_in_stack);
    }

    /// Returns the layer indices of each model that has at least 2 layers.
    static std::vector<std::vector<Index>> group_layers_by_model(const Models& models) {
        std::vector<std::string> model_names;
        model_names.reserve(models.layers.size());
        for (const ModelLayer& layer : models.layers) model_names.push_back(layer.model);
        std::vector<std::vector<Index>> groups = Labels(model_names).members();
        std::erase_if(groups, [](const auto& layers) { return layers.size() < 2; });
        return groups;
    }

    void add_subjects(const DataEntry& entry, const GlobMatch& file, RegionData& region) {
        const std::string subject = file.get_capture("{subject}");
        const auto add_subject = [&](const std::string& name_in_stack, Task<SubjectRdm> task) {
            region.names_in_stack.push_back(subject.empty() ? name_in_stack : "");
            region.subjects.push_back(subject.empty() ? format_text("subject {}", region.tasks.size() + 1) : subject);
            region.sources.push_back(file.source);
            region.tasks.push_back(std::move(task));
        };
        if (entry.contains_rdms) {
            const auto [stack, names] = read_subject_rdms(file.source);
            if (stack.size() > 1 && !subject.empty())
                fail(
                    "{}: got {} RDMs for one subject; average them or, if they are of several subjects, replace "
                    "{{subject}} with *",
                    file.source, stack.size());
            for (std::size_t index = 0; index < stack.size(); ++index)
                add_subject(names[index],
                            [rdm = align_rdm_to_stimuli(stack[index], file.source, entry.ignored, stimuli_, context_)] {
                                return SubjectRdm({rdm.values().begin(), rdm.values().end()}, 0);
                            });
            return;
        }
        const SubjectData data(entry, file, stimuli_, context_);
        if (data.mask) images_.add_region(data.name, *data.mask);
        add_subject("", context_.make_task({"subject", data.key}, [this, data, distance = entry.distance] {
            const analysis::RdmResult result =
                analysis::compute_recording_rdm(read_values(data), data.trials.labels, distance, context_.host);
            const Rdm rdm = gather_conditions(result.rdm, stimuli_.conditions.names());
            return SubjectRdm({rdm.values().begin(), rdm.values().end()}, result.screening.count_excluded());
        }));
    }

    Dataset read_values(const SubjectData& data) {
        if (!data.mask) return data.read_values();
        Dataset dataset{data.name, data.header, data.mask, {}, images_.read_region(data.name, *data.mask)};
        dataset.retain_trials(data.trials.rows);
        return dataset;
    }

    void show_overview(const Models& models, const std::vector<rsa::Evaluation>& fits, const std::string& measure_title,
                       report::Page& page, Json& json) const {
        std::vector<std::string> row_names = models.get_names();
        row_names.insert(row_names.end(), {"noise ceiling, lower", "noise ceiling, upper"});
        Matrix<double> scores(row_names.size(), fits.size());
        for (Index region = 0; region < scores.cols(); ++region) {
            for (Index model = 0; model < scores.rows() - 2; ++model)
                scores(model, region) = fits[region].models[model].score;
            const rsa::NoiseCeiling ceiling = fits[region].ceiling.value_or(rsa::NoiseCeiling{});
            scores.col(region).tail(2) << ceiling.lower, ceiling.upper;
        }
        page.add_figure(report::make_table_figure(scores, row_names, names_), measure_title + ", mean over subjects",
                        "fits");
        page.add_collapsed_table("The same as a table", report::make_text_rows(scores, row_names, names_, 4), "fits");
        const auto groups = group_layers_by_model(models);
        for (std::size_t group = 0; group < groups.size(); ++group) {
            std::vector<std::string> layers;
            std::vector<report::Profile> profiles(fits.size());
            for (const Index layer : groups[group]) {
                layers.push_back(models.layers[layer].layer);
                for (std::size_t region = 0; region < fits.size(); ++region) {
                    profiles[region].name = names_[region];
                    profiles[region].values.push_back(fits[region].models[layer].score);
                    profiles[region].intervals.push_back(fits[region].models[layer].interval);
                }
            }
            const std::string& model = models.layers[groups[group][0]].model;
            page.add_figure(report::make_profile_figure(layers, profiles, measure_title),
                            format_text("The layers of {}, with 95% intervals", model),
                            format_text("layers_{}", group + 1));
            if (order_tests_.empty()) continue;
            const stats::TTest slope = order_tests_[group]().slope;
            json["layer_order"].push_back(
                {{"model", model}, {"slope", slope.estimate}, {"interval", to_json(slope.interval)}, {"p", slope.p}});
            page.add_paragraph(
                format_text("Along {}, the best layer of {} rises by {} a region ({}), one-sided p = {}.",
                            join(context_.study.region_order), model, report::decimals(slope.estimate, 2),
                            report::span(slope.interval, 2), report::format_p_value(slope.p)));
        }
    }

    const Stimuli& stimuli_;
    StudyContext& context_;
    ImageCache images_;
    std::vector<std::string> names_;
    std::vector<RegionData> regions_;
    std::vector<Task<rsa::Evaluation>> fits_;
    std::vector<Task<rsa::Evaluation>> partial_fits_;
    std::vector<Task<rsa::LayerOrder>> order_tests_;
};

}  // namespace dorsal::study
