#pragma once

#include "dorsal/cpu/learning.hpp"
#include "dorsal/layers/layer.hpp"

// Code shared by the learned layers.

namespace dorsal::detail {

/// Uniform in +-1/sqrt(`fan_in`), which is PyTorch's default.
inline Initialiser make_uniform_initialiser(Index fan_in) {
    return [bound = 1 / std::sqrt(static_cast<double>(fan_in))](std::span<double> values, Random& random) {
        for (double& value : values) value = random.uniform(-bound, bound);
    };
}

inline Initialiser make_constant_initialiser(double constant) {
    return [constant](std::span<double> values, Random&) { std::ranges::fill(values, constant); };
}

template <class Buffer>
Index count_cells(const FeatureMap<Buffer>& map) {
    return map.layout.size() / map.layout.channels;
}

/// Returns a launch grid of cells x channels.
template <class Buffer>
plan::Grid make_cell_grid(const FeatureMap<Buffer>& map) {
    return plan::make_grid(count_cells(map), map.layout.channels);
}

template <class T, class B>
void add_in_place(const B& backend, const BufferOf<B, T>& addend, const BufferOf<B, T>& sum) {
    plan::launch_flat(backend, sum.size(), plan::AccumulateKernel<T>{{}, addend.get_address(), sum.get_address()});
}

/// The shape rule of a layer that takes one map and produces the shape `output`, unless `fault` is set.
constexpr ShapeResult infer_single_map_shape(Shapes input, const Shape& output, Fault fault = Fault::none) {
    if (input.size() > 1) return {Fault::too_many_maps, input[1].shape};
    if (fault != Fault::none) return {fault, input[0].shape};
    input[0].shape = output;
    return input;
}

}  // namespace dorsal::detail
