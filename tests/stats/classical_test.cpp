#include "dorsal/stats.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

using stats::Tail;

void check_values(const std::vector<double>& actual, const nlohmann::json& expected) {
    REQUIRE(actual.size() == expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) CHECK(actual[i] == within_abs(expected[i]));
}

/// Unequal groups: subject i is in group `pattern[i % pattern.size()]`.
Labels make_repeating_labels(const std::string& pattern, Index subject_count) {
    std::vector<char> groups(subject_count);
    for (Index subject = 0; subject < subject_count; ++subject) groups[subject] = pattern[subject % pattern.size()];
    return Labels(groups);
}

TEST_CASE("t-tests, trends and signed ranks match SciPy") {
    const nlohmann::json expected = read_reference_values()["classical"];
    const std::vector<double> a = make_test_values(20, 12);
    const std::vector<double> b = make_test_values(21, 12);
    const std::vector<double> small_sample = make_test_values(22, 7);
    const auto check_t_test = [&](const stats::TTest& test, const char* name) {
        check_values({test.t, test.df, test.p}, expected[name]);
    };
    check_t_test(stats::one_sample_t(a, 0.4, Tail::greater), "one_sample");
    check_t_test(stats::paired_t(a, b, Tail::less), "paired");
    check_t_test(stats::independent_t(a, small_sample), "welch");
    check_t_test(stats::independent_t(a, small_sample, Tail::two_sided, stats::Variances::equal), "student");
    check_t_test(stats::linear_trend(a, b), "trend");
    check_values({stats::one_sample_t(a).interval.low, stats::one_sample_t(a).interval.high}, expected["interval"]);

    std::vector<double> tied_sample = make_test_values(23, 12);
    std::vector<double> large_sample = make_test_values(24, 700);
    for (auto* values : {&tied_sample, &large_sample}) {
        for (double& value : *values) value = std::floor(7 * value);
    }
    check_values({stats::paired_signed_rank(a, b).p, stats::signed_rank(tied_sample, 2, Tail::greater).p,
                  stats::signed_rank(large_sample, 3).p},
                 expected["signed_rank"]);
    CHECK(stats::signed_rank(std::vector<double>{1, 2, 3, 4, 5}).p == 0.0625);
    CHECK(stats::signed_rank(std::vector<double>{0, 0}).p == 1);
}

TEST_CASE("Testing against a chance level equals shifting the data, and constant data give an undefined p") {
    std::vector<double> values = make_test_values(20, 9);
    const double p = stats::one_sample_t(values).p;
    for (double& value : values) value += 0.5;
    CHECK(stats::one_sample_t(values, 0.5).p == within_abs(p, 1e-14));
    CHECK(std::isnan(stats::one_sample_t(std::vector(7, 0.1)).p));
    CHECK_ERROR(InputError, stats::one_sample_t(std::vector{1.0}), "2", "1");
    CHECK_ERROR(InputError, stats::paired_t(values, make_test_values(1, 3)), "9", "3");
    CHECK_ERROR(UndefinedStatisticError, stats::signed_rank(std::vector{1, not_a_number}), "2", "NaN");
}

TEST_CASE("Corrections match statsmodels, and skip undefined tests") {
    std::vector<double> p = make_test_values(25, 9);
    for (double& value : p) value = std::pow(value, 4);
    const nlohmann::json expected = read_reference_values()["classical"]["corrections"];
    check_values(stats::adjust(p, stats::Correction::bonferroni), expected[0]);
    check_values(stats::adjust(p, stats::Correction::holm), expected[1]);
    check_values(stats::adjust(p, stats::Correction::benjamini_hochberg), expected[2]);
    const std::vector<double> adjusted = stats::adjust(std::vector{0.02, not_a_number, 0.01});
    CHECK(adjusted[0] == 0.02);
    CHECK(std::isnan(adjusted[1]));
    CHECK(adjusted[2] == 0.02);
}

