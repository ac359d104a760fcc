#include "support/networks.hpp"

namespace dorsal::test {
namespace {

using tacchetti::paper_clip;

static_assert(Backend<Cpu, float>);
static_assert(Backend<Cpu, double>);
static_assert(Backend<ReferenceBackend, float>);
static_assert(!Backend<int>);
static_assert(Layer<Pyramid<3>>);
static_assert(Module<tacchetti::Model1>);
static_assert(!Module<int>);

static_assert(output_shape<tacchetti::Conv1, paper_clip> == Shape{72, 60, 128, 76});
static_assert(output_shape<tacchetti::FirstStage, paper_clip> == Shape{72, 60, 63, 37});
static_assert(infer_output_shapes<tacchetti::FirstStage, paper_clip>()[1].shape == Shape{72, 60, 31, 18});
static_assert(infer_output_shapes<Sequential<tacchetti::FirstStage, tacchetti::Conv2>, paper_clip>().size() == 5);
static_assert(infer_output_shapes<tacchetti::Model1, paper_clip>()[2].shape == Shape{dynamic, 50, 1, 1});
static_assert(output_shape<tacchetti::FirstStage, Shape{.height = tacchetti::least_side}>.height == 25);
static_assert(output_shape<tacchetti::FirstStage, Shape{.height = tacchetti::least_side - 1}>.height == 24);
static_assert(output_shape<tacchetti::FirstStage, Shape{}> == Shape{.channels = 72});

using LearnedStages =
    Sequential<Conv3D<72, Window{9, 9}, Stride{2, 2}, Pad::same>, MaxPool<Region{.space = 4}, Stride{.space = 2}>,
               Conv3D<60, Window{17, 3}, Stride{.time = 2}>, MaxPool<Region{.space = whole, .channels = 5}>>;
static_assert(output_shape<LearnedStages, paper_clip> == Shape{12, 14, 1, 1});

using TwoStreams = Sequential<Streams<Named<"left", Conv3D<4, Window{3, 1}>>, Named<"right", Conv3D<5, Window{3, 1}>>>,
                              ConcatChannels>;
static_assert(output_shape<TwoStreams, Shape{3, 2, 8, 8}, Shape{20, 2, 8, 8}> == Shape{9, 2, 6, 6});

using SmallModel =
    Sequential<Named<"scales", Pyramid<2>>,
               Named<"filters", Parallel<Named<"fine", GaborBank<Window{3, 2}>>, GaborBank<Window{5, 3}>>>,
               ConcatChannels, Named<"pool", MaxPool<Region{.space = 4, .scales = 2}, Stride{.space = 2}>>,
               Named<"match", TemplateMatch<3, Window{2, 3}>>, MaxPool<Region{.space = whole}>>;

/// A user-defined layer: the difference of consecutive frames, times the parameter `gain`.
struct FrameChange {
    static constexpr std::string_view kind = "FrameChange";

    constexpr ShapeResult output(Shapes shapes) const {
        shapes[0].shape.time = placements(shapes[0].shape.time, 2, 1);
        return shapes[0].shape.time == 0 ? ShapeResult(Fault::window_too_long, shapes[0].shape) : shapes;
    }

