#pragma once

#include "dorsal/analysis/time_course.hpp"
#include "dorsal/report/time_courses.hpp"
#include "dorsal/study/subjects.hpp"

namespace dorsal::study {

/// One [[epochs]] entry: every model's fit over time.
class TimeCourses {
public:
    TimeCourses(const DataEntry& entry, std::string name, const std::vector<GlobMatch>& files, const Stimuli& stimuli,
                StudyContext& context)
        : entry_(entry), name_(std::move(name)), context_(context) {
        for (const GlobMatch& file : files) {
            context.diagnostics.try_invoke(entry.source_location, [&] {
                const SubjectData& data = subjects_.emplace_back(entry, file, stimuli, context);
                if (!are_times_equal(data.header.times, get_times()))
                    fail("{}: its sample times differ from those of {}", data.name, subjects_[0].name);
            });
        }
    }

    void compute_scores(const std::vector<Rdm>& models) {
        const Study& study = context_.study;
        const std::string digest = Hasher::hash_value(models);
        std::vector<Task<std::pair<Matrix<double>, Index>>> tasks;
        tasks.reserve(subjects_.size());
        for (const SubjectData& data : subjects_) {
            tasks.push_back(context_.make_task({"course", data.key, digest, study.method}, [&] {
                const analysis::SubjectMovie movie =
                    analysis::compute_subject_movie(data.read_values(), data.trials, entry_.distance, context_.host);
                return std::pair(analysis::score_movie(models, movie.rdms, study.method),
                                 movie.screening.count_excluded());
            }));
        }
        context_.run_distributed("Comparing " + name_, tasks);
        context_.communicator.run_collective([&] {
            if (!context_.communicator.is_root()) return;
            std::vector<Matrix<double>> subject_scores;
            for (const auto& task : tasks) {
                const auto [scores, excluded_count] = task();
                subject_scores.push_back(scores);
                excluded_channel_count_ += excluded_count;
            }
            for (const Matrix<double>& curves : analysis::group_curves_by_model(subject_scores))
                tests_.push_back(analysis::test_time_course(curves, get_times(), get_group_options()));
        });
    }

    void show(const std::vector<std::string>& models, const std::string& stem, report::Page& page, Json& json) const {
        const std::vector<double>& times = get_times();
        page.add_heading(name_);
        page.add_paragraph(format_text(
            "Subjects: {}.{}", subjects_.size(),
            excluded_channel_count_ > 0
                ? format_text(" Constant or NaN channels left out, over all subjects: {}.", excluded_channel_count_)
                : ""));
        const std::string title = rsa::make_chance_corrected_comparator(context_.study.method).title;
        json["epochs"].push_back(
            {{"name", name_},
             {"subjects", subjects_.size()},
             {"channels_left_out", excluded_channel_count_},
             {"times", times},
             {"models",
              report::report_model_curves(models, tests_, times, get_group_options().alpha, title, stem, page)}});
        Matrix<double> means(times.size(), models.size());
        for (Index model = 0; model < means.cols(); ++model)
            means.col(model) = matrix_view(tests_[model].mean.data(), means.rows(), 1);
        std::vector<std::string> time_labels(times.size());
        std::ranges::transform(times, time_labels.begin(), [](double time) { return report::decimals(time, 6); });
        page.add_collapsed_table("The means as a table", report::make_text_rows(means, time_labels, models, 4), stem);
    }

private:
    const std::vector<double>& get_times() const { return subjects_[0].header.times; }

    GroupOptions get_group_options() const {
        return {.correction = context_.study.correction, .rounds = context_.get_resampling_options()};
    }

    const DataEntry& entry_;
    std::string name_;
    StudyContext& context_;
    std::vector<SubjectData> subjects_;
    std::vector<analysis::TimeCourseTest> tests_;  ///< For each model, on the root rank.
    Index excluded_channel_count_ = 0;
};

}  // namespace dorsal::study
