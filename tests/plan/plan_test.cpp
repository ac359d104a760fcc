#include "dorsal/core/random.hpp"
#include "dorsal/layers/gabor_bank.hpp"
#include "dorsal/plan/algorithm.hpp"
#include "dorsal/plan/parity_parts.hpp"
#include "support/catch.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Each position of each window belongs to exactly one tile") {
    for (Index round = 0; round < 300; ++round) {
        Random random(Seed{1}, round);
        const std::vector<Index> windows{1 + random.generate_index(4), 1 + random.generate_index(9)};
        const Index max_window = std::max(windows[0], windows[1]);
        std::vector<Index> starts{0};
        for (Index segment = 0; segment <= random.generate_index(4); ++segment)
            starts.push_back(starts.back() + max_window + random.generate_index(30));
        const plan::AxisTiles tiles = plan::make_axis_tiles(starts, windows, max_window + random.generate_index(20));
        for (const Index window : windows) {
            std::vector<int> owner_counts(starts.back());
            for (Index tile = 0; tile < tiles.get_tile_count(); ++tile) {
                const Range owned = tiles.get_output_range(tile, window, starts.back());
                for (Index index = owned.begin; index < owned.end; ++index) ++owner_counts[index];
            }
            for (std::size_t segment = 1; segment < starts.size(); ++segment) {
                REQUIRE(std::all_of(owner_counts.begin() + starts[segment - 1],
                                    owner_counts.begin() + starts[segment] - window + 1,
                                    [](int count) { return count == 1; }));
            }
        }
    }
}

TEST_CASE("The cost model selects folded for Conv1, spectral for Conv2, and direct for small or strided filters") {
    const auto select_algorithm = [](const Shape& input, const FilterDescriptor& bank) {
        return plan::choose_algorithm(Algorithm::automatic, BatchLayout::from_clip_shape(input), bank,
                                      {Index{1} << 29, 2});
    };
    CHECK(select_algorithm({1, 64, 138, 86}, {24, {11, 5}}) == Algorithm::folded);
    CHECK(select_algorithm({72, 60, 63, 37}, {171, {17, 7}}) == Algorithm::spectral);
    CHECK(select_algorithm({64, 8, 30, 30}, {64, {1, 1}}) == Algorithm::direct);
    CHECK(select_algorithm({72, 60, 63, 37}, {171, {17, 7}, {2, 1}}) == Algorithm::direct);
}

TEST_CASE("A lower memory limit gives more passes or smaller tiles") {
    const BatchLayout input = BatchLayout::from_clip_shape({72, 1000, 63, 37});
    const FilterDescriptor bank{171, {17, 7}};
    constexpr Index max_scratch_size = 60'000'000;
    const plan::Tiling limited_tiling = plan::choose_tiling(input, {&bank, 1}, {max_scratch_size, 2});
    const plan::TileCost cost =
        plan::estimate_tile_cost(limited_tiling.get_tile_shape(72), {&bank, 1}, {max_scratch_size, 2});
    CHECK(cost.scratch_per_pass + limited_tiling.get_tiles_per_pass() * cost.scratch_per_tile <= max_scratch_size);
    CHECK(limited_tiling.pass_count > plan::choose_tiling(input, {&bank, 1}, {100 * max_scratch_size, 2}).pass_count);
}

TEST_CASE("24 moving Gabors share 24 parity parts") {
    for (const Window window : {Window{7, 3}, Window{9, 4}, Window{11, 5}}) {
        std::vector<double> weights(24 * window.count_cells());
        Random unused_random(Seed{});
        make_gabor_initialiser(window, {})(weights, unused_random);
        const auto parts =
            plan::split_by_parity(std::vector<float>(weights.begin(), weights.end()).data(), 24, window).parts;
        CHECK(std::array{parts[0].size(), parts[1].size(), parts[2].size(), parts[3].size()} ==
              std::array<std::size_t, 4>{9, 6, 6, 3});
    }
}

TEST_CASE("PoolAxis maps an output to the cells of its window, at the finest and at coarser scales") {
    CHECK(PoolAxis{4, 2, 0}.get_input_range(5, 128) == Range{10, 14});
    CHECK(PoolAxis{4, 2, 1}.get_input_range(5, 64) == Range{5, 7});
    CHECK(PoolAxis{3, 1, 1}.get_input_range(4, 3) == Range{2, 3});
    CHECK(PoolAxis{4, 2, 0}.get_output_range({16, 32}, 128, 63) == Range{7, 16});
}

}  // namespace
}  // namespace dorsal::test
