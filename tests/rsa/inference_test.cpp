#include "dorsal/rsa/all.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

std::vector<Rdm> make_test_rdms(std::uint64_t seed, Index rdm_count, Index pair_count) {
    const Matrix<double> values = make_test_values(seed, rdm_count, pair_count);
    std::vector<Rdm> rdms;
    for (const auto row : values.rowwise()) rdms.emplace_back(std::vector(row.begin(), row.end()));
    return rdms;
}

Rdm mask_pairs(const Rdm& rdm, const std::vector<Index>& pair_indices) {
    std::vector<double> values(rdm.values().begin(), rdm.values().end());
    for (const Index pair : pair_indices) values[pair] = not_a_number;
    return Rdm(values);
}

/// The fixtures' five subjects, which are noisy weighted sums of four components.
std::vector<Rdm> make_mixture_subjects(const std::vector<Rdm>& components) {
    std::vector<Rdm> subjects;
    for (const Rdm& noise : make_test_rdms(62, 5, 45)) {
        subjects.push_back(Rdm::from_pairs(10, [&](Index a, Index b) {
            return noise(a, b) + components[0](a, b) + 0.5 * components[1](a, b) - 0.6 * components[2](a, b) +
                   0.1 * components[3](a, b);
        }));
    }
    return subjects;
}

TEST_CASE("Partial RDMs are masked first and ranked second, as in rsatoolbox") {
    const nlohmann::json expected = read_reference_values()["partial_rdms"];
    const std::vector<Rdm> rdms = make_test_rdms(60, 2, 36);
    const std::map<std::string, std::string> names{{"spearman", "spearman"},
                                                   {"pearson", "corr"},
                                                   {"rho-a", "rho-a"},
                                                   {"tau-a", "tau-a"},
                                                   {"cosine", "cosine"},
                                                   {"whitened-cosine", "cosine_cov"},
                                                   {"whitened-correlation", "corr_cov"}};
    for (const auto& [dorsal_name, rsatoolbox_name] : names) {
        INFO(dorsal_name);
        const rsa::AnyComparator comparator = rsa::parse_comparator(dorsal_name).comparator;
        const std::vector subjects{mask_pairs(rdms[1], {8, 30}), rdms[1], mask_pairs(rdms[1], {1, 2, 3})};
        const Matrix<double> scores = rsa::compare_each(mask_pairs(rdms[0], {0, 7}), subjects, comparator);
        CHECK(scores(0, 0) == within_abs(expected[rsatoolbox_name]));
        CHECK(scores(0, 1) ==
              within_abs(rsa::compare(mask_pairs(rdms[0], {0, 7}), mask_pairs(rdms[1], {0, 7}), comparator)));
    }
    CHECK(std::isnan(rsa::compare(Rdm({1, NAN, 3}), Rdm({NAN, 2, 3}))));
}

TEST_CASE("RDMs of different conditions combine by label") {
    const std::vector<Rdm> expanded =
        rsa::on_all_conditions(std::vector{Rdm({1, 2, 3}, {"a", "b", "c"}), Rdm({7, 8, 5}, {"d", "c", "b"})});
    const Rdm mean = rsa::mean_rdm(expanded);
    CHECK(mean.labels() == std::vector<std::string>{"a", "b", "c", "d"});
    CHECK(std::array{mean(0, 1), mean(1, 2), mean(2, 3), mean(1, 3)} == std::array<double, 4>{1, 4, 7, 8});
    CHECK(mean.get_missing_count() == 1);
    CHECK(std::isnan(mean(0, 3)));

    // Identical subjects have a ceiling near 1, regardless of their missing pairs.
    const Rdm true_rdm = make_test_rdms(1, 1, 190)[0];
    std::vector<Index> first_half = make_indices(95);
    const rsa::NoiseCeiling ceiling =
        rsa::noise_ceiling(std::vector{true_rdm, mask_pairs(true_rdm, first_half), mask_pairs(true_rdm, {100})});
    CHECK(ceiling.lower > 0.99);
}

