#include "dorsal/rsa/all.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

void check_pairs(const Rdm& rdm, const std::vector<double>& expected) {
    REQUIRE(rdm.values().size() == expected.size());
    for (std::size_t pair = 0; pair < expected.size(); ++pair) CHECK(rdm.values()[pair] == within_abs(expected[pair]));
}

std::vector<double> copy_pairs(const Rdm& rdm) {
    return {rdm.values().begin(), rdm.values().end()};
}

/// Trial i has condition i % condition_count and run i / condition_count.
rsa::TrialLabels make_balanced_labels(Index condition_count, Index run_count) {
    std::vector<Index> condition_codes = make_indices(condition_count * run_count);
    std::vector<Index> run_codes = condition_codes;
    for (Index& code : condition_codes) code %= condition_count;
    for (Index& code : run_codes) code /= condition_count;
    return {Labels(condition_codes), Labels(run_codes)};
}

TEST_CASE("The three Euclidean distances are unsquared, squared, and squared per channel") {
    const Matrix<int> points{{0, 0}, {3, 4}};
    check_pairs(rsa::rdm(points, rsa::Euclidean{}), {5});
    check_pairs(rsa::rdm(points, rsa::SquaredEuclidean{}), {25});
    check_pairs(rsa::rdm(points.cast<double>().array() + 1e9, rsa::SquaredEuclideanPerChannel{}), {12.5});
}

TEST_CASE("Distances match SciPy and rsatoolbox: all at once, pair by pair, and accumulated") {
    const nlohmann::json expected = read_reference_values()["distances"];
    const Matrix<double> counts = (6 * make_test_values(40, 5, 13).array()).floor();
    const auto check_distance = [&]<class D>(const D& distance, const char* name) {
        INFO(name);
        check_pairs(rsa::rdm(counts, distance), expected[name]);
        check_pairs(rsa::rdm(counts, [&](rsa::Pattern a, rsa::Pattern b) { return distance(a, b); }), expected[name]);
    };
    check_distance(rsa::CosineDistance{}, "cosine");
    check_distance(rsa::SpearmanDistance{}, "spearman");
    check_distance(rsa::Euclidean{}, "euclidean");
    check_distance(rsa::Poisson{}, "poisson");
    const auto accumulate_rdm = [&](const auto& distance, double offset) {
        rsa::RdmAccumulator accumulator(5, distance);
        accumulator.add(counts.leftCols(1).array() + offset);
        accumulator.add(counts.rightCols(12).array() + offset);
        return accumulator.result();
    };
    check_pairs(accumulate_rdm(rsa::CosineDistance{}, 0), expected["cosine"]);
    check_pairs(accumulate_rdm(rsa::Euclidean{}, 1e6), expected["euclidean"]);
    check_pairs(accumulate_rdm(rsa::CorrelationDistance{}, 1e9), copy_pairs(rsa::rdm(counts)));
    CHECK_ERROR(UndefinedStatisticError, rsa::rdm(-counts, rsa::Poisson{}), "Poisson");
    CHECK_ERROR(UndefinedStatisticError, rsa::rdm(0 * counts, rsa::CosineDistance{}), "row 1");
}

TEST_CASE("The minimum distance over shifts finds a delay of up to half the steps") {
    const Matrix<double> patterns{{1, 2, 3, 4, 5}, {0, 0, 1, 2, 3}, {9, 9, 9, 1, 2}};
    const Rdm rdm = rsa::rdm(patterns, rsa::LeastOverShifts<rsa::SquaredEuclidean>{{}, 5});
    CHECK(rdm(0, 1) == 0);
    CHECK(rdm(0, 2) == 66);
    CHECK_ERROR(InputError, rsa::rdm(patterns, rsa::LeastOverShifts<rsa::SquaredEuclidean>{{}, -2}), "-2");
    CHECK_ERROR(UndefinedStatisticError, rsa::rdm(patterns, rsa::LeastOverShifts<rsa::SquaredEuclidean>{{}, 3}), "5",
                "3");
}

TEST_CASE("Noise estimates, Mahalanobis and crossnobis match rsatoolbox") {
    const nlohmann::json expected = read_reference_values()["distances"];
    const Matrix<double> trials = make_test_values(41, 24, 5) + make_test_values(42, 24, 1).replicate(1, 5);
    const rsa::TrialLabels labels = make_balanced_labels(4, 6);
    using enum rsa::NoiseModel;
    for (const auto& [model, name] : {std::pair{diagonal, "diag"},
                                      {full, "full"},
                                      {shrunk_to_diagonal, "shrinkage_diag"},
                                      {shrunk_to_identity, "shrinkage_eye"}}) {
        INFO(name);
        const rsa::Noise noise = rsa::estimate_noise(trials, labels.conditions, model);
        check_pairs(rsa::mahalanobis(trials.topRows(4), noise), expected[name]["mahalanobis"]);
        const rsa::Noise noise_without_source{noise.variances,
                                              noise.covariance};  // crossnobis does not re-estimate it.
        check_pairs(rsa::crossnobis(trials, labels, noise_without_source), expected[name]["crossnobis"]);
    }
    check_pairs(rsa::cross_validated_correlation(trials, labels), expected["cross_validated_correlation"]);
    check_pairs(rsa::cross_validated_poisson(trials, labels), expected["cross_validated_poisson"]);
}

