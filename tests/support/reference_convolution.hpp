#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/cuda/device.hpp"

namespace dorsal::test {

/// Runs one pass of a convolution by its definition, in scalar loops on host memory.
template <class T>
void run_reference_convolution(const gpu::UniformConvolution<T>& arguments) {
    const auto& [filter_count, window, stride, padding_before, padding_after, group_count] = arguments.convolution;
    const Shape& in = arguments.shape;
    const Shape out = arguments.convolution.infer_output(in);
    const Index channel_count = in.channels / group_count;
    if (arguments.pass == ConvolutionPass::forward) std::fill_n(arguments.output, arguments.count * out.size(), T(0));
    if (arguments.pass == ConvolutionPass::backward_data)
        std::fill_n(arguments.input, arguments.count * in.size(), T(0));
    if (arguments.pass == ConvolutionPass::backward_weights && !arguments.accumulate)
        std::fill_n(arguments.weights, filter_count * window.count_cells() * channel_count, T(0));
    for (Index cell = 0; cell < arguments.count * out.size() / filter_count; ++cell) {
        for (Index tap = 0; tap < window.count_cells(); ++tap) {
            const Index t = cell / (out.height * out.width) % out.time * stride.time +
                            tap / (window.space * window.space) - padding_before.time;
            const Index y =
                cell / out.width % out.height * stride.space + tap / window.space % window.space - padding_before.space;
            const Index x = cell % out.width * stride.space + tap % window.space - padding_before.space;
            if (t < 0 || t >= in.time || y < 0 || y >= in.height || x < 0 || x >= in.width) continue;
            T* input = arguments.input + cell * filter_count / out.size() * in.size() +
                       ((t * in.height + y) * in.width + x) * in.channels;
            for (Index filter = 0; filter < filter_count; ++filter) {
                Eigen::Map<Vector<T>> values(input + filter / (filter_count / group_count) * channel_count,
                                             channel_count);
                Eigen::Map<Vector<T>> weights(arguments.weights + (filter * window.count_cells() + tap) * channel_count,
                                              channel_count);
                T& result = arguments.output[cell * filter_count + filter];
                if (arguments.pass == ConvolutionPass::forward) result += weights.dot(values);
                if (arguments.pass == ConvolutionPass::backward_data) values += result * weights;
                if (arguments.pass == ConvolutionPass::backward_weights) weights += result * values;
            }
        }
    }
}

}  // namespace dorsal::test
