// Distances between conditions with repeated trials, under noise that can mimic a category effect.

#include "dorsal/rsa/all.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// The mean Spearman correlation with the category over 30 subjects.
double score_category(const rsa::SimulatedTrials& trials, double effect, const rsa::TrialLabels& labels,
                      const std::string& distance) {
    Random random(Seed{1});
    std::vector<Rdm> subjects;
    while (subjects.size() < 30)
        subjects.push_back(
            rsa::rdm_of_trials(trials.draw_subject(effect, random), labels, rsa::parse_distance(distance)));
    return rsa::compare(trials.make_category_rdm(), subjects);
}

TEST_CASE("Crossnobis weights each run by rsatoolbox's precision of the other runs") {
    using enum rsa::NoiseModel;
    const auto [model, name] = GENERATE(table<rsa::NoiseModel, std::string>({{diagonal, "diag"},
                                                                             {full, "full"},
                                                                             {shrunk_to_diagonal, "shrinkage_diag"},
                                                                             {shrunk_to_identity, "shrinkage_eye"}}));
    const auto [channel_count, key] = GENERATE(table<Index, std::string>({{5, "held_out"}, {30, "held_out_wide"}}));
    INFO(name << " " << key);
    const Matrix<double> trials =
        make_test_values(41, 24, channel_count).colwise() + make_test_values(42, 24, 1).col(0);
    const rsa::TrialLabels labels{make_cyclic_labels(24, 1, 4), make_cyclic_labels(24, 4, 6)};
    if (model == full && channel_count == 30) {
        CHECK_ERROR(UndefinedStatisticError, rsa::crossnobis(trials, labels, model), "30", "16");
        return;
    }
    const std::vector<double> expected = read_reference_values()["distances"][name][key];
    const Rdm rdm = rsa::crossnobis(trials, labels, model);
    for (std::size_t pair = 0; pair < 6; ++pair) CHECK(rdm.values()[pair] == within_abs(expected.at(pair)));
}

TEST_CASE("Crossnobis with estimated noise averages 0 on smooth noise") {
    const Index run_count = GENERATE(2, 6);
    const Index trial_count = 16 * run_count;
    const rsa::TrialLabels labels{make_cyclic_labels(trial_count, 1, 16),
                                  make_cyclic_labels(trial_count, 16, run_count)};
    const auto compute_mean = [](const Rdm& rdm) { return matrix_view(rdm.values().data(), 1, 120).mean(); };
    Random random(Seed{2});
    std::vector<double> held_out;
    std::vector<double> same_trials;
    std::vector<double> whitened;
    while (held_out.size() < 20) {
        const Matrix<double> trials = draw_smooth_noise(trial_count, 60, random);
        held_out.push_back(compute_mean(rsa::rdm_of_trials(trials, labels, rsa::parse_distance("crossnobis"))));
        const rsa::Noise noise = rsa::estimate_noise(trials, labels.conditions);
        same_trials.push_back(compute_mean(rsa::crossnobis(trials, labels, noise)));
        whitened.push_back(compute_mean(rsa::crossnobis(rsa::whiten(trials, noise), labels)));
    }
    CHECK(std::abs(stats::one_sample_t(held_out).t) < 3);
    CHECK(std::abs(stats::one_sample_t(same_trials).t) < 3);
    CHECK(stats::one_sample_t(whitened).t > 5);
}

TEST_CASE("Crossnobis replaces a noise estimate by its model only for the trials that it was estimated from") {
    using enum rsa::NoiseModel;
    const rsa::NoiseModel model = GENERATE(diagonal, full, shrunk_to_diagonal, shrunk_to_identity);
    const Matrix<double> trials = make_test_values(1, 24, 5);
    const rsa::TrialLabels labels{make_cyclic_labels(24, 1, 4), make_cyclic_labels(24, 4, 6)};
    const double held_out = rsa::crossnobis(trials, labels, model)(0, 1);
    const auto estimate_noise = [&](const Matrix<double>& source) {
        return rsa::estimate_noise(source, labels.conditions, model);
    };
    CHECK(rsa::crossnobis(trials, labels, estimate_noise(trials))(0, 1) == held_out);
    CHECK(rsa::crossnobis(trials, labels, estimate_noise(trials.colwise().reverse()))(0, 1) == held_out);
    const rsa::Noise independent = estimate_noise(make_test_values(2, 24, 5));
    CHECK(rsa::crossnobis(trials, labels, independent)(0, 1) ==
          rsa::crossnobis(rsa::whiten(trials, independent), labels)(0, 1));
}