TEST_CASE("A bootstrap round equals comparing the resampled RDMs, for every comparator and with missing pairs") {
    const std::string name = GENERATE("spearman", "pearson", "rho-a", "cosine", "tau-a", "whitened-correlation");
    const rsa::AnyComparator comparator = rsa::parse_comparator(name).comparator;
    const Rdm model =
        mask_pairs(make_test_rdms(1, 1, 45)[0], GENERATE(std::vector<Index>{}, std::vector<Index>{3, 20}));
    const std::vector<Rdm> subjects = make_test_rdms(2, 4, 45);
    const auto distributions =
        rsa::bootstrap_with_ceiling(model, subjects, comparator, {.rounds = 20}, rsa::Resample::stimuli);
    for (Index round = 0; round < 20; ++round) {
        Random random(Seed{}, round);
        const std::vector<Index> sampled_stimuli = stats::expand_counts(stats::draw_with_replacement(10, random));
        const std::vector<Rdm> sampled_subjects = rsa::resample_rdms(subjects, sampled_stimuli);
        REQUIRE(distributions.models[0].values[round] ==
                within_abs(rsa::compare(model.resample(sampled_stimuli), sampled_subjects, comparator)));
        REQUIRE(distributions.lower_ceiling.values[round] ==
                within_abs(rsa::noise_ceiling(sampled_subjects, comparator).lower));
        REQUIRE(distributions.upper_ceiling.values[round] ==
                within_abs(rsa::noise_ceiling(sampled_subjects, comparator).upper));
    }
    const auto score_without_fast_path = [&](rsa::Pairs a, rsa::Pairs b) { return comparator.score(a, b); };
    if (model.get_missing_count() == 0)
        CHECK(rsa::permutation_test(model, subjects, comparator, {.rounds = 99}).p ==
              rsa::permutation_test(model, subjects, score_without_fast_path, {.rounds = 99}).p);
}

TEST_CASE("A subject's copies are excluded from that subject's lower ceiling") {
    const ResamplingDistribution lower =
        rsa::bootstrap_with_ceiling({}, make_test_rdms(1, 6, 435), rsa::Spearman{}, {.rounds = 200}).lower_ceiling;
    CHECK(lower.mean() ==
          within_abs(rsa::noise_ceiling(make_test_rdms(1, 6, 435)).lower, 0.03));  // Copies would add about 0.3.
}

TEST_CASE("Fitted weights match rsatoolbox, and variance components match statsmodels") {
    const nlohmann::json expected = read_reference_values()["fitted"];
    const std::vector<Rdm> components = make_test_rdms(61, 4, 45);
    const std::vector<Rdm> subjects = make_mixture_subjects(components);
    for (const auto& [fitting, kind] :
         {std::pair{rsa::Fitting::weighted, "weighted"}, {rsa::Fitting::non_negative, "non_negative"}}) {
        for (std::size_t component = 0; component < 4; ++component) {
            CHECK(rsa::fit({components, fitting}, subjects, rsa::Pearson{}).weights[component] ==
                  within_abs(expected[format_text("{} corr", kind)][component]));
            CHECK(rsa::fit({components, fitting}, subjects, rsa::Cosine{}).weights[component] ==
                  within_abs(expected[format_text("{} cosine", kind)][component]));
        }
    }
    CHECK(rsa::fit({components, rsa::Fitting::selected}, subjects).weights == std::vector<double>{1, 0, 0, 0});

    const auto variance_components = rsa::partition_variance(
        {{components[0]}, {components[1]}, {components[2], components[3]}}, subjects, rsa::Pearson{});
    REQUIRE(variance_components.size() == 7);
    double total = 0;
    for (const rsa::VarianceComponent& variance_component : variance_components)
        total += variance_component.subject_fractions[0];
    CHECK(total == within_abs(expected["whole"]));
    for (std::size_t predictor = 0; predictor < 3; ++predictor)
        CHECK(variance_components[predictor].subject_fractions[0] == within_abs(expected["unique"][predictor]));
    CHECK(variance_components[6].subject_fractions[0] == within_abs(expected["common_to_all"]));
    CHECK_ERROR(InputError, rsa::partition_variance({{components[0]}}, subjects, rsa::Cosine{}), "Spearman", "Pearson");
}

