#include "dorsal/brain.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("TFCE has its reference value, is signed, and equals a Riemann sum over thresholds") {
    CHECK(tfce(std::vector{0.0, 2.5, 2.5, 2.5, 0.0}, make_sample_adjacency(5))[2] == within_abs(9.021, 1e-3));
    const Neighbourhoods adjacency = make_voxel_adjacency(Mask::whole(Geometry::make_regular({5, 4, 3})));
    std::vector<double> map = make_test_values(1, 60);
    for (double& value : map) value = std::round(20 * value) / 4 - 2;
    std::vector<double> negated_map = map;
    for (double& value : negated_map) value = -value;
    std::vector<double> expected_integrals(60);
    ClusterFinder finder(adjacency);
    for (int step = 0; step < 3000; ++step) {
        const double height = (step + 0.5) / 1000;
        for (const std::vector<Index>& cluster : finder.find_clusters(map, height)) {
            for (const Index point : cluster)
                expected_integrals[point] += std::sqrt(cluster.size()) * height * height / 1000;
        }
    }
    for (std::size_t point = 0; point < 60; ++point) {
        CHECK(std::max(tfce(map, adjacency)[point], 0.0) == within_abs(expected_integrals[point], 1e-5));
        CHECK(tfce(negated_map, adjacency)[point] == within_abs(-tfce(map, adjacency)[point]));
    }
}

TEST_CASE("Corrected maps equal SciPy's over all sign flips, at any chance level") {
    const nlohmann::json expected = read_reference_values()["group"];
    const double chance = GENERATE(0.0, 0.5);
    Matrix<double> maps = make_test_values(74, 7, 30).array() - 0.5 + chance;
    maps.middleCols(9, 7).array() += 0.5;
    for (const std::string name : {"fdr", "max", "cluster"}) {
        const GroupMaps result = group_test(
            maps, make_sample_adjacency(6, 5),
            {parse_map_correction(name), chance, name == "max" ? stats::Tail::two_sided : stats::Tail::greater});
        for (std::size_t point = 0; point < 30; ++point) {
            CHECK(result.t[point] == within_abs(expected["t"][point]));
            CHECK(result.corrected_p[point] == within_abs(expected[name][point]));
        }
    }
    CHECK_ERROR(InputError, group_test(maps.topRows(1), make_sample_adjacency(30)), "2 subjects", "1");
}

TEST_CASE("Accuracies that equal chance up to float32 rounding are not above it") {
    const auto [stored_accuracy, chance] = GENERATE(table<float, double>({{0.2F, 0.2}, {1.0F / 3, 0.333}}));
    Matrix<double> maps = Matrix<double>::Constant(8, 10, stored_accuracy);
    maps.col(0) += 0.1 * make_test_values(1, 8, 1);
    const GroupMaps result = group_test(maps, make_sample_adjacency(10), {.chance = chance});
    CHECK(result.screening.constant_count == 9);
    CHECK(result.corrected_p[0] < 0.05);
}

TEST_CASE("Each correction localises simulated effects of both signs, despite NaN and constant voxels") {
    const Mask cube = Mask::whole(Geometry::make_regular({12, 12, 12}));
    const Neighbourhoods effect_spheres = spheres(cube, {2});
    const Index positive_centre = cube.get_geometry().get_voxel_index({3, 3, 3});
    const Index negative_centre = cube.get_geometry().get_voxel_index({8, 8, 7});
    Random random(Seed{1});
    Matrix<double> maps = draw_smooth_noise(16, make_voxel_adjacency(cube), random);
    for (const Index voxel : effect_spheres[positive_centre]) maps.col(voxel).array() += 3;
    for (const Index voxel : effect_spheres[negative_centre]) maps.col(voxel).array() -= 3;
    maps(4, 11) = not_a_number;
    maps.col(1700).setZero();
    maps.col(positive_centre).setConstant(3);  // As when every subject is at the ceiling.
    GroupOptions options{parse_map_correction(GENERATE("fdr", "max", "cluster", "tfce")),
                         0,
                         stats::Tail::two_sided,
                         0.001,
                         0.01,
                         {.rounds = 499, .threads = 1}};
    const GroupMaps result = group_test(maps, make_voxel_adjacency(cube), options);
    CHECK(result.screening.non_finite_count == 1);
    CHECK(result.screening.constant_count == 1);
    CHECK(std::isnan(result.corrected_p[1700]));
    REQUIRE(result.clusters.size() >= 2);
    for (const Cluster& cluster : std::span(result.clusters).first(2)) {
        const std::vector<Index> effect_voxels =
            effect_spheres[result.t[cluster.peak] > 0 ? positive_centre : negative_centre];
        CHECK(std::ranges::includes(cluster.points, effect_voxels));
        CHECK(cluster.points.size() <= effect_voxels.size() + 4);
    }
    options.rounds.threads = 3;
    CHECK(join(group_test(maps, make_voxel_adjacency(cube), options).corrected_p) == join(result.corrected_p));
}

TEST_CASE("Over 1,000 null simulations, each correction controls the family-wise error rate") {
    for (const stats::ErrorRates& rates : calibrate_maps({.rounds = 39})) {
        INFO(rates.test);
        CHECK(rates.false_positive_rate <= 0.065);
        CHECK(rates.power > 0.2);
    }
}

}  // namespace
}  // namespace dorsal::test
