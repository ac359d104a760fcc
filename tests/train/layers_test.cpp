// The learned layers, on every backend.

#include "dorsal/train.hpp"
#include "support/networks.hpp"
#include "support/reference_convolution.hpp"

namespace dorsal::test {
namespace {

template <class T, class B>
Maps<B, T> make_random_batch(const B& backend, const std::vector<Shape>& clips, Seed seed = {}) {
    Random random(seed);
    Maps<B, T> maps(1);
    for (const Shape& clip : clips) maps[0].layout.append(clip);
    std::vector<T> values = make_random_values<T>(maps[0].layout.size(), random);
    for (T& value : values) value -= T(0.5);
    maps[0].values = plan::copy_to_device(backend, values);
    return maps;
}

template <class Model>
void check_all_gradients(const Model& model, const std::vector<Shape>& clips, Mode mode = Mode::training) {
    const auto check_backend = [&](const auto& backend) {
        const auto errors =
            check_gradients(make_network<double>(backend, model, {clips[0]}), make_random_batch<double>(backend, clips),
                            {.sample_count = 40, .mode = mode});
        REQUIRE(!errors.empty());
        for (const auto& [name, error] : errors) {
            INFO(name);
            CHECK(error < 1e-6);
        }
    };
    if constexpr (is_cpu_tested) check_backend(Cpu{});
    check_backend(Gpu{});
}

TEST_CASE("Every layer's gradients equal central differences") {
    const std::vector<Shape> ragged_shapes{{6, 5, 9, 8}, {6, 7, 9, 8}};
    const std::vector<Shape> uniform_shapes(3, {4, 3, 2, 3});
    check_all_gradients(Conv3D<4, Window{4, 2}, Stride{2, 2}, Pad::same, 2>{}, ragged_shapes);
    check_all_gradients(Sequential<Conv3D<5, Window{3, 3}, Stride{}, Margin{2, 1}>, ReLU, Dropout>{}, ragged_shapes);
    check_all_gradients(MaxPool<Region{.space = 3, .time = 3, .channels = 2}, Stride{2, 2}>{}, ragged_shapes);
    check_all_gradients(MaxPool<Region{.space = whole, .time = whole}>{}, ragged_shapes);
    check_all_gradients(ChannelPool<2>{ChannelGroups({{4, 0, 2}, {2, 1}})}, ragged_shapes);
    check_all_gradients(Sequential{LocalResponseNorm{4, 0.7}, LogSoftmax{}}, ragged_shapes);
    check_all_gradients(Sequential<BatchNorm, Linear<5>>{}, uniform_shapes);
    check_all_gradients(BatchNorm{}, uniform_shapes, Mode::inference);
    check_all_gradients(Lstm<3>{}, {{2, 4, 2, 1}, {2, 1, 2, 1}, {2, 6, 2, 1}});
    check_all_gradients(Sequential<Parallel<Conv3D<2, Window{1, 1}>, ReLU>,
                                   Streams<BatchNorm, Conv3D<3, Window{3, 1}, Stride{}, Pad::same>>, ConcatChannels>{},
                        ragged_shapes);
    check_all_gradients(Sequential<Parallel<ReLU, MaxPool<Region{.space = 2}>>, Conv3D<2, Window{2, 1}>>{},
                        ragged_shapes);
}

TEST_CASE("Filters shared by scales, and pooled across them, are trainable after a layer without a backward pass") {
    using Model =
        Sequential<Pyramid<3>, Conv3D<3, Window{3, 1}>, MaxPool<Region{.space = 4, .scales = 2}, Stride{.space = 2}>>;
    const auto network = make_network<Model, double>(Gpu{});
    const auto input = make_random_batch<double>(network.backend(), {{1, 2, 24, 22}});
    for (const GradientError& result : check_gradients(network, input, {.input = false})) CHECK(result.error < 1e-6);
    CHECK_ERROR(InputError, check_gradients(network, input), "layer 0 (Pyramid)", "backward");
}

/// A user-defined layer, which squares its input on the host. With `HasGradientBug`, its gradient lacks the factor 2.
template <bool HasGradientBug>
struct SquareLayer {
    static constexpr std::string_view kind = "Squared";