TEST_CASE("Unequal trial counts do not produce a category effect") {
    const rsa::SimulatedTrials trials(24, 3, 0);
    const rsa::TrialLabels without_runs{trials.labels.conditions};
    CHECK(score_category(trials, 0, trials.labels, "correlation") > 0.4);
    for (const auto& [labels, distance] :
         {std::pair{trials.labels, "crossnobis"}, {trials.labels, "auto"}, {without_runs, "auto"}}) {
        INFO(distance << " with " << labels.runs.size() << " run labels");
        CHECK(score_category(trials, 0, labels, distance) == within_abs(0, 0.1));
        CHECK(score_category(trials, 0.6, labels, distance) > 0.4);
    }
}

TEST_CASE("Presentation order within runs does not produce a category effect") {
    const rsa::SimulatedTrials trials(24, 1, 0.7);
    CHECK(score_category(trials, 0, trials.labels, "correlation") > 0.15);
    CHECK(score_category(trials, 0, trials.labels, "auto") == within_abs(0, 0.1));
    CHECK(score_category(trials, 0.6, trials.labels, "auto") > 0.4);
}

TEST_CASE("The automatic distance follows from the runs and the trial counts") {
    const auto resolve_name = [](const rsa::TrialLabels& labels) {
        return rsa::DistanceSpec{}.resolve(labels).get_name();
    };
    CHECK(resolve_name({}) == "correlation");
    CHECK(resolve_name({make_cyclic_labels(8, 1, 4), make_cyclic_labels(8, 8, 1)}) == "correlation");
    CHECK(resolve_name({make_cyclic_labels(9, 1, 4)}) == "trial-correlation");
    CHECK(resolve_name({make_cyclic_labels(8, 1, 4), make_cyclic_labels(8, 4, 2)}) == "cv-correlation");
}

TEST_CASE("The trial correlation is the mean distance of single trials") {
    const Matrix<double> trials = make_test_values(1, 5, 7);
    const Rdm single_trial_rdm = rsa::rdm(trials);
    const Rdm rdm = rsa::trial_correlation(trials, make_cyclic_labels(5, 1, 3));
    CHECK(rdm(0, 1) ==
          within_abs(
              (single_trial_rdm(0, 1) + single_trial_rdm(0, 4) + single_trial_rdm(3, 1) + single_trial_rdm(3, 4)) / 4));
    CHECK(rdm(0, 2) == within_abs((single_trial_rdm(0, 2) + single_trial_rdm(3, 2)) / 2));
}

TEST_CASE("The cross-validated correlation has no value for a pair whose trials are all in one run") {
    const Matrix<double> trials = make_test_values(1, 4, 7);
    const Rdm rdm =
        rsa::cross_validated_correlation(trials, {make_cyclic_labels(4, 1, 4), make_cyclic_labels(4, 2, 2)});
    CHECK(rdm.get_missing_count() == 2);
    CHECK(std::isnan(rdm(0, 1)));
    CHECK(rdm(0, 2) == within_abs(rsa::rdm(trials)(0, 2)));
}

TEST_CASE("Euclidean distances of integers preserve ties") {
    const Matrix<double> ratings = (6 * make_test_values(1, 30, 1).array()).floor();
    const Rdm rdm = rsa::rdm(ratings, rsa::Euclidean{});
    Rdm::for_each_pair(30, [&](Index, Index a, Index b) { REQUIRE(rdm(a, b) == std::abs(ratings(a) - ratings(b))); });
}

}  // namespace
}  // namespace dorsal::test
