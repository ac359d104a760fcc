// Tests and intervals on data in which the tested effect is absent, each paired with data in which it is present.

#include "dorsal/rsa/all.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("An effect in one subject of twelve is not a group effect, for a correlation or a cosine") {
    const rsa::AnyComparator comparator = rsa::parse_comparator(GENERATE("spearman", "cosine")).comparator;
    Random random(Seed{1});
    const Rdm model = draw_model_rdm(30, random);
    const auto evaluate_gains = [&](const std::vector<double>& gains, rsa::Resample factors) {
        return rsa::evaluate({model}, draw_subject_rdms(model, gains, random), comparator, {.rounds = 300}, factors);
    };
    std::vector<double> gains(12);
    gains[0] = 3;
    const rsa::Evaluation evaluation = evaluate_gains(gains, rsa::Resample::both);
    CHECK(evaluation.models[0].p > 0.05);
    CHECK(evaluation.models[0].permutation_p < 0.01);
    CHECK(evaluation.subject_scores(0, 0) == evaluation.subject_scores.maxCoeff());
    CHECK(evaluation.subject_scores.mean() == within_abs(evaluation.models[0].score));
    CHECK(evaluate_gains(gains, rsa::Resample::stimuli).models[0].p < 0.01);
    CHECK(evaluate_gains(std::vector(12, 3.0), rsa::Resample::both).models[0].p < 0.01);
}

TEST_CASE("A model's p is below 0.025 exactly when its 95% interval is above 0") {
    const rsa::Resample factors = GENERATE(rsa::Resample::both, rsa::Resample::subjects, rsa::Resample::stimuli);
    Random random(Seed{2});
    const Rdm model = draw_model_rdm(12, random);
    Index rejections = 0;
    for (Index step = 0; step < 20; ++step) {
        const std::vector gains(6, 0.03 * static_cast<double>(step));
        const rsa::ModelFit fit =
            rsa::evaluate({model}, draw_subject_rdms(model, gains, random), rsa::Spearman{}, {.rounds = 50}, factors)
                .models[0];
        CHECK((fit.p < 0.025) == (fit.interval.low > 0));
        rejections += fit.p < 0.025 ? 1 : 0;
    }
    CHECK(rejections > 0);
    CHECK(rejections < 20);
}

TEST_CASE("The interval of a correlation stays within [-1, 1]") {
    Random random(Seed{3});
    const Rdm model = draw_model_rdm(6, random);
    const rsa::ModelFit fit =
        rsa::evaluate({model}, draw_subject_rdms(model, {2, 2, 2}, random), rsa::Spearman{}, {.rounds = 300}).models[0];
    CHECK(fit.score + 4.3 * fit.standard_error > 1);  // The t distribution's 97.5th percentile at 2 df.
    CHECK(fit.interval.high == 1);
    CHECK(fit.interval.low < fit.score);
}

TEST_CASE("A model with missing pairs is compared with the ceiling and with other models on its non-missing pairs") {
    Random random(Seed{4});
    const Rdm distances = draw_model_rdm(24, random);
    const auto mask_between_categories = [](const Rdm& rdm) {
        std::vector<double> pairs;
        Rdm::for_each_pair(
            24, [&](Index, Index a, Index b) { pairs.push_back(a / 8 == b / 8 ? rdm(a, b) : not_a_number); });
        return Rdm(pairs);
    };
    const Rdm true_rdm =
        Rdm::from_pairs(24, [&](Index a, Index b) { return distances(a, b) + (a / 8 == b / 8 ? 0 : 8); });
    const std::vector<Rdm> subjects = draw_subject_rdms(true_rdm, std::vector(16, 0.7), random);
    const std::vector<Rdm> masked_subjects(std::from_range, subjects | std::views::transform(mask_between_categories));
    const Rdm masked_model = mask_between_categories(true_rdm);

    const rsa::Evaluation result = rsa::evaluate({masked_model, true_rdm}, subjects, rsa::Spearman{}, {.rounds = 100});
    CHECK(result.models[0].ceiling.lower == within_abs(rsa::noise_ceiling(masked_subjects).lower));
    CHECK(result.models[1].ceiling.lower == within_abs(rsa::noise_ceiling(subjects).lower));
    CHECK(result.models[0].score < result.models[1].ceiling.lower);
    CHECK(result.models[0].below_ceiling_p > 0.05);
    CHECK(result.differences[0].difference == within_abs(0));

    const rsa::Evaluation fitted =
        rsa::evaluate_fitted({masked_model, true_rdm}, subjects, rsa::Spearman{}, {.rounds = 30});
    CHECK(fitted.models[0].below_ceiling_p > 0.05);
    CHECK(fitted.differences[0].difference == within_abs(0));
}

TEST_CASE("Layer order does not report a depth effect for a region that is only noisier") {
    Random random(Seed{5});
    std::vector<Rdm> layers;
    while (layers.size() < 7) layers.push_back(draw_model_rdm(20, random));
    const std::vector<Rdm> early_region = draw_subject_rdms(layers[0], std::vector(14, 1.0), random);
    const auto test_slope = [&](const Rdm& layer, double gain) {
        const std::vector<Rdm> late_region = draw_subject_rdms(layer, std::vector(14, gain), random);
        return rsa::layer_order(layers, {early_region, late_region}, rsa::Spearman{}, {.rounds = 100}).slope;
    };
    CHECK(test_slope(layers[5], 1).p < 0.01);
    const stats::TTest noisy_region_slope = test_slope(layers[0], 0.05);
    CHECK(noisy_region_slope.estimate > 1);
    CHECK(noisy_region_slope.p > 0.05);
    CHECK(noisy_region_slope.interval.low <= 0);
}

TEST_CASE("A chance-corrected comparator subtracts the mean score of all permutations of the stimuli") {
    const std::string name = GENERATE("cosine", "whitened-cosine", "pearson");
    INFO(name);
    Random random(Seed{1});
    const Rdm model = draw_model_rdm(4, random);
    const Rdm subject = draw_model_rdm(4, random);
    const rsa::AnyComparator uncorrected = rsa::parse_comparator(name).comparator;
    std::vector<Index> order = make_indices(4);
    double chance = 0;
    for (Index permutation = 0; permutation < 24; ++permutation) {
        chance += rsa::compare(model.select(order), subject, uncorrected) / 24;
        std::ranges::next_permutation(order);
    }
    const rsa::AnyComparator corrected = rsa::make_chance_corrected_comparator(name).comparator;
    CHECK(rsa::compare(model, subject, corrected) == within_abs(rsa::compare(model, subject, uncorrected) - chance));
    CHECK(std::isnan(rsa::compare(Rdm(std::vector(6, 1.0)), subject, corrected)));
}

}  // namespace
}  // namespace dorsal::test