    constexpr ShapeResult output(const Shapes& input) const { return input; }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        std::vector<T> values = copy_to_host<T>(context.backend, input[0].values);
        for (T& value : values) value *= value;
        result[0].values = plan::copy_to_device(context.backend, values);
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        std::vector<T> values = copy_to_host<T>(context.backend, pass.input[0].values);
        const std::vector<T> gradient = copy_to_host<T>(context.backend, pass.of_output[0].values);
        for (std::size_t index = 0; index < values.size(); ++index)
            values[index] *= (HasGradientBug ? 1 : 2) * gradient[index];
        pass.of_input[0].values = plan::copy_to_device(context.backend, values);
    }
};

TEST_CASE("The gradient checker accepts a user-defined layer, and detects an incorrect gradient") {
    const Gpu backend;
    const auto input = make_random_batch<double>(backend, {{2, 1, 3, 3}});
    CHECK(check_gradients(make_network<SquareLayer<false>, double>(backend, {2}), input)[0].error < 1e-6);
    CHECK(check_gradients(make_network<SquareLayer<true>, double>(backend, {2}), input)[0].error > 0.1);
}

/// A CPU backend that computes convolutions directly from their definition.
struct ReferenceConvolutionBackend : Cpu {};

void run_convolution(const ReferenceConvolutionBackend& backend,
                     const ConvolutionArguments<cpu::Buffer<double>>& arguments) {
    const BatchLayout& input_layout = arguments.input.layout;
    const BatchLayout& output_layout = arguments.output.layout;
    for (Index clip = 0; clip < input_layout.clips(); ++clip) {
        run_reference_convolution<double>(
            {arguments.convolution, arguments.pass, 1, input_layout.shape_of(clip),
             arguments.input.values.get_address() + input_layout.frame_offsets[clip] * input_layout.get_frame_size(),
             arguments.weights.get_address(),
             arguments.output.values.get_address() + output_layout.frame_offsets[clip] * output_layout.get_frame_size(),
             clip > 0});
    }
    if (arguments.bias != nullptr)
        launch_kernel(backend,
                      plan::AddBiasKernel<double>{
                          plan::make_grid(output_layout.size() / output_layout.channels, output_layout.channels),
                          arguments.bias->get_address(), arguments.output.values.get_address()});
}

/// Returns the concatenated output, input gradient and weight gradient.
template <class T, class B>
std::vector<double> compute_convolution_results(const B& backend, const ConvolutionDescriptor& convolution,
                                                const std::vector<Shape>& clips) {
    std::vector<Shape> outputs = clips;
    for (Shape& shape : outputs) shape = convolution.infer_output(shape);
    const auto bias = make_random_batch<T>(backend, {{convolution.filter_count, 1, 1, 1}})[0].values;
    std::vector<double> results;
    for (const ConvolutionPass pass :
         {ConvolutionPass::forward, ConvolutionPass::backward_data, ConvolutionPass::backward_weights}) {
        const Shape filter{clips[0].channels / convolution.group_count, convolution.filter_count,
                           convolution.window.count_cells(), 1};
        const ConvolutionArguments<BufferOf<B, T>> arguments{convolution,
                                                             pass,
                                                             make_random_batch<T>(backend, clips, Seed{1})[0],
                                                             make_random_batch<T>(backend, {filter}, Seed{2})[0].values,
                                                             make_random_batch<T>(backend, outputs, Seed{3})[0],
                                                             pass == ConvolutionPass::forward ? &bias : nullptr};
        run_convolution(backend, arguments);
        const std::vector<T> values =
            copy_to_host<T>(backend, pass == ConvolutionPass::forward         ? arguments.output.values
                                     : pass == ConvolutionPass::backward_data ? arguments.input.values
                                                                              : arguments.weights);
        results.insert(results.end(), values.begin(), values.end());
    }
    return results;
}

TEST_CASE("Each convolution algorithm equals the definition, forward and backward, on random shapes") {
    Index row_algorithm_count = 0;
    for (Index iteration = 0; iteration < 36; ++iteration) {
        Random random(Seed{4}, iteration);
        const Index window_kind = iteration % 3;  // 0: any small window; 1: 3 x 3; 2: large.
        const Window window =
            window_kind == 1 ? Window{3, 1}
                             : Window{window_kind == 0 ? sample_integer(random, 1, 4) : sample_integer(random, 7, 13),
                                      sample_integer(random, 1, 2)};
        const Index groups = window_kind != 1 && iteration % 4 == 0 ? 2 : 1;
        const Index channels = groups * (window_kind == 1 ? sample_integer(random, 16, iteration % 2 == 0 ? 40 : 150)
                                                          : sample_integer(random, 1, 9));
        const Margin before{random.generate_index(3), window_kind == 0 ? random.generate_index(2) : 0};
        const ConvolutionDescriptor convolution{
            groups * sample_integer(random, 16, window_kind == 1 ? 170 : 90 / groups),
            window,
            window_kind == 1 ? Stride{} : Stride{sample_integer(random, 1, 2), sample_integer(random, 1, 2)},
            before,
            {before.space + (window_kind == 0 ? random.generate_index(2) : 0), before.time},
            groups};
        const Shape first_shape{channels, window.time + random.generate_index(3),
                                window.space + sample_integer(random, 0, 14) + (window_kind == 2 ? 12 : 0),
                                window.space + sample_integer(random, 0, 14)};
        const std::vector<Shape> clips{first_shape,
                                       {channels, first_shape.time + 1, first_shape.height, first_shape.width}};
        INFO("iteration " << iteration);
        const std::vector<double> expected =
            compute_convolution_results<double>(ReferenceConvolutionBackend{}, convolution, clips);
        // A small budget splits the GPU's patches and tiles into chunks.
        const Index budget = iteration % 2 == 0 ? 0 : (window_kind == 1 ? 24 : 8) << 20;
        const Gpu gpu{.memory_budget = budget};
        CHECK(compute_max_relative_error(compute_convolution_results<double>(gpu, convolution, clips), expected) <
              1e-11);
        CHECK(compute_max_relative_error(compute_convolution_results<float>(gpu, convolution, clips), expected) < 3e-5);
        if (iteration < 12) {
            const Gpu direct_gpu{.memory_budget = budget, .algorithm = Algorithm::direct};
            CHECK(compute_max_relative_error(compute_convolution_results<float>(direct_gpu, convolution, clips),
                                             expected) < 3e-5);
        }
        if constexpr (!is_cpu_tested) continue;
        for (const InstructionSet instruction_set : get_supported_instruction_sets()) {
            const Cpu backend{.threads = 2 + static_cast<int>(iteration % 2), .instruction_set = instruction_set};
            CHECK(compute_max_relative_error(compute_convolution_results<double>(backend, convolution, clips),
                                             expected) < 1e-11);
            CHECK(compute_max_relative_error(compute_convolution_results<float>(backend, convolution, clips),
                                             expected) < 3e-5);
        }
        CHECK((compute_convolution_results<float>(Cpu{.threads = 1}, convolution, clips) ==
               compute_convolution_results<float>(Cpu{.threads = 4}, convolution, clips)));
        CHECK(compute_max_relative_error(
                  compute_convolution_results<double>(Cpu{.algorithm = Algorithm::spectral}, convolution, clips),
                  expected) < 1e-11);
        const BatchLayout padded = convolution.add_padding(make_random_batch<float>(Cpu{}, clips)[0].layout);
        row_algorithm_count +=
            plan::RowAlgorithm::select_cheapest(
                convolution, padded, convolution.make_filter_descriptor().infer_output(padded), Index{1} << 30)
                ? 1
                : 0;
    }
    if constexpr (is_cpu_tested) CHECK(row_algorithm_count >= 3);
}

TEST_CASE("Dropout preserves the mean in training, and is the identity in inference") {
    const Gpu backend;
    const auto network = make_network<double>(backend, Dropout{0.25});
    Maps<Gpu, double> ones = make_random_batch<double>(backend, {{1, 1, 100, 100}});
    backend.fill(ones[0].values, 1.0);
    const auto compute_output = [&](std::uint64_t seed) {
        return copy_to_host<double>(backend, Tape(network, ones, {.seed = Seed{seed}}).output()[0].values);
    };
    const std::vector<double> values = compute_output(1);
    CHECK(std::count(values.begin(), values.end(), 0) == within_abs(2500, 150));
    CHECK(std::accumulate(values.begin(), values.end(), 0.0) == within_abs(10'000, 200));
    CHECK((values == compute_output(1)));
    CHECK((values != compute_output(2)));
    CHECK(copy_to_host<double>(backend, network.run(ones).output[0].values) == std::vector(10'000, 1.0));
}

}  // namespace
}  // namespace dorsal::test
