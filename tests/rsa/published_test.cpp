#include "dorsal/rsa/all.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Peng's ceiling pools raw RDMs, and is about 0.41 on pure noise") {
    const std::vector subjects{Rdm({1, 2, 3, 4, 5, 6}), Rdm({2, 1, 4, 3, 6, 5}), Rdm({60, 10, 20, 30, 40, 50})};
    CHECK(rsa::noise_ceiling(subjects, rsa::RawPooling<>{}).lower == within_abs(0.232063, 1e-6));
    CHECK(rsa::peng::ceiling(subjects) == within_abs(0.485714, 1e-6));
    CHECK(rsa::peng::explained_share(subjects[0], subjects)[0] == within_abs(1 / 0.485714, 1e-5));

    std::vector<Rdm> noise;
    noise.reserve(6);
    for (std::uint64_t subject = 0; subject < 6; ++subject) noise.emplace_back(make_test_values(subject, 4950));
    CHECK(rsa::peng::ceiling(noise) == within_abs(0.41, 0.03));
    CHECK(rsa::noise_ceiling(noise).lower == within_abs(0, 0.03));
}

TEST_CASE("Tacchetti's scores lie between a permuted floor and the best subject's fit") {
    std::vector<std::string> names;
    for (const Index stimulus : make_indices(50)) names.push_back(std::to_string(stimulus));
    const Matrix<double> true_patterns = make_test_values(60, 50, 12);
    const auto make_noisy_rdm = [&](std::uint64_t seed, double noise) {
        return rsa::rdm(true_patterns + noise * make_test_values(seed, 50, 12), rsa::CorrelationDistance{},
                        {.labels = names});
    };
    const std::vector subjects{make_noisy_rdm(61, 0.5), make_noisy_rdm(62, 0.5), make_noisy_rdm(63, 2)};
    const Rdm group = make_noisy_rdm(64, 0.2);
    const std::vector models{make_noisy_rdm(65, 0.3).select(Random(Seed{1}).permutation(50)), make_noisy_rdm(66, 100)};

    const auto result = rsa::tacchetti::normalised_scores(models, group, subjects);
    REQUIRE(result.scores[0].values.size() == 50);
    CHECK(result.floor == within_abs(0.14, 0.06));  // About 2.8 standard deviations of a correlation over 435 pairs.
    CHECK(result.ceiling > rsa::noise_ceiling(subjects).lower);
    CHECK(result.scores[0].percentile_interval().low > 1);  // The group's RDM has less noise than any subject's.
    CHECK(result.scores[1].percentile_interval(0.5).high < 0);

    const auto full_sample =
        rsa::tacchetti::normalised_scores(models, group, subjects, {.stimuli = 50, .score_rounds = 1});
    CHECK(full_sample.correlations[0].values[0] == within_abs(rsa::compare(models[0], group)));
    const auto score_against_others = [&](std::size_t subject, std::size_t other_subject) {
        return rsa::compare(Rdm::from_square(subjects[other_subject].square() + subjects[2].square()),
                            subjects[subject]);
    };
    CHECK(full_sample.ceiling == within_abs(std::max(score_against_others(0, 1), score_against_others(1, 0))));

    const std::vector anticorrelated_subjects{group, Rdm::from_square(-group.square())};
    CHECK_ERROR(UndefinedStatisticError, rsa::tacchetti::normalised_scores(models, group, anticorrelated_subjects),
                "ceiling", "-1");
}

}  // namespace
}  // namespace dorsal::test
