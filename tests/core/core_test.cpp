#include <set>

#include "dorsal/core/clip.hpp"
#include "dorsal/core/labels.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/core/random.hpp"
#include "dorsal/core/tensor.hpp"
#include "support/catch.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("parallel_for visits each index once, and rethrows the exception of the lowest index") {
    std::vector<int> visit_counts(1000);
    parallel_for(3, 1000, [&](Index index, Index) { ++visit_counts[index]; });
    CHECK(visit_counts == std::vector<int>(1000, 1));
    const auto fail_from_index_40 = [](Index index, Index) {
        if (index >= 40) fail("[{}]", index);
    };
    CHECK_ERROR(InputError, parallel_for(4, 1000, fail_from_index_40), "[40]");
}

TEST_CASE("Random streams are repeatable, distinct and unbiased") {
    CHECK(Random(Seed{1}, 2).generate_bits() == Random(Seed{1}, 2).generate_bits());
    CHECK(std::set{Random(Seed{1}, 2).generate_bits(), Random(Seed{2}, 1).generate_bits(),
                   Random(Seed{1}, 3).generate_bits()}
              .size() == 3);
    std::map<std::vector<Index>, int> permutation_counts;
    for (Index stream = 0; stream < 6000; ++stream) ++permutation_counts[Random(Seed{}, stream).permutation(3)];
    CHECK(permutation_counts.size() == 6);
    for (const auto& [permutation, count] : permutation_counts) CHECK(count == within_abs(1000, 100));
}

TEST_CASE(
    "Labels number categories by first appearance, and crossed categories stay distinct when their names collide") {
    const Labels actions{"walk", "run", "walk"};
    CHECK(actions.names() == std::vector<std::string>{"walk", "run"});
    CHECK(actions.select({1}).categories() == 2);
    CHECK(actions.select({1}).count_present_categories() == 1);
    CHECK(Labels{"a / b", "a"}.crossed_with({"c", "b / c"}).categories() == 2);
    CHECK(join(Labels(std::vector{1000001.0, 1000002.0, 0.1}).names()) == "1000001, 1000002, 0.1");
    CHECK(join(Labels(std::vector{1000001.0F, 1000002.0F, 0.1F}).names()) == "1000001, 1000002, 0.1");
}

TEST_CASE("A clip window overlaps, skips, and repeats the last frame") {
    const Clip clip = make_clip("count", Shape{1, 6, 1, 1}, {0, 1, 2, 3, 4, 5});
    ClipWindow window(clip);
    const auto read_frames = [&](Index begin, Index end) {
        const auto values = window.read({begin, end});
        return std::vector<float>(values.begin(), values.end());
    };
    CHECK(read_frames(0, 2) == std::vector<float>{0, 1});
    CHECK(read_frames(1, 3) == std::vector<float>{1, 2});
    CHECK(read_frames(4, 8) == std::vector<float>{4, 5, 5, 5});
}

TEST_CASE("Clips are constructed from xtensor arrays of any layout") {
    const xt::xtensor<int, 2, xt::layout_type::column_major> image{{1, 2, 3}, {4, 5, 6}};
    const Clip clip = make_clip("image", image);
    CHECK(clip.shape == Shape{1, 1, 2, 3});
    CHECK(ClipWindow(clip).read({0, 1})[1] == 2);
    CHECK_ERROR(InputError, make_clip("short", Shape{1, 2, 2, 2}, {1, 2}), "short: 2", format_shape({1, 2, 2, 2}));
}

}  // namespace
}  // namespace dorsal::test