TEST_CASE("The weights of a whitened fit are a local maximum of the score") {
    const std::vector<Rdm> components = make_test_rdms(61, 4, 45);
    const std::vector<Rdm> subjects = make_mixture_subjects(components);
    for (const char* name : {"whitened-cosine", "whitened-correlation"}) {
        const rsa::AnyComparator comparator = rsa::parse_comparator(name).comparator;
        const rsa::FittedModel fitted = rsa::fit({components, rsa::Fitting::weighted}, subjects, comparator);
        for (std::size_t perturbation = 0; perturbation < 8; ++perturbation) {
            std::vector<double> weights = fitted.weights;
            weights[perturbation / 2] += perturbation % 2 == 0 ? 1e-4 : -1e-4;
            CHECK(rsa::compare(rsa::detail::compute_weighted_sum(components, weights), subjects, comparator) <
                  rsa::compare(fitted.prediction, subjects, comparator));
        }
    }
}

TEST_CASE("Cross-validation removes the upward bias of training scores") {
    const std::vector<Rdm> components = make_test_rdms(61, 4, 45);
    const std::vector<Rdm> subjects = make_mixture_subjects(components);
    const rsa::Model weighted_model(components, rsa::Fitting::weighted);
    double expected_score = 0;
    for (Index test_subject = 0; test_subject < 5; ++test_subject) {
        std::vector<Rdm> training_subjects = subjects;
        training_subjects.erase(training_subjects.begin() + test_subject);
        expected_score +=
            rsa::compare(rsa::fit(weighted_model, training_subjects).prediction, subjects[test_subject]) / 5;
    }
    CHECK(rsa::cross_validate({weighted_model}, subjects, rsa::Spearman{}, {.stimulus_folds = 1})[0] ==
          within_abs(expected_score));

    // The subjects are identical, and independent of all 30 components.
    ResamplingDistribution training_scores;
    std::array<ResamplingDistribution, 3> test_scores;
    for (std::uint64_t study = 0; study < 40; ++study) {
        const std::vector<Rdm> noise = make_test_rdms(100 + study, 30, 190);
        const std::vector identical_subjects(3, make_test_rdms(200 + study, 1, 190)[0]);
        const std::vector<rsa::Model> models{
            {noise, rsa::Fitting::weighted}, {noise, rsa::Fitting::non_negative}, {noise, rsa::Fitting::selected}};
        training_scores.values.push_back(
            rsa::compare(rsa::fit(models[0], identical_subjects).prediction, identical_subjects));
        const std::vector<double> scores = rsa::cross_validate(models, identical_subjects);
        for (std::size_t model = 0; model < 3; ++model) test_scores[model].values.push_back(scores[model]);
    }
    CHECK(training_scores.mean() > 0.3);
    for (const ResamplingDistribution& scores : test_scores) CHECK(scores.mean() == within_abs(0, 0.04));
    CHECK_ERROR(InputError, rsa::cross_validate({weighted_model}, subjects, rsa::Spearman{}, {.stimulus_folds = 3}),
                "10", "3", "4");
}

