// Noise-normalised distances with more channels than trials.

#include "dorsal/rsa/distance_registry.hpp"
#include "support/catch.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// Returns trials with a large offset, unequal channel variances, and a noise component that all channels share.
Matrix<double> make_correlated_trials(Index trial_count, Index channel_count) {
    Matrix<double> trials = make_test_values(1, trial_count, channel_count);
    trials.colwise() += 3 * make_test_values(2, trial_count, 1).col(0);
    return (trials * Vector<double>::LinSpaced(channel_count, 1, 20).asDiagonal()).array() + 1e4;
}

TEST_CASE("Mahalanobis from trials equals whitening by the explicit covariance, for any ratio of channels to trials") {
    const std::string noise_name = GENERATE("diagonal", "shrunk", "shrunk-to-identity");
    const Index channel_count = GENERATE(1, 22, 23, 24, 150);
    CAPTURE(noise_name, channel_count);
    const Matrix<double> trials = make_correlated_trials(23, channel_count);
    const Labels conditions = make_cyclic_labels(23, 1, 5);
    const rsa::DistanceSpec distance = rsa::parse_distance("mahalanobis", noise_name);
    const rsa::Noise noise = rsa::estimate_noise(trials, conditions, distance.noise.value());
    const Rdm expected = rsa::mahalanobis(category_means(trials, conditions), noise);
    const Rdm actual = rsa::rdm_of_trials(trials, {conditions}, distance);
    CHECK(actual.labels() == conditions.names());
    Rdm::for_each_pair(5,
                       [&](Index, Index a, Index b) { CHECK(actual(a, b) == Approx(expected(a, b)).epsilon(1e-9)); });
}

TEST_CASE("With 25,000 channels, the shrunk noise models compute no channels x channels matrix") {
    const std::string distance_name = GENERATE("mahalanobis", "crossnobis");
    const std::string noise_name = GENERATE("shrunk", "shrunk-to-identity");
    CAPTURE(distance_name, noise_name);
    const Matrix<double> trials = make_correlated_trials(12, 25'000);
    const Cpu serial_backend{.threads = 1};
    MatrixBackend backend = serial_backend;
    backend.compute_row_products = [&](const Matrix<double>& a, const Matrix<double>& b) {
        REQUIRE(a.rows() * b.rows() <= trials.size());
        return compute_gram_matrix(serial_backend, a, b);
    };
    const Rdm rdm = rsa::rdm_of_trials(trials, {make_cyclic_labels(12, 1, 3), make_cyclic_labels(12, 3, 4)},
                                       rsa::parse_distance(distance_name, noise_name), backend);
    CHECK(rdm.get_missing_count() == 0);
}

TEST_CASE("With more channels than trials, conditions with equal means are at a Mahalanobis distance of 0") {
    Matrix<double> trials = make_correlated_trials(12, 40);
    trials.bottomRows(4) = trials.middleRows(4, 4);
    CHECK(rsa::mahalanobis(trials, make_cyclic_labels(12, 4, 3), rsa::NoiseModel::shrunk_to_diagonal)(1, 2) == 0);
}

TEST_CASE("With more channels than trials, Mahalanobis rejects degenerate noise") {
    using enum rsa::NoiseModel;
    Matrix<double> trials = make_correlated_trials(6, 40);
    const Labels conditions = make_cyclic_labels(6, 1, 3);
    CHECK_ERROR(UndefinedStatisticError, rsa::mahalanobis(trials, conditions, full), "40 x 40");
    CHECK_ERROR(InputError, rsa::mahalanobis(trials, make_cyclic_labels(6, 1, 6), shrunk_to_diagonal), "6 trials",
                "6 conditions");
    // The residuals are r, -r, r and -r, so the Ledoit-Wolf intensity is 0.
    CHECK_ERROR(UndefinedStatisticError,
                rsa::mahalanobis(trials.topRows(2).replicate(2, 1), make_cyclic_labels(4, 2, 2), shrunk_to_identity),
                "40 x 40", "singular");
    CHECK_ERROR(UndefinedStatisticError,
                rsa::mahalanobis(trials.topRows(3).replicate(2, 1), conditions, shrunk_to_identity), "channel 1");
    trials.col(6).setOnes();
    CHECK_ERROR(UndefinedStatisticError, rsa::mahalanobis(trials, conditions, shrunk_to_diagonal), "channel 7");
    CHECK(rsa::mahalanobis(trials, conditions, shrunk_to_identity)(0, 1) > 0);
}

}  // namespace
}  // namespace dorsal::test
