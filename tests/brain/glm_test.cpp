#include "dorsal/brain/glm.hpp"

#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// Fits the model of `event` on its own, with a constant as the only nuisance regressor.
double fit_separate_model(const Matrix<double>& series, const std::vector<Event>& events, const Labels& groups,
                          Index event) {
    const HaemodynamicModel model(series.cols(), 2);
    Eigen::MatrixXd design = Eigen::MatrixXd::Zero(series.cols(), groups.categories() + 2);
    design.col(1).setOnes();
    for (Index other = 0; other < groups.size(); ++other)
        design.col(other == event ? 0 : groups[other] + 2) += model.compute_regressor(events[other]);
    const Vector<double> betas = design.colPivHouseholderQr().solve(Vector<double>(series.row(0)));
    return betas[0];
}

TEST_CASE("Betas from the shared factorisation equal those of separate models") {
    // The groups d and e have no estimated event, and equal regressors.
    const std::vector<Event> events{{2, 1}, {5, 2, 3}, {9, 0}, {14, 1}, {20, 4}, {23, 1}, {31, 1}, {40, 1}, {40, 1}};
    const Labels groups{"a", "b", "a", "c", "b", "a", "b", "d", "e"};
    const Matrix<double> series = make_test_values(5, 1, 40);
    const std::vector<Index> trials{5, 0, 1, 2, 3, 4};
    const Matrix<double> betas = single_trial_betas(
        series, events, {.repetition_time = 2, .high_pass = 0, .separate_others = groups, .estimated_events = trials});
    REQUIRE(betas.cols() == 6);
    for (const auto& [column, event] : std::views::enumerate(trials))
        CHECK(betas(0, column) == within_abs(fit_separate_model(series, events, groups, event), 1e-8));
}

TEST_CASE("A beta is per unit of its event's amplitude") {
    const Matrix<double> series = 6 * HaemodynamicModel(30, 2).compute_regressor({10, 2}).transpose();
    CHECK(single_trial_betas(series, {{10, 2, 3}}, {.repetition_time = 2})(0, 0) == within_abs(2));
}

TEST_CASE("An event that is collinear with another condition or a confound has no beta") {
    const std::vector<Event> events{{4, 1}, {20, 1}, {20, 1}};
    GlmOptions options{.repetition_time = 2, .separate_others = {"a", "b", "c"}};
    CHECK_ERROR(InputError, make_trial_estimators(30, events, options), "20 s", "collinear");
    options.confounds = HaemodynamicModel(30, 2).compute_regressor(events[0]);
    options.estimated_events = {0};
    CHECK_ERROR(InputError, make_trial_estimators(30, events, options), "4 s", "collinear");
    options.confounds = Matrix<double>::Identity(30, 30);
    CHECK_ERROR(InputError, make_trial_estimators(30, events, options), "4 s", "collinear");
    options.estimated_events = {3};
    CHECK_ERROR(InputError, make_trial_estimators(30, events, options), "estimated_events", "got 3");
}

TEST_CASE("A response is recorded if it reaches half its peak during the run") {
    const HaemodynamicModel model(51, 2);
    const std::vector<Event> events{{-20, 1}, {-3, 1}, {80, 60}, {96, 0}, {98, 0}, {101, 1}};
    CHECK(find_recorded_events(model, events) == std::vector<Index>{1, 2, 3});
    CHECK_ERROR(InputError, find_recorded_events(model, {{103, 1}}), "103 s", "51 volumes");
    CHECK_ERROR(InputError, make_trial_estimators(51, {{10, 1}, {99, 1}}, {.repetition_time = 2}), "99 s", "peak");
}

}  // namespace
}  // namespace dorsal::test