TEST_CASE("Simulated differences, layers and orders are detected, identically on any number of threads") {
    const rsa::SimulatedDesign design{.stimuli = 40, .subjects = 8, .noise = 0.5};
    Random random(Seed{1});
    const rsa::SimulatedStudy study(design, random);
    const std::vector<Rdm> subjects = study.subjects({0.2, 1, 0, 1}, 0.1);
    const std::vector layers{study.sources[0], study.sources[1], study.sources[2]};

    const rsa::Evaluation single_threaded = rsa::evaluate({layers[0], layers[1], layers[2], layers[2]}, subjects,
                                                          rsa::Spearman{}, {.rounds = 300, .threads = 1});
    const rsa::Evaluation multi_threaded = rsa::evaluate({layers[0], layers[1], layers[2], layers[2]}, subjects,
                                                         rsa::Spearman{}, {.rounds = 300, .threads = 3});
    CHECK(single_threaded.differences[0].interval.low == multi_threaded.differences[0].interval.low);
    CHECK(single_threaded.models[0].corrected_p == multi_threaded.models[0].corrected_p);
    CHECK(single_threaded.differences[0].interval.high < 0);
    CHECK(single_threaded.differences[0].corrected_p < 0.05);
    CHECK(std::isnan(single_threaded.differences.back().p));
    CHECK(single_threaded.models[1].corrected_p < 0.01);
    CHECK(single_threaded.models[1].below_ceiling_p < 0.05);
    CHECK(single_threaded.models[2].p > 0.05);

    const rsa::BestLayer best_layer = rsa::best_layer(layers, subjects, rsa::Spearman{}, {.rounds = 100});
    CHECK(best_layer.layer == 1);
    CHECK(best_layer.interval.begin == 1);
    CHECK(best_layer.interval.end == 2);
    CHECK(best_layer.fit.p < 0.01);
    CHECK(std::isnan(rsa::best_layer(layers, subjects, rsa::Cosine{}, {.rounds = 20}).fit.p));
    CHECK(rsa::best_layer(layers, subjects, rsa::WhitenedCorrelation{}, {.rounds = 20}).fit.p < 0.05);

    std::vector regions{study.subjects({1, 0.5, 0}), study.subjects({0.5, 1, 0.5}), study.subjects({0, 0.5, 1})};
    const stats::TTest slope_test = rsa::layer_order(layers, regions, rsa::Spearman{}, {.rounds = 200}).slope;
    CHECK(slope_test.p < 0.01);
    CHECK(slope_test.estimate > 0.6);
    CHECK(slope_test.estimate <= 1);
    std::swap(regions[0], regions[2]);
    CHECK(rsa::layer_order(layers, regions, rsa::Spearman{}, {.rounds = 200}).slope.estimate ==
          within_abs(-slope_test.estimate));

    const rsa::Evaluation partial =
        rsa::evaluate_partial({layers[1]}, subjects, layers[0], rsa::Spearman{}, {.rounds = 100});
    CHECK(partial.models[0].score ==
          within_abs(ResamplingDistribution{rsa::partial_correlations(layers[1], subjects, layers[0])}.mean()));
    CHECK(partial.models[0].p < 0.01);
}

TEST_CASE("Small simulated studies maintain each test's false-positive rate and each interval's coverage") {
    const rsa::Calibration calibration =
        rsa::calibrate({.stimuli = 16, .subjects = 5, .noise = 1, .rounds = 59}, {.rounds = 150});
    REQUIRE(calibration.tests.size() == 19);
    for (const stats::ErrorRates& rates : calibration.tests) {
        INFO(rates.test);
        CHECK(rates.false_positive_rate <= 0.1);
        CHECK(rates.power > rates.false_positive_rate);
    }
    for (const rsa::Coverage& interval : calibration.intervals) CHECK(interval.rate >= 0.9);
}

TEST_CASE("Multidimensional scaling recovers a plane, even with missing pairs") {
    const Rdm true_rdm = rsa::rdm(make_test_values(5, 15, 2), rsa::Euclidean{});
    const rsa::Embedding embedding = rsa::mds(mask_pairs(true_rdm, {0, 9, 50}));
    const Rdm embedded_rdm = rsa::rdm(embedding.points, rsa::Euclidean{});
    for (std::size_t pair = 0; pair < 105; ++pair)
        CHECK(embedded_rdm.values()[pair] == within_abs(true_rdm.values()[pair], 1e-3));
    CHECK(rsa::mds(Rdm(std::vector(6, 1.0))).stress ==
          within_abs(0.1691, 1e-3));  // A regular tetrahedron embeds as a square.
    CHECK(rsa::mds(Rdm(std::vector(6, 0.0))).points.allFinite());
}

}  // namespace
}  // namespace dorsal::test