    constexpr Reach reach() const { return {.after = 1}; }
    std::vector<ParameterSpec> parameters(const Shapes& /*input*/) const { return {{"gain", {1}}}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        T gain = 0;
        context.backend.download(context.parameter(0), 0, std::span(&gain, 1));
        const Index size = input[0].layout.get_frame_size();
        for (Index clip = 0; clip < input[0].layout.clips(); ++clip) {
            const Tensor<T> frames = download<T>(context.backend, input[0], clip);
            std::vector<T> change(frames.size() - size);
            for (Index index = 0; index < std::ssize(change); ++index)
                change[index] = gain * (frames.data()[index + size] - frames.data()[index]);
            context.backend.upload(std::span<const T>(change), result[0].values,
                                   result[0].layout.frame_offsets[clip] * size);
        }
    }
};

Tensor<float> make_random_tensor(const Shape& shape, Random& random) {
    Tensor<float> tensor = make_tensor<float>(shape);
    std::copy_n(make_random_values(shape.size(), random).begin(), shape.size(), tensor.data());
    return tensor;
}

std::string format_fault(Fault fault) {
    return std::string(get_fault_message(fault));
}

TEST_CASE("Models 1 and 3 have the paper's numbers of features and weights") {
    const tacchetti::Model1 model1{{}, tacchetti::Conv2{{171}, {171}, {170}}, {}};
    const auto network = make_network(Cpu{}, model1);
    CHECK(network.infer_output_shapes({paper_clip}).values() == 27'652);
    CHECK(network.parameters().back()->name == "conv2.2.templates");
    CHECK(network.parameters().back()->extents == std::vector<Index>{170, 11, 25, 25, 72});

    std::vector<Index> groups = make_indices(512);
    for (Index& group : groups) group = group / 171 * 20 + group % 171 % 20;
    const tacchetti::Pooled model3{model1, ChannelPool<>{ChannelGroups::by_label(Labels(groups))}};
    CHECK(make_network(Cpu{}, model3).infer_output_shapes({paper_clip}).values() == 3'240);
}

TEST_CASE("Run-time shape errors name the first invalid layer") {
    const Cpu backend;
    CHECK_ERROR(InputError, make_network<LearnedStages>(backend, {1, 60, 128, 40}), "layer 2 (Conv3D)",
                format_fault(Fault::window_too_large), "31 rows x 9 columns");
    CHECK_ERROR(InputError, make_network<SmallModel>(backend, {1, 2, 20, 20}), "(TemplateMatch \"match\")",
                format_fault(Fault::window_too_long));
    CHECK_ERROR(InputError, make_network<SmallModel>(backend, {.channels = 3}), "(GaborBank \"filters.fine\")",
                format_fault(Fault::invalid_channel_count));
    CHECK_ERROR(InputError, make_network<tacchetti::Model1>(backend), "\"conv2.0\"",
                format_fault(Fault::unresolved_dynamic_size));
    CHECK_ERROR(InputError, make_network<MaxPool<Region{.space = dynamic}>>(backend),
                format_fault(Fault::unresolved_dynamic_size));
    CHECK_ERROR(InputError, make_network<Pyramid<dynamic>>(backend), format_fault(Fault::unresolved_dynamic_size));
    CHECK_ERROR(InputError, make_network(backend, Pyramid<2>{3}), format_fault(Fault::static_size_mismatch));
    CHECK_ERROR(InputError, make_network(backend, Pyramid<dynamic>{0}), format_fault(Fault::not_positive));
    CHECK_ERROR(InputError, make_network(backend, MaxPool<Region{.scales = 2}>{}), format_fault(Fault::too_few_scales));
    CHECK_ERROR(InputError, make_network(backend, TwoStreams{}), "layer 0 (Streams)",
                format_fault(Fault::stream_count_mismatch));
    CHECK_ERROR(InputError, make_network(backend, ChannelPool<>{ChannelGroups({{0, 1}})}),
                format_fault(Fault::invalid_channel_count));
    CHECK_ERROR(InputError, make_network(backend, Sequential{Pyramid<2>{}, ChannelPool<>{ChannelGroups({{0, 1}})}}),
                format_fault(Fault::group_spans_maps));
    CHECK_ERROR(InputError, make_network(backend, Sequential<Named<"a", Pyramid<1>>, Named<"a", Pyramid<1>>>{}),
                "\"a\"");
}

TEST_CASE("Parameters have names, and must be set with the declared size") {
    auto network = make_network<SmallModel>(ReferenceBackend{});
    Random random(Seed{1});
    const std::vector clips{make_random_clip({1, 3, 12, 12}, random)};
    CHECK(network.parameters()[0]->name == "filters.fine.weight");
    CHECK(network.parameters()[1]->name == "filters.1.weight");
    CHECK_ERROR(InputError, extract(network, clips), "match.templates");
    CHECK_ERROR(InputError, network.set_parameter("match.templates", std::vector<float>(5)), "3 x 3 x 2 x 2 x 48",
                "1728", "5");
    CHECK_ERROR(InputError, network.get_parameter("match"), "\"match\"", "filters.fine.weight");
    const std::vector<float> templates = make_random_values(1728, random);
    network.set_parameter("match.templates", templates);
    CHECK(network.get_parameter("match.templates") == templates);
}

TEST_CASE("Fusion does not allocate large maps, except in training or when they are requested") {
    Random random(Seed{2});
    const std::vector batch{make_random_tensor({1, 4, 16, 16}, random)};
    constexpr Index branch_map_size = Shape{24, 4, 16, 16}.size();
    const auto run_network = [&](const RunOptions& options) {
        const auto network = make_random_network(ReferenceBackend{}, SmallModel{});
        const auto result = network.run({upload(network.backend(), batch)}, options);
        return std::pair{download(network.backend(), result.output[0], 0), *network.backend().max_buffer_size};
    };
    const auto [fused, fused_size] = run_network({});
    CHECK(fused_size < branch_map_size);
    CHECK(run_network({.keep = {"pool"}}) == std::pair{fused, fused_size});
    CHECK(run_network({.mode = Mode::training}) == std::pair{fused, 2 * branch_map_size});
    CHECK(run_network({.keep = {"filters"}}) == std::pair{fused, 2 * branch_map_size});
    CHECK(run_network({.keep = {"filters.fine"}}) == std::pair{fused, 2 * branch_map_size});
}

TEST_CASE("Any named layer can be read, in one pass or by truncating the network") {
    Random random(Seed{3});
    const Tensor<float> input = make_random_tensor({1, 5, 14, 12}, random);
    const auto network = make_random_network(ReferenceBackend{}, SmallModel{});
    REQUIRE(network.get_layer_names() ==
            std::vector<std::string>{"scales", "filters.fine", "filters", "pool", "match"});
    const auto result =
        network.run({upload(network.backend(), std::vector{input})}, {.keep = network.get_layer_names()});
    for (const std::string& name : network.get_layer_names()) {
        const auto truncated_outputs = activations(network.up_to(name), make_clip("input", input));
        REQUIRE(truncated_outputs.size() == result.kept.at(name).size());
        CHECK(truncated_outputs.back() == download(network.backend(), result.kept.at(name).back(), 0));
    }
    CHECK_ERROR(InputError, network.up_to("pool1"), "\"pool1\"", "scales");
}

TEST_CASE("Streams give each branch its own input") {
    Random random(Seed{4});
    const Cpu cpu;
    const Shape colour{3, 2, 8, 8};
    const Shape flow{20, 2, 8, 8};
    auto network = make_network(cpu, TwoStreams{}, {colour, flow});
    Tensor<float> blank = make_tensor<float>(flow);
    blank.fill(0);
    const auto result =
        network.run({upload(cpu, std::vector{make_random_tensor(colour, random)}), upload(cpu, std::vector{blank})});
    const Tensor<float> concatenated = download(cpu, result.output[0], 0);
    CHECK(shape_of(concatenated) == Shape{9, 2, 6, 6});
    CHECK(concatenated(1, 2, 3, 4) == network.get_parameter("right.bias")[0]);
    CHECK(concatenated(1, 2, 3, 0) != network.get_parameter("left.bias")[0]);
}

TEST_CASE("A user-defined layer runs on both backends and supports streaming") {
    const std::vector clips{make_clip("squares", Shape{1, 7, 1, 1}, {0, 1, 4, 9, 16, 25, 36})};
    const auto check_backend = [&](const auto& backend) {
        auto network = make_network<Named<"change", FrameChange>>(backend);
        network.set_parameter("change.gain", std::vector{2.0F});
        CHECK(compute_outputs(network, clips) == std::vector<double>{2, 6, 10, 14, 18, 22});
    };
    check_backend(Cpu{});
    check_backend(ReferenceBackend{.memory_budget = 80});
}

TEST_CASE("Chunked output equals unchunked output at chunk boundaries") {
    const auto check_model = [](const auto& model) {
        for (Index iteration = 0; iteration < 12; ++iteration) {
            Random random(Seed{5}, iteration);
            const std::vector clips{make_random_clip({1, sample_integer(random, 90, 130), 4, 4}, random),
                                    make_random_clip({1, 9, 4, 4}, random)};
            const ReferenceBackend low_memory_backend{.memory_budget = sample_integer(random, 24'000, 40'000)};
            CHECK(compute_max_relative_error(
                      compute_outputs(make_random_network<double>(low_memory_backend, model), clips),
                      compute_outputs(make_random_network<double>(ReferenceBackend{}, model), clips)) == 0);
            CHECK(*low_memory_backend.max_buffer_size <= clips[0].shape.size());
        }
    };
    using Padded = AffineFilters<1, Window{1, 4}, Stride{}, Pad::replicate>;
    using Strided = AffineFilters<1, Window{1, 3}, Stride{.time = 2}, Pad::same>;
    using UnequalWindows = Parallel<AffineFilters<1, Window{1, 2}>, AffineFilters<1, Window{1, 5}>>;
    check_model(Sequential<Padded, UnequalWindows>{});
    check_model(Sequential<Padded, Strided, Padded, MaxPool<Region{.time = 2}, Stride{.time = 3}>>{});
    check_model(Sequential<Padded, UnequalWindows, MaxPool<Region{.space = 2, .time = whole}>,
                           AffineFilters<2, Window{2, 1}>>{});
    check_model(Sequential<Padded, Parallel<Strided, Padded>>{});
}

TEST_CASE("Memory does not grow with a clip's length or the number of clips") {
    using Model = Sequential<AffineFilters<2, Window{2, 3}>, MaxPool<Region{.time = whole}>>;
    const auto measure_peak_bytes = [](Index frame_count, Index clip_count) {
        const ReferenceBackend backend{.memory_budget = 50'000};
        extract(make_random_network(backend, Model{}),
                std::vector(clip_count, make_constant_clip({1, frame_count, 4, 4}, 1)));
        return *backend.max_buffer_size * Index{sizeof(float)};
    };
    CHECK(measure_peak_bytes(20'000, 1) < 25'000);
    CHECK(measure_peak_bytes(20, 1000) < 25'000);
}

TEST_CASE("Rows keep the clips' order, for any frame sizes and lengths") {
    Random random(Seed{6});
    const std::vector clips{make_random_clip({1, 9, 20, 16}, random), make_random_clip({1, 1, 14, 30}, random),
                            make_random_clip({1, 4, 20, 16}, random)};
    const auto network = make_random_network(Cpu{}, tacchetti::OverTime<SmallModel>{});
    const Matrix<float> batched_features = extract(network, clips);
    for (Index clip = 0; clip < 3; ++clip)
        CHECK(batched_features.row(clip).isApprox(extract(network, {&clips[clip], 1}), 1e-5F));
    CHECK_ERROR(InputError, extract(network.up_to("match"), clips), clips[1].name,
                std::to_string(count_features(network.up_to("match"), {&clips[1], 1})));
}

TEST_CASE("A single image gives the same features as a static clip") {
    Random random(Seed{7});
    const std::vector<float> image = make_random_values(Index{16} * 16, random);
    std::vector<float> frames;
    for (int frame = 0; frame < 7; ++frame) frames.insert(frames.end(), image.begin(), image.end());
    const Matrix<float> features = extract(
        make_random_network(ReferenceBackend{}, tacchetti::OverTime<SmallModel>{}),
        std::vector{make_clip("still", Shape{1, 1, 16, 16}, image), make_clip("static", Shape{1, 7, 16, 16}, frames)});
    CHECK(features.row(0) == features.row(1));
}

TEST_CASE("Invalid clips are reported before extraction, which reports progress and can be cancelled") {
    const auto network = make_random_network(Cpu{}, tacchetti::OverTime<SmallModel>{});
    const Clip valid_clip = make_constant_clip({1, 5, 16, 16}, 1);
    std::vector<Index> reported_counts;
    std::stop_source stop_source;
    const Progress progress{
        [&](std::string_view, Index processed_count, Index) { reported_counts.push_back(processed_count); },
        stop_source.get_token()};
    CHECK_ERROR(InputError,
                extract(network, std::vector{valid_clip, make_clip("tiny", Shape{1, 1, 4, 5}, std::vector<float>(20))},
                        progress),
                "tiny", "5 x 4");
    CHECK_ERROR(InputError, extract(network, std::vector{make_constant_clip({3, 5, 16, 16}, 1)}, progress), "constant",
                "3 channels");
    CHECK(reported_counts.empty());
    extract(network, std::vector{valid_clip, valid_clip}, progress);
    CHECK(reported_counts == std::vector<Index>{0, 2 * valid_clip.shape.size()});
    stop_source.request_stop();
    CHECK_THROWS_AS(extract(network, std::vector{valid_clip}, progress), Cancelled);
    CHECK_ERROR(InputError, extract(network, std::vector{make_constant_clip(valid_clip.shape, NAN)}), "constant",
                "frame 1", "NaN");
    CHECK_ERROR(
        OutOfMemoryError,
        extract(make_random_network(ReferenceBackend{.memory_budget = 100}, SmallModel{}), std::vector{valid_clip}),
        "constant");
}

TEST_CASE("Shuffled groups keep their sizes, their channels and each channel's block") {
    const ChannelGroups structured = ChannelGroups::by_label({"a", "a", "a", "b", "b", "c", "c", "d", "d", "d"});
    const Labels blocks(std::vector{0, 0, 0, 0, 0, 1, 1, 1, 1, 1});
    const ChannelGroups shuffled = structured.shuffled(Seed{3}, blocks);
    CHECK(shuffled.groups() != structured.groups());
    CHECK(shuffled.make_group_indices({0, 5}).starts == std::vector<Index>{0, 3, 5});
    CHECK(shuffled.make_group_indices({5, 10}).starts == std::vector<Index>{0, 2, 5});
    const std::vector<Index> indices = shuffled.make_group_indices({0, 10}).channel_indices;
    CHECK(std::is_permutation(indices.begin(), indices.end(), make_indices(10).begin()));
}

}  // namespace
}  // namespace dorsal::test
