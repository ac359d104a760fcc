// The manual's blocks on RSA, decoding and statistics.

#include "dorsal/decode/decoder.hpp"
#include "dorsal/decode/rls.hpp"
#include "dorsal/rsa.hpp"
#include "dorsal/rsa/all.hpp"
#include "dorsal/stats.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test::manual {
namespace {

/// Noise from 0 to 1, with 3 added in the channel whose index is the row's class.
Matrix<double> make_class_patterns(std::uint64_t seed, const Labels& classes, Index channel_count) {
    Matrix<double> rows = make_test_values(seed, classes.size(), channel_count);
    for (Index row = 0; row < rows.rows(); ++row) rows(row, classes[row]) += 3;
    return rows;
}

/// Returns `subject_count` RDMs, each `true_rdm` plus uniform noise from 0 to 0.3.
std::vector<Rdm> simulate_subject_rdms(const Rdm& true_rdm, Index subject_count) {
    std::vector<Rdm> subjects;
    for (Index subject = 0; subject < subject_count; ++subject) {
        const Matrix<double> noise = make_test_values(100 + subject, true_rdm.size(), true_rdm.size());
        subjects.push_back(Rdm::from_pairs(
            true_rdm.size(), [&](Index a, Index b) { return true_rdm(a, b) + 0.3 * noise(a, b); }, true_rdm.labels()));
    }
    return subjects;
}

TEST_CASE("Manual: an RDM is compared with subjects by label") {
    const std::vector<std::string> stimulus_names{"a", "b", "c", "d", "e", "f"};
    const Matrix<double> features = make_test_values(1, 6, 5);
    const std::vector subjects =
        simulate_subject_rdms(rsa::rdm(features, {}, {.labels = stimulus_names}).select({3, 5, 0, 1, 4, 2}), 3);
#include "manual/rsa_1.inc"
    CHECK(rho > 0.9);
    CHECK(lower > 0.8);
    CHECK(lower < upper);
}

TEST_CASE("Manual: crossnobis is near 0 only for conditions that do not differ") {
    const Labels conditions = make_cyclic_labels(24, 1, 3);
    const Labels runs = make_cyclic_labels(24, 3, 8);
    Matrix<double> trials = make_test_values(2, 24, 4);
    for (Index trial = 2; trial < 24; trial += 3) trials(trial, 0) += 3;
#include "manual/rsa_2.inc"
    CHECK(unbiased(0, 1) == within_abs(0, 0.5));
    CHECK(unbiased(0, 2) > 10);
}

TEST_CASE("Manual: evaluation finds the true model") {
    const std::vector models{rsa::rdm(make_test_values(3, 12, 5)), rsa::rdm(make_test_values(4, 12, 5))};
    const std::vector subjects = simulate_subject_rdms(models[0], 5);
#include "manual/inference_1.inc"
    CHECK(result.models[0].p < 0.001);
    CHECK(result.models[0].permutation_p == within_abs(1.0 / 10'001));
    CHECK(result.models[1].p > 0.05);
    CHECK(result.differences[0].p < 0.05);
}

TEST_CASE("Manual: fitted models find the true layer") {
    const Rdm one_rdm = rsa::rdm(make_test_values(5, 12, 5));
    const std::vector layers{rsa::rdm(make_test_values(6, 12, 5)), rsa::rdm(make_test_values(7, 12, 5))};
    const std::vector subjects = simulate_subject_rdms(layers[1], 3);
#include "manual/inference_2.inc"
    CHECK(result.models[0].score < 0.5);
    CHECK(result.models[1].score > 0.9);
    CHECK(result.models[2].score > 0.9);
    CHECK(weights[1] > 0.99);
}

TEST_CASE("Manual: kernel RLS classifies held-out rows and actors") {
    const Labels actions = make_cyclic_labels(18, 1, 3);
    const Labels actors = make_cyclic_labels(18, 6, 3);
    const Matrix<double> features = make_class_patterns(8, actions, 4);
    const Matrix<double>& train_x = features;
    const Labels& train_labels = actions;
    const Labels test_labels = actions.select({2, 0, 1});
    const Matrix<double> test_x = make_class_patterns(9, test_labels, 4);
#include "manual/decoding_1.inc"
    CHECK(accuracy == within_abs(1));
    CHECK(result.fold_accuracies == std::vector<double>(3, 1));
}

TEST_CASE("Manual: a code that depends on the view decodes, but does not transfer") {
    const Labels classes = make_cyclic_labels(48, 1, 2);
    const Labels runs = make_cyclic_labels(48, 12, 4);
    std::vector<std::string> view_names(48, "front");
    Matrix<double> patterns = make_test_values(10, 48, 24);
    for (Index trial = 0; trial < 48; ++trial) {
        const Index view_index = trial / 2 % 2;
        if (view_index == 1) view_names[trial] = "side";
        patterns.row(trial).segment(6 * (2 * view_index + classes[trial]), 6).array() += 3;
    }
    const Labels views(view_names);
#include "manual/decoding_2.inc"
    CHECK(accuracy == within_abs(1));
    CHECK(across < 0.8);
}

TEST_CASE("Manual: a mixed ANOVA finds a simulated interaction") {
    const Labels display_of_subject = make_cyclic_labels(12, 1, 2);
    Matrix<double> scores = make_test_values(11, 12, 10);
    for (Index subject = 0; subject < 12; subject += 2) {
        for (const Index first_region : {0, 5}) scores(subject, first_region) += 2;
    }
#include "manual/statistics_1.inc"
    CHECK(test.p < 1e-4);
    CHECK(table["display x region"].uncorrected.df1 == 4);
}

}  // namespace
}  // namespace dorsal::test::manual
