#include "dorsal/brain.hpp"
#include "dorsal/rsa/designs.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Single-trial betas match nilearn's") {
    const std::vector<Event> events{{-3, 4}, {10, 0.5}, {21.3, 0}, {40, 22.5}, {55.5, 2}, {56, 2}, {90, 1}};
    Matrix<double> bold(5, 60);
    bold << (make_test_values(70, 60, 3).array() + 100).transpose(), Matrix<double>::Constant(1, 60, 812.3),
        Matrix<double>::Constant(1, 60, NAN);
    GlmOptions options{.repetition_time = 2.2, .confounds = make_test_values(71, 60, 2)};
    for (const char* name : {"plain", "by_condition"}) {
        const nlohmann::json expected = read_reference_values()["glm"][name];
        const Matrix<double> betas = single_trial_betas(bold, events, options);
        for (Index trial = 0; trial < 7; ++trial) {
            for (Index voxel = 0; voxel < 3; ++voxel) CHECK(betas(voxel, trial) == within_abs(expected[trial][voxel]));
        }
        CHECK((betas.row(3).array() == 0).all());
        options.slice_reference = 0.5;
        options.separate_others = {"a", "b", "a", "b", "a", "b", "c"};
    }
    options.separate_others = {};
    CHECK_ERROR(InputError, single_trial_betas(bold, {{10, 1}, {10'000, 1}}, options), "event 2", "10000 s",
                "60 volumes");
    CHECK_ERROR(InputError, single_trial_betas(bold, {{10, 1}, {10, 1}}, options), "10 s", "confounds");
    CHECK_ERROR(InputError, single_trial_betas(bold.leftCols(50), events, options), "60 rows", "50 volumes");
}

/// 6 stimuli of two classes in 8 runs. One pattern separates the classes from 0.1 s, and another from 0.2 to 0.3 s.
Epochs make_epochs_with_effect(std::uint64_t subject) {
    Array data{{48, 12, 50}, make_test_values(subject, Index{48} * 12 * 50)};
    for (Index index = 0; index < std::ssize(data.values); ++index) {
        const Index sample = index % 50;
        const Index channel = index / 50 % 12;
        if (sample >= 20 && sample < 40 && channel / 3 == (sample < 30 ? 0 : 2) + index / 600 % 2)
            data.values[index] += 1;
        if (channel == 11 && subject == 0) data.values[index] = 0;
    }
    return {data, Epochs::times_from(-0.1, 100, 50)};
}

TEST_CASE("Incomplete windows are dropped, and patterns are averaged over a window") {
    const Epochs epochs({{2, 1, 5}, {1, 2, 3, 4, 5, 0, 0, 0, 0, 8}}, {-0.1, 0, 0.1, 0.2, 0.3});
    CHECK(epochs.windows({0.2}) == std::vector<Range>{{0, 2}, {2, 4}});
    CHECK(epochs.windows({0.3, 0.1}).size() == 3);
    CHECK(epochs.get_window_midpoints({{2, 4}})[0] == within_abs(0.15));
    CHECK(epochs.samples_between(0.1, 0.1 + 0.2) == Range{2, 4});
    CHECK(epochs.patterns({3, 5}).col(0) == Eigen::Vector2d(4.5, 4));
    CHECK_ERROR(InputError, epochs.windows({20}), "20 s", "0.5 s");
    CHECK_ERROR(InputError, Epochs({{1, 5, 2}, make_test_values(1, 10)}, epochs.times()), "1 x 5 x 2", "5 times");
}

TEST_CASE("RSA and decoding recover the timing of a simulated effect in epochs") {
    const rsa::TrialLabels labels{make_cyclic_labels(48, 1, 6), make_cyclic_labels(48, 6, 8)};
    const Rdm model = rsa::design_rdm(make_cyclic_labels(6, 1, 2));
    Matrix<double> curves(10, 50);
    for (Index subject = 0; subject < 10; ++subject) {
        const Epochs epochs = make_epochs_with_effect(subject);
        CHECK(epochs.get_screening().constant_count == (subject == 0 ? 1 : 0));
        curves.row(subject) = rsa::compare_each(
            model, rdm_movie(epochs, epochs.windows(), labels, rsa::parse_distance("crossnobis")), rsa::Pearson{});
    }
    const std::vector<Cluster> clusters = group_test(curves, make_sample_adjacency(50), {.alpha = 0.01}).clusters;
    REQUIRE(clusters.size() == 1);
    CHECK(clusters[0].points.front() == 20);
    CHECK(clusters[0].points.back() == 39);
    const Epochs epochs = make_epochs_with_effect(1);
    const Latency latencies = latency(curves, epochs.times());
    CHECK(latencies.onset == within_abs(0.095, 0.002));
    CHECK(latencies.onset_interval.low < latencies.onset);
    CHECK(latencies.onset < latencies.onset_interval.high);
    CHECK(latencies.peak > 0.095);
    CHECK(latencies.peak < 0.295);

    const std::vector<Range> windows = epochs.windows({0.05});
    const Labels classes = make_cyclic_labels(48, 1, 2);
    const Matrix<double> accuracies = temporal_generalisation(epochs, windows, classes, hold_out(labels.runs));
    const std::vector<double> diagonal = decode_over_time(epochs, windows, classes, hold_out(labels.runs));
    for (Index window = 0; window < 10; ++window) CHECK(diagonal[window] == accuracies(window, window));
    CHECK(std::min(accuracies(4, 5), accuracies(7, 6)) == 1);
    CHECK(accuracies.topLeftCorner(4, 4).mean() == within_abs(0.5, 0.1));
}

TEST_CASE("A window without spikes has an undefined RDM, and other windows are unaffected") {
    Array spikes{{4, 5, 3}, make_test_values(1, 60)};
    for (Index index = 1; index < 60; index += 3) spikes.values[index] = 0;
    const Epochs epochs(spikes, {0, 1, 2});
    const std::vector<Rdm> movie = rdm_movie(epochs, epochs.windows());
    const Matrix<double> scores = rsa::compare_each(movie, movie);
    CHECK(std::isnan(scores(0, 1)));
    CHECK(scores(2, 2) == within_abs(1));
}

}  // namespace
}  // namespace dorsal::test
