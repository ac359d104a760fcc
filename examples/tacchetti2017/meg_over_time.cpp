// Figure S2: model 4 against the MEG in steps of 10 ms.

#include "dorsal/report/time_courses.hpp"
#include "similarity.hpp"

namespace dorsal::tacchetti2017 {

void run_meg_over_time(ExperimentInputs& inputs, ExperimentReport& results) {
    if (!inputs.has_model("4")) return;
    results.begin_section("meg-over-time", "Agreement over time", ExperimentReport::DataSource::brain);
    const SimilarityAnalysis similarity(inputs, {"4"});
    const Rdm& model = similarity.rdms[0];
    // The floor and ceiling are those of 420 to 520 ms, because in a window with no signal ceiling <= floor.
    const rsa::tacchetti::NormalisedScores& bounds = similarity.published;
    const Epochs& epochs = inputs.get_subjects()[0].epochs;
    const std::vector<Range> windows = epochs.windows({0.01, 0.01});
    const std::vector<double> times = epochs.get_window_midpoints(windows);
    Values scores(windows.size());
    Matrix<double> correlations(inputs.get_subjects().size(), windows.size());
    parallel_for(inputs.context.threads, std::ssize(windows), [&](Index window, Index) {
        const MegRdms meg(inputs.get_subjects(), windows[window]);
        correlations.col(window) = rsa::compare_each(model, meg.valid_subjects).transpose();
        scores[window] = (rsa::compare(model, meg.group) - bounds.floor) / (bounds.ceiling - bounds.floor);
    });
    const analysis::TimeCourseTest test = analysis::test_time_course(correlations, times, {.rounds = inputs.rounds});
    const GroupMaps& maps = test.maps.value();
    const Latency& latency_estimate = test.latency;
    const Values absolute_scores = to_vector(matrix_view(scores.data(), 1, std::ssize(scores)).cwiseAbs());
    results.add_figure(
        "figS2",
        report::arrange_panels(
            {{"As published", report::make_curve_figure(times, {{"absolute", absolute_scores}, {"signed", scores}},
                                                        {"seconds", "normalised score"})},
             {"Sound", report::make_curve_figure(times, {report::make_group_curve("model 4", test)},
                                                 {"seconds", "Spearman's rho"})}}),
        format_text("Figure S2. Scores are normalised by the floor and ceiling of 420 to 520 ms. {}",
                    report::get_time_course_caption(correlations.rows())));
    results.record_value(
        "curves",
        {{"times", times}, {"normalised_score", scores}, {"rho", maps.mean}, {"corrected_p", maps.corrected_p}});
    results.add_claim("S2", "Agreement peaks from 420 to 520 ms, where actions decode best",
                      {"time of the highest score", times[argmax(scores)], not_a_number},
                      {"time of the peak, with subjects bootstrapped", latency_estimate.peak, not_a_number,
                       latency_estimate.peak_interval},
                      latency_estimate.peak_interval.low <= 0.52 && latency_estimate.peak_interval.high >= 0.42 &&
                          !maps.clusters.empty());
}

}  // namespace dorsal::tacchetti2017
