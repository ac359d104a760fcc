#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/analysis/group_inference.hpp"
#include "dorsal/brain/time_course.hpp"
#include "dorsal/data/file_pairing.hpp"
#include "dorsal/data/rdm_movies.hpp"
#include "dorsal/data/rdm_set.hpp"
#include "dorsal/rsa/comparator_registry.hpp"

namespace dorsal::analysis {

struct TimeCourseOptions {
    DatasetSource epochs{.layout = ArrayLayout::epochs};  ///< Each file is a subject.
    std::vector<std::string> trial_tables;
    TrialSource trials;
    std::vector<std::string> models;
    std::vector<std::string> names;
    std::string model_order;
    DistanceOptions distance;
    InferenceOptions inference;
    std::string method = "spearman";
    std::string output_directory;
    double model_rate = 0;
    bool saves_rdms = false;

    OptionTable list_options() {
        OptionTable table{
            make_input_option("epochs", &epochs.files,
                              "For each subject, an array of trials x channels x time; or files with `rdms` over time"),
            make_models_option(models),
            make_names_option(names),
            make_model_order_option(model_order),
            {"model_rate", &model_rate,
             "The models are one model's frames, at this rate: compare its time with the brain's"},
            {"trials", &trial_tables, "A table with a row for each trial: one for each subject, or one for all",
             OptionRole::input_path},
            make_method_option(method),
            {"save_rdms", &saves_rdms, "Also write each subject's RDM movie"},
            make_output_option(output_directory)};
        append_distance_options(table, distance, trials);
        append_window_options(table, epochs);
        append_inference_options(table, inference);
        return table;
    }
};

/// One subject's RDMs over time, and what they were made from.
struct SubjectMovie {
    std::string source;
    std::vector<Rdm> rdms;
    std::vector<double> times;
    Labels conditions;  ///< Of the trials.
    std::string trial_table{};
    Index unlabelled_count = 0;
    std::string distance_name = "precomputed";
    ChannelScreening screening{};
};

/// Subjects are read one at a time, since their epochs together may exceed the memory.
struct TimeCourseInputs {
    RdmSet models;
    Index file_count;
    std::function<std::vector<SubjectMovie>(Index file_index, const Cpu&)> read_movies;
};

struct TimeCourseResult {
    std::vector<SubjectMovie> subjects{};  ///< Their `rdms` are kept only if they are to be saved.
    std::vector<std::string> unlabelled_order{};
    std::vector<Matrix<double>> curves{};  ///< For each model, subjects x times.
    std::vector<TimeCourseTest> tests{};   ///< For each model, unless the models are frames.
    Matrix<double> mean_scores{};          ///< Models x times, if the models are frames.
};

inline SubjectMovie compute_subject_movie(const Dataset& dataset, const TrialSet& trials,
                                          const rsa::DistanceSpec& distance, const Cpu& backend) {
    return {dataset.name,
            with_error_context(
                dataset.name,
                [&] { return rdm_movie(*dataset.epochs, dataset.header.windows, trials.labels, distance, backend); }),
            dataset.header.times,
            trials.labels.conditions,
            trials.table,
            trials.unlabelled_count,
            distance.resolve(trials.labels).get_name(),
            dataset.epochs->get_screening()};
}

/// Returns models x times, less any chance level. Labelled RDMs are compared over the conditions of `models`.
inline Matrix<double> score_movie(const std::vector<Rdm>& models, std::vector<Rdm> movie, const std::string& method) {
    for (Rdm& rdm : movie) {
        if (!rdm.labels().empty() && !models[0].labels().empty()) rdm = gather_conditions(rdm, models[0].labels());
    }
    return rsa::compare_each(models, movie, rsa::make_chance_corrected_comparator(method).comparator);
}

/// Converts each subject's models x times to each model's subjects x times.
inline std::vector<Matrix<double>> group_curves_by_model(const std::vector<Matrix<double>>& subject_scores) {
    const Matrix<double>& first = subject_scores.at(0);
    std::vector curves(first.rows(), Matrix<double>(subject_scores.size(), first.cols()));
    for (Index subject = 0; subject < std::ssize(subject_scores); ++subject) {
        for (Index model = 0; model < first.rows(); ++model)
            curves[model].row(subject) = subject_scores[subject].row(model);
    }
    return curves;
}

inline TimeCourseInputs load_inputs(const TimeCourseOptions& options) {
    const std::vector<std::string>& files = options.epochs.files;
    std::vector<std::string> tables = options.trial_tables;
    if (tables.size() > 1 && tables.size() != files.size())
        fail("--trials requires one table, or one for each of the {} subjects; got {}", files.size(), tables.size());
    tables = tables.size() > 1 ? pair_files(files, tables) : std::vector(files.size(), tables.empty() ? "" : tables[0]);
    require_distinct_recordings(files, "subject");
    const rsa::DistanceSpec distance = options.distance.parse_distance();
    const auto read_movies = [&options, tables, distance](Index file_index, const Cpu& backend) {
        DatasetSource source = options.epochs;
        source.files = {source.files[file_index]};
        std::vector<SubjectMovie> subjects;
        if (const auto movies =
                tables[file_index].empty() ? read_rdm_movies(source.files[0], source.timing) : std::nullopt) {
            if (!source.between.empty() || source.windowing.width != 0 || source.windowing.step != 0)
                fail("{}: --between, --window and --step require epochs, but the file has RDMs", source.files[0]);
            for (const std::vector<Rdm>& rdms : movies->subjects)
                subjects.push_back({source.files[0], rdms, movies->times, Labels(rdms[0].labels())});
            return subjects;
        }
        const auto [dataset, trials] =
            read_labelled_dataset(source, {tables[file_index], options.trials.condition, options.trials.run}, distance);
        subjects.push_back(compute_subject_movie(dataset, trials, distance, backend));
        return subjects;
    };
    return {read_model_set(options.models, options.names), std::ssize(files), read_movies};
}

inline TimeCourseResult run_analysis(const TimeCourseOptions& options, const TimeCourseInputs& inputs,
                                     const ExecutionContext& context) {
    const GroupOptions group_options = options.inference.make_group_options(context);
    rsa::parse_comparator(options.method);
    TimeCourseResult result;
    // Unlabelled models take the first subject's labels, so that later subjects are matched by label.
    RdmSet models = inputs.models;
    std::vector<Matrix<double>> subject_scores;
    for (Index file_index = 0; file_index < inputs.file_count; ++file_index) {
        context.progress.update("Comparing subjects", file_index, inputs.file_count);
        for (SubjectMovie& subject : inputs.read_movies(file_index, context.make_host_backend())) {
            if (!result.subjects.empty() && !are_times_equal(subject.times, result.subjects[0].times))
                fail("{}: the sample times differ from those of {}", subject.source, result.subjects[0].source);
            if (!result.subjects.empty() &&
                (subject.conditions.size() > 0) != (result.subjects[0].conditions.size() > 0))
                fail("only one of {} and {} has labels for its trials; specify --trials", result.subjects[0].source,
                     subject.source);
            result.unlabelled_order.append_range(
                align_models_to_conditions(models, subject.conditions, subject.source, options.model_order));
            subject_scores.push_back(
                with_error_context(format_text("{} against {}", subject.source, models.sources[0]),
                                   [&] { return score_movie(models.rdms, subject.rdms, options.method); }));
            if (!options.saves_rdms) subject.rdms.clear();
            result.subjects.push_back(std::move(subject));
        }
    }
    context.progress.update("Comparing subjects", inputs.file_count, inputs.file_count);
    result.curves = group_curves_by_model(subject_scores);
    const std::vector<double>& times = result.subjects[0].times;
    if (options.model_rate > 0) result.mean_scores.resize(std::ssize(result.curves), std::ssize(times));
    for (Index model = 0; model < std::ssize(result.curves); ++model) {
        if (options.model_rate > 0) {
            result.mean_scores.row(model) = result.curves[model].colwise().mean();
            continue;
        }
        result.tests.push_back(with_error_context(
            models.names[model], [&] { return test_time_course(result.curves[model], times, group_options); }));
    }
    return result;
}

}  // namespace dorsal::analysis