TEST_CASE("Analyses of variance and covariance match statsmodels and pingouin") {
    const nlohmann::json expected = read_reference_values()["anova"];
    const auto check_anova = [&](const stats::Anova& table, const char* name) {
        REQUIRE(table.effects.size() == expected[name].size());
        for (const auto& [effect, values] : expected[name].items()) {
            INFO(name << ": " << effect);
            const stats::FTest& test = table[effect].uncorrected;
            check_values({test.f, test.df1, test.df2, test.p}, values);
        }
    };
    const std::vector<double> scores = make_test_values(30, 30);
    const stats::BetweenFactor g{"g", make_repeating_labels("aabc", 30)};
    const stats::BetweenFactor h{"h", make_repeating_labels("xyy", 30)};
    check_anova(stats::anova(scores, {.between = {g}}), "one_way");
    check_anova(stats::anova(scores, {.between = {g, h}}), "factorial");
    check_anova(stats::anova(scores, {.between = {g}, .covariates = {{"c", make_test_values(31, 30)}}}), "ancova");
    check_anova(stats::anova(scores, {.between = {g}, .covariates = {{"c", make_test_values(31, 30), true}}}),
                "slopes");
    check_anova(stats::anova(make_test_values(32, 8, 12).array() + 1e4, {.within = {{"a", 2}, {"b", 3}, {"c", 2}}}),
                "repeated");
    const stats::Anova mixed = stats::anova(
        make_test_values(33, 12, 4), {.between = {{"g", make_repeating_labels("abc", 12)}}, .within = {{"a", 4}}});
    check_anova(mixed, "mixed");

    const stats::FTest& pillai = mixed["g x a"].multivariate;
    check_values({pillai.f, pillai.df1, pillai.df2, pillai.p}, expected["pillai"]);
    const stats::Effect within = stats::anova(make_test_values(33, 12, 4), {.within = {{"a", 4}}})["a"];
    check_values({within.epsilon, within.corrected.p, within.partial_eta_squared}, expected["sphericity"]);
}

TEST_CASE(
    "A three-factor mixed design has Peng's degrees of freedom, and a 5% false-positive rate without sphericity") {
    const stats::Design design{.between = {{"display", make_repeating_labels("ap", 12)}},
                               .within = {{"design", 2}, {"region", 5}}};
    std::map<std::string, int> corrected_rejections;
    int multivariate_rejections = 0;
    constexpr int study_count = 2000;
    for (int study = 0; study < study_count; ++study) {
        Random random(Seed{1}, study);
        Matrix<double> data(12, 10);
        for (Index i = 0; i < data.size(); ++i) data.data()[i] = random.normal() * (i % 5 == 0 ? 5 : 1);
        const stats::Anova table = stats::anova(data, design);
        for (const stats::Effect& effect : table.effects)
            corrected_rejections[effect.name] += effect.corrected.p <= 0.05 ? 1 : 0;
        const stats::FTest& test = table["display x design x region"].multivariate;
        multivariate_rejections += test.p <= 0.05 ? 1 : 0;
        if (study == 0) {
            CHECK(test.df1 == 4);
            CHECK(test.df2 == 7);
            CHECK(table["region"].uncorrected.df2 == 40);
        }
    }
    CHECK(corrected_rejections.size() == 7);
    for (const auto& [name, count] : corrected_rejections)
        CHECK(count == within_abs(0.05 * study_count, 0.015 * study_count));
    CHECK(multivariate_rejections == within_abs(0.05 * study_count, 0.015 * study_count));
}

TEST_CASE("Invalid designs throw, and undefined F-tests are NaN") {
    const std::vector<double> scores = make_test_values(1, 8);
    const stats::BetweenFactor g{"g", make_repeating_labels("ab", 8)};
    // Confounded factors: rank 2 with 4 columns. A constant covariate: rank 2 with 3 columns.
    CHECK_ERROR(InputError, stats::anova(scores, {.between = {g, {"h", make_repeating_labels("xy", 8)}}}), "2", "4");
    CHECK_ERROR(InputError, stats::anova(scores, {.between = {g}, .covariates = {{"c", std::vector(8, 0.1)}}}), "2",
                "3");
    CHECK_ERROR(InputError, stats::anova(scores, {.between = {{"g", make_repeating_labels("a", 8)}}}), "\"g\"", "2",
                "1");
    CHECK_ERROR(InputError, stats::anova(make_test_values(1, 8, 5), {.within = {{"a", 2}, {"b", 3}}}), "6", "5");
    CHECK(std::isnan(stats::anova(make_test_values(1, 3, 5), {.within = {{"a", 5}}})["a"].multivariate.p));
    CHECK(std::isnan(stats::anova(std::vector(8, 0.1), {.between = {g}})["g"].corrected.p));
}

TEST_CASE("Over five folds, the corrected resampled t is two thirds of the uncorrected t") {
    const std::vector<double> folds{0.1, 0.3, 0.2, -0.05, 0.15};
    CHECK(stats::corrected_resampled_t(folds).t == within_abs(stats::one_sample_t(folds).t * 2 / 3));
}

}  // namespace
}  // namespace dorsal::test
