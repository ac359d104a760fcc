#include <set>

#include "dorsal/stats.hpp"
#include "dorsal/stats/least_squares.hpp"
#include "dorsal/stats/ranks.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Ranks with multiplicities match a brute-force count, ties included") {
    for (Index round = 0; round < 50; ++round) {
        Random random(Seed{1}, round);
        std::vector<double> values(20);
        std::vector<double> counts(20);
        for (double& value : values) value = static_cast<double>(random.generate_index(2 + round));
        for (double& count : counts) count = static_cast<double>(random.generate_index(4));
        std::vector<double> ranks(20);
        Ranking{values}(counts, ranks);
        for (std::size_t i = 0; i < 20; ++i) {
            double expected = 0.5;
            for (std::size_t j = 0; j < 20; ++j)
                expected += counts[j] * (values[j] < values[i] ? 1 : values[j] == values[i] ? 0.5 : 0);
            REQUIRE(ranks[i] == expected);
        }
    }
}

TEST_CASE("Ranks are correct for outliers, near ties and extreme scales") {
    for (const double scale : {1.0, 1e-310, 1e300}) {
        for (const double outlier : {0.5, 1e7, HUGE_VAL}) {
            std::vector<double> values = make_test_values(1, 3000);
            for (std::size_t i = 0; i < values.size(); ++i)
                values[i] = scale * (i == 7 ? -outlier : values[i] + 1e-15 * static_cast<double>(i % 3));
            std::vector<double> sorted = values;
            std::ranges::sort(sorted);
            std::vector<double> expected;
            for (const double value : values) {
                const auto [first, last] = std::ranges::equal_range(sorted, value);
                expected.push_back(static_cast<double>(first - sorted.begin() + (last - sorted.begin()) + 1) / 2);
            }
            CHECK((compute_ranks(values) == expected));
        }
    }
    CHECK(std::isnan(compute_ranks(std::vector{1.0, not_a_number, 3.0})[0]));
}

TEST_CASE("A shuffle's enumerated permutations are distinct, and respect its blocks") {
    const Labels blocks{"a", "b", "c", "a", "b", "c"};
    const auto enumerate_permutations = [](const stats::Shuffle& shuffle) {
        std::set<std::vector<Index>> permutations;
        for (Index index = 0; index < shuffle.count_permutations(1000); ++index)
            permutations.insert(shuffle.get_permutation(index));
        return permutations;
    };
    CHECK(enumerate_permutations(stats::Shuffle::make_unrestricted(6)).size() == 720);
    CHECK(stats::Shuffle::make_unrestricted(40).count_permutations(1000) == 0);
    REQUIRE(enumerate_permutations(stats::Shuffle::within(blocks)).size() == 8);
    REQUIRE(enumerate_permutations(stats::Shuffle::whole(blocks)).size() == 6);
    for (const auto& order : enumerate_permutations(stats::Shuffle::within(blocks)))
        CHECK(blocks[order[4]] == blocks[4]);
    for (const auto& order : enumerate_permutations(stats::Shuffle::whole(blocks))) CHECK(order[4] == order[1] + 3);
    CHECK_ERROR(InputError, stats::Shuffle::whole({"a", "a", "b"}), "2", "1");
}

TEST_CASE("The maximum statistic does not penalise duplicate scores, and does not depend on a score's scale") {
    const auto compute_scores = [](const std::vector<Index>& order) {
        const double indicator = order[0] == 0 ? 1 : 0;
        return std::vector{indicator, 1000 * indicator + 5, 0.3, not_a_number, order[1] == 1 ? 1e-3 : 0};
    };
    const auto tests = stats::permutation_test(stats::Shuffle::make_unrestricted(5), compute_scores);
    CHECK(tests[0].p == within_abs(0.2));
    for (const Index index : {0, 1, 4}) CHECK(tests[index].corrected_p == within_abs(0.2 + 0.2 - 0.05));
    CHECK(tests[2].corrected_p == 1);
    CHECK(std::isnan(tests[3].corrected_p));
}

