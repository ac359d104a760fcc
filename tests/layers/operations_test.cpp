// Every backend's operations against the float64 reference. dorsal_cuda_tests runs this file on a GPU.

#include "support/networks.hpp"
#include "support/user_operation.hpp"

namespace dorsal::test {
namespace {

constexpr Window dynamic_window{dynamic, dynamic};
constexpr Stride dynamic_stride{dynamic, dynamic};
using DynamicTemplateMatch = TemplateMatch<dynamic, dynamic_window>;
using DynamicMaxPool = MaxPool<Region{dynamic, dynamic, dynamic, dynamic}, dynamic_stride>;

/// Returns 1 to 3 clips of random lengths, each at least as large as `window`.
std::vector<Clip> make_random_clips(Window window, Index channel_count, Random& random) {
    Shape shape{channel_count, 0, window.space + sample_integer(random, 0, 20),
                window.space + sample_integer(random, 0, 30)};
    std::vector<Clip> clips;
    for (Index count = sample_integer(random, 1, 3); count > 0; --count) {
        shape.time = window.time + sample_integer(random, 0, 12);
        clips.push_back(make_random_clip(shape, random));
    }
    return clips;
}

Index sample_channel_count(Random& random) {
    return random.generate_index(2) == 0 ? 1 : sample_integer(random, 2, 19);
}

TEST_CASE("Plain filters match the reference on random shapes, strides and paddings") {
    for (Index iteration = 0; iteration < 12; ++iteration) {
        Random random(Seed{1}, iteration);
        const Window window{sample_integer(random, 1, 6), sample_integer(random, 1, 4)};
        const Stride stride =
            iteration % 4 == 0 ? Stride{sample_integer(random, 1, 3), sample_integer(random, 1, 3)} : Stride{};
        const Index filter_count = sample_integer(random, 1, 70);
        const auto clips = make_random_clips(window, sample_channel_count(random), random);
        if (iteration % 3 == 0)
            check_backends(AffineFilters<dynamic, dynamic_window, dynamic_stride>{filter_count, window, stride}, clips);
        if (iteration % 3 == 1)
            check_backends(
                AffineFilters<dynamic, dynamic_window, dynamic_stride, Pad::same>{filter_count, window, stride}, clips);
        if (iteration % 3 == 2)
            check_backends(
                AffineFilters<dynamic, dynamic_window, dynamic_stride, Pad::replicate>{filter_count, window, stride},
                clips);
    }
}

TEST_CASE("Strided filters match the reference with each padding") {
    Random random(Seed{2});
    const std::vector clips{make_random_clip({3, 9, 14, 11}, random), make_random_clip({3, 6, 14, 11}, random)};
    check_backends(AffineFilters<5, Window{4, 3}, Stride{2, 2}>{}, clips);
    check_backends(AffineFilters<5, Window{4, 3}, Stride{3, 2}, Pad::same>{}, clips);
    check_backends(AffineFilters<5, Window{3, 4}, Stride{2, 3}, Pad::replicate>{}, clips);
}

TEST_CASE("Templates of several sizes, fused with pooling, match the reference on random shapes") {
    for (Index iteration = 0; iteration < 10; ++iteration) {
        Random random(Seed{3}, iteration);
        const Window small_window{sample_integer(random, 1, 4), sample_integer(random, 1, 3)};
        const Window large_window{sample_integer(random, 4, 7), sample_integer(random, 2, 6)};
        const Match match = iteration % 3 == 0 ? Match::plain : Match::normalised;
        const DynamicMaxPool pool{{.space = iteration % 2 == 0 ? whole : sample_integer(random, 1, 3)},
                                  {.space = sample_integer(random, 1, 4)}};
        const Sequential model{Parallel{DynamicTemplateMatch{sample_integer(random, 1, 40), small_window, match},
                                        DynamicTemplateMatch{sample_integer(random, 1, 9), large_window, match}},
                               pool};
        check_backends(model,
                       make_random_clips({large_window.space + 2, std::max(small_window.time, large_window.time)},
                                         sample_channel_count(random), random));
    }
}

TEST_CASE("Conv1 and Pool1 match the reference on noise, blank and constant frames") {
    Random random(Seed{4});
    const Shape shape{1, 4, 37, 27};
    std::vector<float> partly_blank = make_random_values(shape.size(), random);
    std::fill_n(partly_blank.begin(), 2 * shape.get_frame_size() + 400, 0.0F);
    const std::vector clips{make_random_clip({1, 11, 37, 27}, random), make_constant_clip({1, 1, 37, 27}, 0),
                            make_constant_clip(shape, 0.7F), make_clip("partly blank", shape, partly_blank)};
    check_backends(tacchetti::FirstStage{}, clips,
                   2e-4);  // The FFT rounding error, divided by the norm of a blank patch.

    const auto expected =
        compute_outputs(make_random_network<double>(ReferenceBackend{}, tacchetti::FirstStage{}), clips);
    for_each_backend({}, [&](const auto& backend) {
        CHECK(compute_max_relative_error(compute_outputs(make_random_network(backend, tacchetti::FirstStage{}), clips),
                                         expected) < 1e-6);
    });
}

TEST_CASE("Gabor banks with more filters or frames than the paper's match the reference") {
    Random random(Seed{12});
    const GaborBank<dynamic_window> bank{.window = {6, GENERATE(2, 9)}, .tuning = {.direction_count = 12}};
    check_backends(Sequential{bank, MaxPool<Region{.space = 5}, Stride{.space = 3}>{}},
                   {make_random_clip({1, 7, 19, 21}, random)});
}

TEST_CASE("Blank and constant clips match no template, even in a batch with a noise clip") {
    Random random(Seed{5});
    const Shape shape{1, 5, 40, 36};
    const std::vector clips{make_random_clip(shape, random), make_constant_clip(shape, 0),
                            make_constant_clip(shape, 0.37F), make_constant_clip(shape, 1)};
    using Model = Sequential<tacchetti::FirstStage, TemplateMatch<40, Window{9, 3}>, tacchetti::Pool2>;
    for_each_backend({}, [&](const auto& backend) {
        const Matrix<float> features = extract(make_random_network(backend, Model{}), clips);
        CHECK(features.row(0).minCoeff() > 0.5);
        CHECK(features.bottomRows(3).cwiseAbs().maxCoeff() == 0);
    });
}

TEST_CASE("FFT rounding error from a high-amplitude region does not determine the maximum in a low-amplitude one") {
    Random random(Seed{6});
    const Shape shape{4, 8, 16, 16};
    std::vector<float> values = make_random_values(shape.size(), random);
    for (Index index = 0; index < shape.size(); ++index) values[index] *= index < shape.size() / 2 ? 1e6F : 1e-7F;
    const Sequential<TemplateMatch<8, Window{5, 2}>, MaxPool<Region{.space = whole}>> model;
    for_each_backend({Algorithm::spectral}, [&](const auto& backend) {
        const Tensor<float> max_responses =
            activations(make_random_network(backend, model, 4), make_clip("", shape, values))[0];
        for (int channel = 0; channel < 8; ++channel) {
            CHECK(max_responses(0, 0, 0, channel) > 0.5);
            CHECK(max_responses(6, 0, 0, channel) < 1e-4);
        }
    });
}

TEST_CASE("Frames and clips larger than a tile match the reference at tile boundaries, in one pass or several") {
    Random random(Seed{7});
    const Sequential model{Parallel{DynamicTemplateMatch{3, {3, 2}}, DynamicTemplateMatch{2, {6, 3}}},
                           DynamicMaxPool{{.space = 3}, {.space = 2}}};
    check_backends(model, {make_random_clip({2, 4, 141, 150}, random)});
    check_backends(model, {make_random_clip({2, 300, 9, 8}, random), make_random_clip({2, 3, 9, 8}, random)});

    const std::vector clips{make_random_clip({2, 40, 50, 45}, random)};
    const auto expected = compute_outputs(make_random_network<double>(ReferenceBackend{}, model, 2), clips);
    for_each_backend({Algorithm::spectral, 3 << 20}, [&](const auto& low_memory_backend) {
        CHECK(compute_max_relative_error(compute_outputs(make_random_network(low_memory_backend, model, 2), clips),
                                         expected) < 1e-5);
    });
}

TEST_CASE("MaxPool matches the reference exactly over random regions") {
    for (Index iteration = 0; iteration < 30; ++iteration) {
        Random random(Seed{9}, iteration);
        const auto sample_extent = [&](Index max_extent) {
            return random.generate_index(5) == 0 ? whole : sample_integer(random, 1, max_extent);
        };
        const Index channel_window = sample_integer(random, 1, 3);
        const DynamicMaxPool pool{{sample_extent(4), sample_extent(3), sample_extent(3),
                                   random.generate_index(5) == 0 ? whole : channel_window},
                                  {sample_integer(random, 1, 3), sample_integer(random, 1, 3)}};
        const auto clips =
            make_random_clips({16, 3}, channel_window * sample_integer(random, 1, iteration % 2 == 0 ? 3 : 30), random);
        check_backends(Sequential{Pyramid<3>{}, pool}, clips, 1e-6);
        if (pool.region.scales == 1) check_backends(pool, clips, 0);
    }
}

TEST_CASE("A user-defined operation pools over space, time and channels") {
    Random random(Seed{11});
    const Index side = GENERATE(3, 6);
    const Shape shape{GENERATE(6, 8), 5, 9, 8};
    const std::vector<float> values = make_random_values(shape.size(), random);
    const SumPool sum_pool{{.space = side, .time = 2, .channels = 2}};
    for_each_backend({}, [&](const auto& backend) {
        const Tensor<float> pooled =
            activations(make_sum_network(backend, sum_pool, shape), make_clip("", shape, values))[0];
        REQUIRE(shape_of(pooled) == Shape{shape.channels / 2, 2, (9 - side) / 2 + 1, (8 - side) / 2 + 1});
        double expected = 0;
        for (Index index = 0; index < 4 * side * side; ++index) {
            const Index cell = index / 4;
            expected += values[(((3 + index % 2) * 9 + 2 + cell / side) * 8 + 2 + cell % side) * shape.channels + 4 +
                               index / 2 % 2];
        }
        CHECK(pooled(1, 1, 1, 2) == within_abs(expected, 1e-4));
    });
}

TEST_CASE("ChannelPool and ConcatChannels match the reference exactly") {
    Random random(Seed{10});
    const ChannelGroups groups({{0, 8, 3}, {13}, {1, 2, 4, 5, 6, 7, 9, 10, 11}, {3, 12}});
    const Sequential model{Parallel<MaxPool<Region{}>, MaxPool<Region{}>>{}, ConcatChannels{}, ChannelPool<4>{groups}};
    check_backends(model, make_random_clips({3, 2}, 7, random), 0);
}

TEST_CASE("A NaN of either sign propagates to the maximum from any position in its window") {
    const float nan = GENERATE(NAN, -NAN);
    const Index nan_step = GENERATE(0, 1, 2);
    for_each_backend({}, [&]<class B>(const B& backend) {
        const Shape shape{.channels = 3, .time = 3, .height = 6, .width = 6};
        // The NaN is `nan_step` steps from the first value, where a step is `stride` values.
        const auto get_first_output = [&](const auto& model, Index stride) {
            std::vector<float> values(shape.size(), -1);
            values[nan_step * stride] = nan;
            const Maps<B, float> input{{BatchLayout::from_clip_shape(shape), plan::copy_to_device(backend, values)}};
            return download(backend, make_random_network(backend, model, 3).run(input).output[0], 0).data()[0];
        };
        using FramePool = MaxPool<Region{.space = whole}>;
        const Index diagonal = shape.channels * (shape.width + 1);
        CHECK(std::isnan(get_first_output(MaxPool<Region{.space = 3}>{}, diagonal)));
        CHECK(std::isnan(get_first_output(FramePool{}, diagonal)));
        CHECK(std::isnan(get_first_output(MaxPool<Region{.time = 3}>{}, shape.size() / shape.time)));
        CHECK(std::isnan(get_first_output(MaxPool<Region{.channels = 3}>{}, 1)));
        CHECK(std::isnan(get_first_output(Sequential<AffineFilters<1, Window{1, 1}>, FramePool>{}, diagonal)));
    });
}

}  // namespace
}  // namespace dorsal::test
