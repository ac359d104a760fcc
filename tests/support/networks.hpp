#pragma once

#include "dorsal/cpu/learning.hpp"
#include "dorsal/layers/conv3d.hpp"
#include "dorsal/layers/extract.hpp"
#include "dorsal/layers/tensors.hpp"
#include "dorsal/models/tacchetti.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"
#include "support/reference_backend.hpp"

namespace dorsal::test {

/// The minimal layer that the fused filter operation supports: w.x + bias.
template <Index Count, Window WindowSize, Stride StrideSize = Stride{}, Pad Padding = Pad::none>
struct AffineFilters {
    static constexpr std::string_view kind = "AffineFilters";

    Index count = Count;
    Window window = WindowSize;
    Stride stride = StrideSize;

    constexpr FilterDescriptor get_filter_descriptor() const { return {count, window, stride, Padding}; }
    constexpr ShapeResult output(const Shapes& input) const {
        return infer_filter_shapes({Count, WindowSize, StrideSize}, get_filter_descriptor(), input);
    }
    constexpr Reach reach() const { return get_filter_reach(get_filter_descriptor()); }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        const Initialiser uniform_initialiser =
            detail::make_uniform_initialiser(window.count_cells() * input[0].shape.channels);
        return {make_filter_parameters("weight", get_filter_descriptor(), input, uniform_initialiser)[0],
                {"bias", {count}, uniform_initialiser}};
    }
};

/// Returns a uniform random integer in [`low`, `high`].
inline Index sample_integer(Random& random, Index low, Index high) {
    return low + random.generate_index(high - low + 1);
}

/// Returns `size` values in [0, 1) that are exactly representable in float32.
template <class T = float>
std::vector<T> make_random_values(Index size, Random& random) {
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>(random.generate_index(1 << 20)) / (1 << 20);
    return values;
}

inline Clip make_random_clip(const Shape& shape, Random& random) {
    return make_clip("noise", shape, make_random_values(shape.size(), random));
}

inline Clip make_constant_clip(const Shape& shape, float value) {
    return make_clip("constant", shape, std::vector<float>(shape.size(), value));
}

/// Returns a network whose unset parameters (its templates) have the same random values on every backend.
template <class T = float, class B, class Model>
Network<B, T> make_random_network(const B& backend, const Model& model, Index channel_count = 1) {
    auto network = make_network<T>(backend, model, {Shape{.channels = channel_count}}, Seed{5});
    Random random(Seed{6});
    for (const auto& parameter : network.parameters()) {
        if (!parameter->is_set) network.set_parameter(parameter->name, make_random_values<T>(parameter->size, random));
    }
    return network;
}

/// Returns all outputs of `network` for `clips`, concatenated in clip order.
template <class B, class T>
std::vector<double> compute_outputs(const Network<B, T>& network, const std::vector<Clip>& clips) {
    std::vector<std::vector<double>> outputs_by_clip(clips.size());
    const auto collect_outputs = [&](Index clip_index, const Maps<B, T>& output, Index batch_index) {
        for (const auto& map : output) {
            const Tensor<T> values = download<T>(network.backend(), map, batch_index);
            outputs_by_clip[clip_index].insert(outputs_by_clip[clip_index].end(), values.data(),
                                               values.data() + values.size());
        }
    };
    ClipRunner<B, T>(network, clips).run(collect_outputs, {}, "");
    std::vector<double> outputs;
    for (const auto& values : outputs_by_clip) outputs.insert(outputs.end(), values.begin(), values.end());
    return outputs;
}

/// Returns max |actual - expected| / max(1, max |expected|). It is infinite if the sizes differ or are 0, or if a
/// difference is not finite.
inline double compute_max_relative_error(const std::vector<double>& actual, const std::vector<double>& expected) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (actual.size() != expected.size() || expected.empty()) return infinity;
    double max_error = 0;
    double max_magnitude = 1;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (!std::isfinite(actual[i] - expected[i])) return infinity;
        max_error = std::max(max_error, std::abs(actual[i] - expected[i]));
        max_magnitude = std::max(max_magnitude, std::abs(expected[i]));
    }
    return max_error / max_magnitude;
}

struct BackendOptions {
    Algorithm algorithm = Algorithm::automatic;
    Index memory_budget = Index{1} << 30;
};

/// Calls `check_backend(backend)` for the GPU backend, and for the CPU's in each instruction set.
template <class Check>
void for_each_backend(const BackendOptions& options, const Check& check_backend) {
    for (const InstructionSet instruction_set :
         is_cpu_tested ? get_supported_instruction_sets() : std::vector<InstructionSet>()) {
        INFO(name_of(instruction_set));
        if constexpr (is_cpu_tested)
            check_backend(Cpu{.threads = 2,
                              .memory_budget = options.memory_budget,
                              .instruction_set = instruction_set,
                              .algorithm = options.algorithm});
    }
    INFO("GPU backend");
    check_backend(Gpu{.memory_budget = options.memory_budget, .algorithm = options.algorithm});
}

/// Checks every backend and algorithm, in both precisions, against the reference.
template <class Model>
void check_backends(const Model& model, const std::vector<Clip>& clips, double float_tolerance = 1e-5) {
    const Index channel_count = clips[0].shape.channels;
    const auto expected = compute_outputs(make_random_network<double>(ReferenceBackend{}, model, channel_count), clips);
    for (const Algorithm algorithm : {Algorithm::direct, Algorithm::folded, Algorithm::spectral}) {
        INFO("algorithm " << static_cast<int>(algorithm) << ", first clip " << clips[0].shape);
        for_each_backend({algorithm}, [&](const auto& backend) {
            CHECK(compute_max_relative_error(
                      compute_outputs(make_random_network<float>(backend, model, channel_count), clips), expected) <=
                  float_tolerance);
            CHECK(compute_max_relative_error(
                      compute_outputs(make_random_network<double>(backend, model, channel_count), clips), expected) <=
                  1e-11);
        });
    }
}

}  // namespace dorsal::test
