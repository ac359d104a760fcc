#pragma once

#include "dorsal/analysis/time_course.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/output_directory.hpp"
#include "dorsal/report/time_courses.hpp"

namespace dorsal::report {

inline void write_report(const analysis::TimeCourseOptions& options, const analysis::TimeCourseInputs& inputs,
                         const analysis::TimeCourseResult& result, const OutputDirectory& output_directory) {
    Page page = make_terminal_page("RSA over time");
    Json json = make_inference_json(options.inference);
    report_unlabelled_order(result.unlabelled_order, page);
    const std::vector<double>& times = result.subjects[0].times;
    const std::vector<std::string>& names = inputs.models.names;
    Array scores{{std::ssize(result.subjects), std::ssize(names), std::ssize(times)}, {}};
    std::vector<std::string> distance_names;
    std::vector<OutputFile> files;
    for (Index index = 0; index < std::ssize(result.subjects); ++index) {
        const analysis::SubjectMovie& subject = result.subjects[index];
        distance_names.push_back(subject.distance_name);
        json["channels"].push_back(report_screening(subject.screening, "channels of " + subject.source, page));
        json["inputs"].push_back(
            {{"data", subject.source},
             {"trials", subject.trial_table},
             {"unlabelled_trials", report_unlabelled_trials(subject.unlabelled_count, subject.source, page)}});
        for (const Matrix<double>& curves : result.curves) scores.values.append_range(get_row_span(curves, index));
        if (options.saves_rdms)
            files.push_back(make_rdm_file(output_directory / format_text("rdms_{}.npz", index + 1), {subject.rdms}));
    }
    const rsa::NamedComparator method = rsa::make_chance_corrected_comparator(options.method);
    json.update({{"subjects", result.subjects.size()},
                 {"distance", join(Labels(distance_names).names())},
                 {"method", method.name},
                 {"times", times}});
    if (options.model_rate > 0) {
        json["mean"] = convert_rows_to_json(result.mean_scores);
        page.add_figure(
            make_time_matrix_figure(result.mean_scores, Epochs::times_from(0, options.model_rate, std::ssize(names)),
                                    times, {"model time, seconds", "brain time, seconds"}),
            method.title + ", mean over subjects", "model_time");
    } else {
        json["models"] =
            report_model_curves(names, result.tests, times, options.inference.alpha, method.title, "curves", page);
    }
    files.push_back(make_variables_file(
        output_directory / "scores.npz",
        {{"scores", scores}, {"times", {{std::ssize(times)}, times}}, Variable::from_texts("names", names)}));
    output_directory.write(json, page, std::move(files));
}

}  // namespace dorsal::report