TEST_CASE("Noise has trials minus conditions degrees of freedom, and degenerate estimates throw") {
    const Labels conditions{"a", "a", "b", "b", "c", "c"};
    CHECK(rsa::estimate_noise(Matrix<int>{{0}, {2}, {10}, {12}, {20}, {22}}, conditions).variances[0] == 2);
    CHECK(rsa::estimate_noise(make_test_values(1, 6, 7000), conditions, rsa::NoiseModel::diagonal).covariance.size() ==
          0);
    const Matrix<double> wide_trials = make_test_values(1, 6, 4);
    CHECK_ERROR(UndefinedStatisticError,
                rsa::whiten(wide_trials, rsa::estimate_noise(wide_trials, conditions, rsa::NoiseModel::full)), "4 x 4");
    CHECK_ERROR(UndefinedStatisticError, rsa::estimate_noise(Matrix<double>::Constant(6, 2, 0.1), conditions),
                "channel 1");
    CHECK_ERROR(InputError, rsa::estimate_noise(wide_trials.topRows(2), Labels{"a", "b"}), "2 trials", "2 conditions");
}

TEST_CASE("Crossnobis is signed, equals squared Euclidean on identical runs, and ignores the order of trials") {
    check_pairs(rsa::crossnobis(Matrix<int>{{1}, {0}, {-1}, {0}}, make_balanced_labels(2, 2)), {-1});
    const Matrix<double> patterns = make_test_values(2, 4, 6);
    check_pairs(rsa::crossnobis(patterns.replicate(3, 1).array() + 1e8, make_balanced_labels(4, 3)),
                copy_pairs(rsa::rdm(patterns, rsa::SquaredEuclideanPerChannel{})));

    const Matrix<double> trials = make_test_values(3, 12, 6);
    const rsa::TrialLabels labels = make_balanced_labels(4, 3);
    const Rdm expected = rsa::crossnobis(trials, labels);
    const std::vector<Index> order = Random(Seed{1}).permutation(12);
    check_pairs(
        rsa::crossnobis(select_rows(trials, order), {labels.conditions.select(order), labels.runs.select(order)})
            .align_with(expected),
        copy_pairs(expected));
}

TEST_CASE("With unequal repeats and missing conditions, crossnobis stays unbiased") {
    const rsa::TrialLabels labels{{"a", "a", "b", "b", "b", "c", "c", "c", "c", "c"},
                                  {"1", "2", "1", "2", "3", "1", "1", "2", "3", "3"}};
    std::vector<double> mean_distances(3);
    constexpr int study_count = 2000;
    for (int study = 0; study < study_count; ++study) {
        Random random(Seed{2}, study);
        Matrix<double> trials(10, 20);
        for (Index i = 0; i < trials.size(); ++i)
            trials.data()[i] =
                random.normal() + (i / 20 >= 5 ? 1 : 0) + 10.0 * static_cast<double>(labels.runs[i / 20]);
        const Rdm rdm = rsa::crossnobis(trials, labels, Cpu{.threads = 1});
        for (std::size_t pair = 0; pair < 3; ++pair) mean_distances[pair] += rdm.values()[pair] / study_count;
    }
    CHECK(mean_distances[0] == within_abs(0, 0.04));
    CHECK(mean_distances[1] == within_abs(1, 0.04));
    CHECK(mean_distances[2] == within_abs(1, 0.04));
    CHECK_ERROR(InputError, rsa::crossnobis(make_test_values(1, 3, 2), {{"a", "b", "b"}, {"1", "1", "2"}}), "\"a\"",
                "\"b\"");
}

// Searchlights and RDM movies catch only UndefinedStatisticError.
TEST_CASE("For every distance, invalid values and zero channels throw UndefinedStatisticError") {
    const rsa::TrialLabels labels = make_balanced_labels(4, 3);
    for (const std::string_view name : rsa::distance_names) {
        INFO(name);
        const auto distance = rsa::parse_distance(std::string(name));
        Matrix<double> trials = make_test_values(1, 12, 6);
        CHECK_ERROR(InputError, rsa::rdm_of_trials(trials.topRows(11), labels, distance), "11", "12");
        CHECK_ERROR(UndefinedStatisticError, rsa::rdm_of_trials(Matrix<double>(12, 0), labels, distance));
        trials(6, 4) = not_a_number;
        CHECK_ERROR(UndefinedStatisticError, rsa::rdm_of_trials(trials, labels, distance), "7", "5", "NaN");
    }
}

}  // namespace
}  // namespace dorsal::test
