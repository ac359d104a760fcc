// Selection of distances, noise models and comparators by name.

#include "dorsal/rsa/comparator_registry.hpp"
#include "dorsal/rsa/distance_registry.hpp"
#include "support/catch.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Each DistanceKind selects the row with its name") {
    using enum rsa::DistanceKind;
    const auto [kind, name] =
        GENERATE(table<rsa::DistanceKind, std::string>({{correlation, "correlation"},
                                                        {spearman, "spearman"},
                                                        {cosine, "cosine"},
                                                        {euclidean, "euclidean"},
                                                        {squared, "squared"},
                                                        {squared_per_channel, "squared-per-channel"},
                                                        {poisson, "poisson"},
                                                        {mahalanobis, "mahalanobis"},
                                                        {crossnobis, "crossnobis"},
                                                        {cross_validated_correlation, "cv-correlation"},
                                                        {cross_validated_poisson, "cv-poisson"},
                                                        {trial_correlation, "trial-correlation"},
                                                        {automatic, "auto"}}));
    CHECK(rsa::DistanceSpec{kind}.get_name() == name);
    CHECK(rsa::parse_distance(name).kind == kind);
}

TEST_CASE("Each distance name computes its own distance") {
    const Matrix<double> trials = make_test_values(1, 12, 6);
    const rsa::TrialLabels labels{make_cyclic_labels(12, 1, 4), make_cyclic_labels(12, 4, 3)};
    const Matrix<double> means = category_means(trials, labels.conditions);
    const auto check_distance = [&](const std::string& name, const Rdm& expected, const std::string& noise = "none") {
        CAPTURE(name, noise);
        CHECK(rsa::rdm_of_trials(trials, labels, rsa::parse_distance(name, noise))(1, 3) == expected(1, 3));
    };
    check_distance("correlation", rsa::rdm(means));
    check_distance("spearman", rsa::rdm(means, rsa::SpearmanDistance{}));
    check_distance("cosine", rsa::rdm(means, rsa::CosineDistance{}));
    check_distance("euclidean", rsa::rdm(means, rsa::Euclidean{}));
    check_distance("squared", rsa::rdm(means, rsa::SquaredEuclidean{}));
    check_distance("squared-per-channel", rsa::rdm(means, rsa::SquaredEuclideanPerChannel{}));
    check_distance("poisson", rsa::rdm(means, rsa::Poisson{}));
    check_distance("mahalanobis", rsa::rdm(means, rsa::SquaredEuclideanPerChannel{}));
    check_distance("mahalanobis", rsa::mahalanobis(trials, labels.conditions, rsa::NoiseModel::full), "full");
    check_distance("crossnobis", rsa::crossnobis(trials, labels));
    check_distance("crossnobis", rsa::crossnobis(trials, labels, rsa::NoiseModel::diagonal), "diagonal");
    check_distance("cv-correlation", rsa::cross_validated_correlation(trials, labels));
    check_distance("cv-poisson", rsa::cross_validated_poisson(trials, labels));
    check_distance("trial-correlation", rsa::trial_correlation(trials, labels.conditions));
}

TEST_CASE("A distance rejects missing labels and time shifts as its traits state") {
    const Matrix<double> trials = make_test_values(1, 12, 6);
    const rsa::TrialLabels labels{make_cyclic_labels(12, 1, 4), make_cyclic_labels(12, 4, 3)};
    for (const char* name : {"crossnobis", "cv-correlation", "cv-poisson"}) {
        const rsa::DistanceSpec distance = rsa::parse_distance(name);
        CHECK_ERROR(InputError, rsa::rdm_of_trials(trials, {labels.conditions}, distance), name, "run label");
        CHECK_ERROR(InputError, rsa::rdm_of_trials(trials, {labels.conditions, make_cyclic_labels(11, 4, 3)}, distance),
                    "run label", "12 trials", "11");
    }
    for (const char* name : {"mahalanobis", "trial-correlation"})
        CHECK_ERROR(InputError, rsa::rdm_of_trials(trials, {}, rsa::parse_distance(name)), name, "condition label");
    for (const char* name : {"mahalanobis", "crossnobis", "cv-correlation", "cv-poisson", "trial-correlation"}) {
        rsa::DistanceSpec distance = rsa::parse_distance(name);
        distance.time_steps = 2;
        CHECK_ERROR(InputError, rsa::rdm_of_trials(trials, labels, distance), name, "time_steps=2");
    }
}

TEST_CASE("An unknown name is an error that lists the choices") {
    CHECK_ERROR(InputError, rsa::parse_distance("manhattan"), "manhattan", "cv-poisson");
    CHECK_ERROR(InputError, rsa::parse_distance("crossnobis", "sparse"), "sparse", "shrunk-to-identity");
    CHECK_ERROR(InputError, rsa::parse_comparator("tau-c"), "tau-c", "whitened-cosine");
    CHECK_ERROR(InputError, rsa::DistanceSpec{rsa::DistanceKind{7}}.get_name(), "7");
}

}  // namespace
}  // namespace dorsal::test
