#include "dorsal/rsa/all.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// Equal to rsa::Spearman, but without the members that enable the fast path.
constexpr auto spearman_without_fast_path = [](std::span<const double> a, std::span<const double> b) {
    return rsa::Spearman{}(a, b);
};

struct Study {
    Rdm model;
    std::vector<Rdm> subjects;
};

/// The RDMs have many ties.
Study make_fixture_study() {
    const Matrix<double> model = (4 * make_test_values(8, 1, 28).array()).floor();
    Study study{Rdm({model.data(), model.data() + 28}), {}};
    for (Index subject = 0; subject < 4; ++subject) {
        const Matrix<double> subject_values =
            (20 * make_test_values(9, 4, 28).row(subject).array()).floor() + 2 * model.array();
        study.subjects.emplace_back(std::vector(subject_values.data(), subject_values.data() + 28));
    }
    return study;
}

Matrix<double> draw_gaussian_patterns(Index condition_count, Random& random) {
    Matrix<double> patterns(condition_count, 8);
    for (double& value : std::span(patterns.data(), patterns.size())) value = random.normal();
    return patterns;
}

TEST_CASE("Comparators and ceilings have the reference values") {
    const Rdm tied({0, 1, 1, 1, 1, 0});
    const Rdm graded({1, 3, 4, 5, 6, 2});
    CHECK(rsa::compare(tied, graded) == within_abs(0.828079, 1e-6));
    CHECK(rsa::compare(tied, graded, rsa::Pearson{}) == within_abs(0.828079, 1e-6));
    const rsa::NoiseCeiling ceiling = rsa::noise_ceiling(
        std::vector{Rdm({1, 2, 3, 4, 5, 6}), Rdm({2, 1, 4, 3, 6, 5}), Rdm({60, 10, 20, 30, 40, 50})});
    CHECK(ceiling.lower == within_abs(0.536887, 1e-6));
    CHECK(ceiling.upper == within_abs(0.763365, 1e-6));
}

TEST_CASE("Distances, scores and ceilings match SciPy and rsatoolbox") {
    const nlohmann::json expected = read_reference_values()["rsa"];
    const Matrix<double> patterns = make_test_values(7, 6, 11);
    const auto compute_pair_distance = [](std::span<const double> a, std::span<const double> b) {
        return rsa::CorrelationDistance{}(a, b);
    };
    for (const Rdm& rdm :
         {rsa::rdm(patterns), rsa::rdm(patterns, compute_pair_distance), rsa::rdm((65536 * patterns).cast<int>()),
          rsa::rdm(patterns.array() + 1e6), rsa::rdm(1e-200 * patterns)}) {
        for (std::size_t pair = 0; pair < 15; ++pair)
            CHECK(rdm.values()[pair] == within_abs(expected["correlation_distances"][pair]));
    }
    const auto [model, subjects] = make_fixture_study();
    CHECK(rsa::compare(model, subjects) == within_abs(expected["spearman"]));
    CHECK(rsa::noise_ceiling(subjects).lower == within_abs(expected["spearman_ceiling"][0]));
    CHECK(rsa::noise_ceiling(subjects).upper == within_abs(expected["spearman_ceiling"][1]));
    CHECK(rsa::noise_ceiling(subjects, rsa::Pearson{}).lower == within_abs(expected["pearson_ceiling"][0]));
    CHECK(rsa::noise_ceiling(subjects, rsa::Pearson{}).upper == within_abs(expected["pearson_ceiling"][1]));
}

TEST_CASE("Conditions are aligned by label") {
    const Rdm forward({1, 2, 3}, {"a", "b", "c"});
    const Rdm backward({3, 2, 1}, {"c", "b", "a"});
    CHECK(rsa::compare(forward, backward) == within_abs(1));
    CHECK(rsa::compare(forward, Rdm({3, 2, 1})) == within_abs(-1));
    CHECK(rsa::noise_ceiling(std::vector{forward, backward}).lower == within_abs(1));
    CHECK(rsa::permutation_test(forward, backward).score == within_abs(1));
    CHECK_ERROR(InputError, rsa::compare(forward, Rdm({1, 2, 3}, {"a", "b", "d"})), "\"d\"");
    CHECK_ERROR(InputError, Rdm({1, 2, 3}, {"a", "b", "a"}), "\"a\"");
}

