#include "dorsal/rsa/all.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

Rdm make_tied_rdm(std::uint64_t seed) {
    std::vector<double> values = make_test_values(seed, 36);
    for (double& value : values) value = std::floor(9 * value);
    return Rdm(values);
}

TEST_CASE("Each comparator has its reference value") {
    const auto compute_score = [](const auto& comparator) {
        return rsa::compare(Rdm({0, 1, 1, 1, 1, 0}), Rdm({1, 3, 4, 5, 6, 2}), comparator);
    };
    CHECK(compute_score(rsa::RhoA{}) == within_abs(0.685714, 1e-6));
    CHECK(compute_score(rsa::KendallTauA{}) == within_abs(0.533333, 1e-6));
    CHECK(compute_score(rsa::KendallTauB{}) == within_abs(0.730297, 1e-6));
    CHECK(compute_score(rsa::Cosine{}) == within_abs(0.943456, 1e-6));
    CHECK(compute_score(rsa::WhitenedCosine{}) == within_abs(0.921443, 1e-6));
    CHECK(compute_score(rsa::WhitenedCorrelation{}) == within_abs(0.901975, 1e-6));
}

TEST_CASE("Comparators, their ceilings and partial correlations match rsatoolbox and pingouin") {
    const nlohmann::json expected = read_reference_values()["comparators"];
    const std::vector rdms{make_tied_rdm(50), make_tied_rdm(51), make_tied_rdm(52), make_tied_rdm(53)};
    const auto check_comparator = [&](const auto& comparator, const char* name) {
        INFO(name);
        CHECK(rsa::compare(rdms[0], rdms[1], comparator) == within_abs(expected[name]));
    };
    check_comparator(rsa::RhoA{}, "rho-a");
    check_comparator(rsa::KendallTauA{}, "tau-a");
    check_comparator(rsa::KendallTauB{}, "kendall");
    check_comparator(rsa::Cosine{}, "cosine");
    check_comparator(rsa::WhitenedCosine{}, "cosine_cov");
    check_comparator(rsa::WhitenedCorrelation{}, "corr_cov");
    CHECK(rsa::noise_ceiling(rdms, rsa::Cosine{}).lower == within_abs(expected["cosine_ceiling"][0]));
    CHECK(rsa::noise_ceiling(rdms, rsa::Cosine{}).upper == within_abs(expected["cosine_ceiling"][1]));

    const std::vector controls{rdms[2], rdms[3], rdms[2], Rdm(std::vector(36, 1.0))};
    CHECK(rsa::partial_correlations(rdms[0], rdms[1], controls)[0] == within_abs(expected["partial_spearman"]));
    CHECK(rsa::partial_correlations(rdms[0], rdms[1], controls, rsa::Pearson{})[0] ==
          within_abs(expected["partial_pearson"]));
    CHECK(std::isnan(rsa::partial_correlations(rdms[2], rdms[1], controls)[0]));
}

TEST_CASE("Fast concordance matches a brute-force count") {
    for (Index round = 0; round < 60; ++round) {
        Random random(Seed{1}, round);
        std::vector<double> a(2 + 7 * round);
        std::vector<double> b(a.size());
        for (double& value : a) value = static_cast<double>(random.generate_index(1 + round / 3));
        for (double& value : b) value = static_cast<double>(random.generate_index(round % 2 == 0 ? 7 : 1000));
        double expected_net_concordant = 0;
        Rdm::for_each_pair(std::ssize(a), [&](Index, Index i, Index j) {
            expected_net_concordant += std::clamp((a[i] - a[j]) * (b[i] - b[j]), -1.0, 1.0);
        });
        REQUIRE(stats::compute_concordance(a, b).net_concordant_pairs == expected_net_concordant);
    }
}

TEST_CASE("CKA on squared Euclidean RDMs equals its definition on features") {
    Matrix<double> x = make_test_values(1, 9, 4);
    Matrix<double> y = make_test_values(2, 9, 6);
    const Rdm x_rdm = rsa::rdm(x, rsa::SquaredEuclidean{});
    const Rdm y_rdm = rsa::rdm(y, rsa::SquaredEuclidean{});
    x.rowwise() -= x.colwise().mean().eval();
    y.rowwise() -= y.colwise().mean().eval();
    const auto compute_cross_norm = [](const Matrix<double>& a, const Matrix<double>& b) {
        return a.transpose().lazyProduct(b).squaredNorm();
    };
    CHECK(rsa::compare(x_rdm, y_rdm, rsa::Cka{}) ==
          within_abs(compute_cross_norm(x, y) / std::sqrt(compute_cross_norm(x, x) * compute_cross_norm(y, y))));

    const std::vector subjects{x_rdm, y_rdm};
    CHECK(rsa::noise_ceiling(subjects, rsa::Cka{}).upper ==
          within_abs(std::sqrt((1 + rsa::compare(x_rdm, y_rdm, rsa::Cka{})) / 2)));
    CHECK(rsa::bootstrap(x_rdm, subjects, rsa::Cka{}, {.rounds = 50}, rsa::Resample::subjects)
              .percentile_interval()
              .high == within_abs(1));
}

TEST_CASE("Peng's design has 54, 144 and 432 pairs, and boundary effects recover simulated steps") {
    std::vector<Index> actions = make_indices(36);
    std::vector<Index> classes = actions;
    for (Index& action : actions) action /= 4;
    for (Index& group : classes) group /= 12;
    const rsa::Hierarchy hierarchy({Labels(actions), Labels(classes)});
    const Rdm design = rsa::design_rdm(hierarchy);
    const auto count_pairs = [](const Rdm& rdm, double value) {
        return std::count(rdm.values().begin(), rdm.values().end(), value);
    };
    CHECK(std::array{count_pairs(design, 0), count_pairs(design, 0.5), count_pairs(design, 1)} ==
          std::array<Index, 3>{54, 144, 432});
    CHECK(count_pairs(rsa::design_rdm(Labels(actions)), 1) == 576);

    const std::vector<double> effects = rsa::boundary_effects(
        Rdm::from_pairs(36, [&](Index a, Index b) { return 3 + design(a, b) * design(a, b); }), hierarchy);
    CHECK(effects == std::vector{0.25, 0.75});
    CHECK_ERROR(InputError, rsa::Hierarchy({Labels(classes), Labels(actions)}), "level 1", "level 2");
    CHECK_ERROR(InputError, rsa::boundary_effects(design, rsa::Hierarchy({Labels(make_indices(36))})), "level 1",
                "630");
}

}  // namespace
}  // namespace dorsal::test