TEST_CASE("The bootstrap of a mean has its known variance") {
    const std::vector<double> values = make_test_values(2, 12);
    const auto compute_mean = [&](stats::Counts counts) {
        return std::vector{stats::compute_weighted_mean(values, counts)};
    };
    const stats::TTest classical = stats::one_sample_t(values);
    CHECK(std::sqrt(stats::bootstrap(12, compute_mean)[0].compute_variance() * 12 / 11) ==
          within_abs(classical.standard_error, 0.002));
    const stats::TwoFactorBootstrap bootstrap(
        12, 30, [&](stats::Counts) { return compute_mean; }, {}, stats::Resample::subjects);
    CHECK(bootstrap.test(0).interval.low == within_abs(classical.interval.low, 0.005));
    CHECK(bootstrap.test(0).df == 11);
}

TEST_CASE("The two-factor variance matches rsatoolbox, and is unbiased for a crossed design") {
    const nlohmann::json expected = read_reference_values()["fitted"]["variances"];
    for (const auto& row : expected)
        CHECK(stats::compute_corrected_variance({row[1], row[2], row[0]}, 5, 20) == within_abs(row[3]));

    ResamplingDistribution variances;
    for (Index study = 0; study < 150; ++study) {
        Random random(Seed{1}, study);
        Matrix<double> table = Matrix<double>::NullaryExpr(20, 30, [&] { return 4 * random.normal(); });
        for (auto row : table.rowwise()) row.array() += random.normal();
        for (auto column : table.colwise()) column.array() += random.normal();
        const auto make_statistic = [&](stats::Counts stimulus_weights) -> stats::WeightedStatistic {
            std::vector<double> means(20);
            for (Index row = 0; row < 20; ++row)
                means[row] = stats::compute_weighted_mean(get_row_span(table, row), stimulus_weights);
            return [means](stats::Counts subject_weights) {
                return std::vector{stats::compute_weighted_mean(means, subject_weights)};
            };
        };
        const stats::TwoFactorBootstrap bootstrap(20, 30, make_statistic,
                                                  {.rounds = 1000, .seed = Seed{random.generate_bits()}});
        variances.values.push_back(std::pow(bootstrap.test(0).standard_error, 2));
    }
    CHECK(variances.mean() == within_abs(1.0 / 20 + 1.0 / 30 + 16.0 / 600, 0.01));
}

TEST_CASE("Non-negative least squares satisfies the KKT conditions, collinear predictors included") {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        Matrix<double> x = make_test_values(seed, 7, 4 + static_cast<Index>(seed % 9)).array() - 0.4;
        x.row(6) = x.row(0) + x.row(1);
        const Matrix<double> gram = x.lazyProduct(x.transpose());
        const Matrix<double> products =
            x.lazyProduct((make_test_values(seed + 500, x.cols(), 1).array() - 0.5).matrix());
        const std::vector<double> weights = stats::solve_non_negative_least_squares(gram, {products.data(), 7});
        const Matrix<double> gradients = products - gram.lazyProduct(matrix_view(weights.data(), 7, 1));
        for (Index i = 0; i < 7; ++i) {
            REQUIRE(weights[i] >= 0);
            REQUIRE((weights[i] > 0 ? std::abs(gradients(i, 0)) : gradients(i, 0)) < 1e-8);
        }
    }
}

TEST_CASE("Percentile intervals interpolate, and exclude degenerate rounds") {
    const ResamplingDistribution distribution{{4, not_a_number, 0, 10, 2, 3}};
    CHECK(distribution.count_degenerate_rounds() == 1);
    CHECK(distribution.percentile_interval(0.75).low == within_abs(1));
    CHECK(distribution.percentile_interval(0.75).high == within_abs(7));
    CHECK(std::isnan(ResamplingDistribution{{not_a_number}}.percentile_interval().low));
    CHECK_ERROR(InputError, distribution.percentile_interval(95), "95");
}

}  // namespace
}  // namespace dorsal::test
