// The manual's blocks that run networks. blocks.cmake extracts them. A block's own #include lines do nothing, because
// those headers are all included here first.

#include <iostream>
#include <sstream>

#include "docs/scoped_working_directory.hpp"
#include "dorsal/decode/rls.hpp"
#include "dorsal/models/sampling.hpp"
#include "dorsal/models/stcnn_file.hpp"
#include "dorsal/models/stcnn_network.hpp"
#include "dorsal/rsa.hpp"
#include "dorsal/rsa/designs.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "dorsal/train.hpp"
#include "support/networks.hpp"

namespace dorsal::test::manual {
namespace {

/// Returns side views of five actions, by each of `actor_count` actors.
stimuli::ActionSet make_side_view_set(Index actor_count, const Shape& shape) {
    return stimuli::action_set({.actors = actor_count, .views = {90}, .shape = shape});
}

TEST_CASE("Manual: the README's model discriminates actions") {
    const stimuli::ActionSet action_set = make_side_view_set(3, {1, 20, 48, 32});
    const std::vector<Clip>& clips = action_set.clips;
    const std::vector subjects(2, rsa::design_rdm(action_set.actions));
#include "manual/README_1.inc"
    CHECK(features.rows() == 15);
    CHECK(features.cols() == Index{24} * 3 * 2);
    CHECK(rho > 0.1);
}

namespace first_program {
#include "manual/getting-started_1.inc"
}  // namespace first_program

TEST_CASE("Manual: the first program prints the documented output") {
    std::stringstream captured_output;
    std::streambuf* const original_buffer = std::cout.rdbuf(captured_output.rdbuf());
    const int status = first_program::main();
    std::cout.rdbuf(original_buffer);
    CHECK(status == 0);
    for (const auto& [name, expected] : {std::pair{"action", 0.11}, std::pair{"view", 0.17}}) {
        std::string printed_name;
        double rho = 0;
        captured_output >> printed_name >> rho;
        CHECK(printed_name == name);
        CHECK(rho == within_abs(expected, 0.011));
    }
}

TEST_CASE("Manual: a composed model gives each filter's maximum response") {
    const std::vector clips{make_constant_clip({1, 4, 8, 8}, 0), make_constant_clip({1, 6, 9, 7}, 1)};
#include "manual/layers_1.inc"
    REQUIRE(features.rows() == 2);
    REQUIRE(features.cols() == 16);
    const std::vector<float> weights = network.get_parameter("edges.weight");
    const float bias = network.get_parameter("edges.bias")[0];
    CHECK(features(0, 0) == within_abs(bias, 1e-5));
    CHECK(features(1, 0) == within_abs(bias + matrix_view(weights.data(), 16, 75).row(0).sum(), 1e-5));
}

TEST_CASE("Manual: dynamic counts and extents come from the model's value") {
    const Index n = 4;
    const Index side = 3;
#include "manual/layers_2.inc"
    CHECK(network.parameters()[0]->extents == std::vector<Index>{4, 1, 3, 3, 3});
    CHECK(extract(network, std::vector{make_constant_clip({3, 2, 6, 6}, 1)}).cols() == Index{4} * 2 * 3 * 3);
}

#include "manual/layers_3.inc"

TEST_CASE("Manual: a custom layer keeps every other frame") {
    static_assert(output_shape<EveryOtherFrame, Shape{1, 5, 2, 2}> == Shape{1, 3, 2, 2});
    const std::vector clips{make_clip("ramp", Shape{1, 5, 1, 1}, {1, 2, 3, 4, 5})};
    CHECK(compute_outputs(make_network<EveryOtherFrame>(Cpu{}), clips) == std::vector<double>{1, 3, 5});
}

TEST_CASE("Manual: model 3 is sampled, saved and run") {
    const ScopedWorkingDirectory directory;
    const stimuli::ActionSet action_set = make_side_view_set(1, {1, 11, 52, 52});
    const std::vector<Clip>& clips = action_set.clips;
    const Labels& actors = action_set.actors;
    const Labels& actions = action_set.actions;
    const Labels& views = action_set.views;
    const Preparation preparation{.frame_rate = 30};
    const Index count = 30;
#include "manual/models_2.inc"
    CHECK(load_stcnn(directory / "model.safetensors").preparation == preparation);
    REQUIRE(features.cols() == Index{3} * 5);
    // Each group matches the clip that its templates were sampled from.
    for (Index group = 0; group < features.cols(); ++group) CHECK(features.col(group).maxCoeff() > 0.99);
}

TEST_CASE("Manual: training lowers the loss") {
    const stimuli::ActionSet action_set = make_side_view_set(2, {1, 6, 24, 16});
    const std::vector<Clip>& clips = action_set.clips;
    const Labels& actions = action_set.actions;
#include "manual/training_1.inc"
    REQUIRE(history.epochs.size() == 20);
    CHECK(history.epochs.back().loss < 0.7 * history.epochs[0].loss);
    CHECK(features.rows() == 10);
    CHECK(features.cols() == 8);
}

TEST_CASE("Manual: the GPU backend gives the CPU's features, RDM and search") {
    using Cuda = Gpu;
    const stimuli::ActionSet action_set = make_side_view_set(2, {1, 4, 24, 16});
    const std::vector<Clip>& clips = action_set.clips;
    const Labels& labels = action_set.actions;
    const Sequential<GaborBank<Window{.space = 7, .time = 3}>, MaxPool<Region{.space = whole, .time = whole}>> model;
#include "manual/cuda_1.inc"
    CHECK(features.isApprox(extract(make_network(Cpu{}, model), clips), 1e-4F));
    CHECK(rdm.square().isApprox(rsa::rdm(features).square(), 1e-9));
    CHECK(search.lambdas.isApprox(rls::leave_one_out(features, labels).lambdas, 1e-6));
}

}  // namespace
}  // namespace dorsal::test::manual