TEST_CASE("Undefined results name their cause, and a constant model does not affect the others") {
    Matrix<double> patterns = make_test_values(1, 3, 5);
    patterns.row(1).setConstant(0.1);
    CHECK_ERROR(UndefinedStatisticError, rsa::rdm(patterns, rsa::CorrelationDistance{}, {.labels = {"a", "b", "c"}}),
                "\"b\"");
    CHECK_ERROR(UndefinedStatisticError, Rdm({1, INFINITY, 3}), "1 and 3", "infinite");
    CHECK_ERROR(UndefinedStatisticError, rsa::rdm(patterns, [](auto, auto) { return NAN; }), "1 and 2", "NaN");
    CHECK_ERROR(InputError, Rdm({1, 2, 3, 4}), "4");
    CHECK_ERROR(InputError, Rdm::from_square(Matrix<double>{{0, 7, 1}, {8, 0, 1}, {1, 1, 0}}), "1 and 2", "7", "8");

    const auto [model, subjects] = make_fixture_study();
    const Rdm constant(std::vector(28, 0.1));
    const rsa::Evaluation result = rsa::evaluate({constant, model}, subjects[0], rsa::Pearson{}, {.rounds = 50});
    CHECK(std::isnan(result.models[0].score));
    CHECK(std::isnan(result.models[0].p));
    CHECK(result.models[0].degenerate_rounds == 50);
    CHECK(result.models[1].score == within_abs(rsa::compare(model, subjects[0], rsa::Pearson{})));
    CHECK_FALSE(result.ceiling.has_value());
    CHECK_ERROR(UndefinedStatisticError, rsa::evaluate({model}, constant), "RDM 1");
    CHECK_ERROR(InputError, rsa::bootstrap(model, subjects[0], rsa::Spearman{}, {}, rsa::Resample::subjects), "2", "1");
}

TEST_CASE("Few stimuli give an exact p, with ties counted") {
    const Rdm graded({1, 2, 3, 4, 5, 6});
    const rsa::PermutationTest exact_test = rsa::permutation_test(graded, graded);
    CHECK(exact_test.exact);
    CHECK(exact_test.rounds == 24);
    CHECK(exact_test.p == within_abs(1.0 / 24));
    CHECK(rsa::permutation_test(Rdm({0, 1, 1, 1, 1, 0}), Rdm({1, 3, 4, 5, 6, 2})).p == within_abs(8.0 / 24));
    CHECK(rsa::permutation_test(graded, graded, [](auto, auto) { return 0.3; }).p == 1);
    const Rdm large = rsa::rdm(make_test_values(1, 20, 5));
    CHECK(rsa::permutation_test(large, large, rsa::Spearman{}, {.rounds = 99}).p == within_abs(0.01));
}

TEST_CASE("Resampling gives equal results with and without the fast path, on any number of threads") {
    const auto [model, subjects] = make_fixture_study();
    const Rdm other_model(make_test_values(3, 28));
    CHECK(rsa::permutation_test(other_model, subjects, rsa::Spearman{}, {.rounds = 500, .threads = 3}).p ==
          rsa::permutation_test(other_model, subjects, spearman_without_fast_path, {.rounds = 500, .threads = 1}).p);
    for (const auto factors : {rsa::Resample::stimuli, rsa::Resample::subjects, rsa::Resample::both}) {
        const ResamplingDistribution fast_path =
            rsa::bootstrap({other_model, model}, subjects, rsa::Spearman{}, {.rounds = 300, .threads = 3}, factors)[1];
        const ResamplingDistribution reference =
            rsa::bootstrap(model, subjects, spearman_without_fast_path, {.rounds = 300, .threads = 1}, factors);
        CHECK(fast_path.percentile_interval().high > fast_path.percentile_interval().low);
        for (std::size_t round = 0; round < 300; ++round) {
            if (std::isnan(reference.values[round])) {
                REQUIRE(std::isnan(fast_path.values[round]));
            } else {
                REQUIRE(fast_path.values[round] == within_abs(reference.values[round]));
            }
        }
    }
}

TEST_CASE("On null data the permutation test rejects at 5% and the bootstrap is centred on zero") {
    constexpr int study_count = 600;
    int rejection_count = 0;
    int zero_exclusion_count = 0;
    double mean_midpoint = 0;
    for (int study = 0; study < study_count; ++study) {
        Random random(Seed{1}, study);
        // The subjects are correlated with each other, but not with the model.
        const Matrix<double> shared_patterns = draw_gaussian_patterns(12, random);
        const std::vector subjects{rsa::rdm(shared_patterns + draw_gaussian_patterns(12, random)),
                                   rsa::rdm(shared_patterns + draw_gaussian_patterns(12, random))};
        const ResamplingOptions options{.rounds = 199, .seed = Seed{random.generate_bits()}, .threads = 1};
        const rsa::ModelFit fit =
            rsa::evaluate({rsa::rdm(draw_gaussian_patterns(12, random))}, subjects, rsa::Spearman{}, options).models[0];
        rejection_count += fit.permutation_p <= 0.05 ? 1 : 0;
        zero_exclusion_count += fit.interval.low > 0 || fit.interval.high < 0 ? 1 : 0;
        mean_midpoint += (fit.interval.low + fit.interval.high) / 2 / study_count;
    }
    CHECK(rejection_count == within_abs(0.05 * study_count, 14));
    CHECK(zero_exclusion_count <= 0.05 * study_count);
    CHECK(mean_midpoint == within_abs(0, 0.02));
}

}  // namespace
}  // namespace dorsal::test
