#pragma once

#include "dorsal/cuda/convolve_patches.hpp"
#include "dorsal/cuda/convolve_winograd.hpp"
#include "dorsal/cuda/device_backend.hpp"
#include "dorsal/cuda/kernels/learning.hpp"

// The device operations of learned layers.

namespace dorsal {
namespace gpu {

/// Uses Winograd's algorithm for 3 x 3 filters, except with TF32, whose rounding error its transforms would amplify.
/// Otherwise uses cuDNN, or PatchConvolution if it has no deterministic plan. Algorithm::direct always uses the latter.
template <class Device, class T>
void convolve(Device& device, Algorithm requested_algorithm, const ConvolutionArguments<Buffer<T>>& arguments) {
    const ConvolutionDescriptor& convolution = arguments.convolution;
    const BatchLayout& in = arguments.input.layout;
    const BatchLayout& out = arguments.output.layout;
    if (requested_algorithm == Algorithm::automatic && !device.uses_tf32() &&
        should_use_winograd(convolution, in.channels))
        return WinogradConvolution<Device, T>(device, arguments).run();
    // If no window spans several frames, each frame is convolved as a clip of one frame.
    const bool is_per_frame = convolution.window.time == 1 && convolution.stride.time == 1 &&
                              convolution.padding_before.time == 0 && convolution.padding_after.time == 0;
    Index end = 0;
    for (Index first = 0; first < in.clips(); first = end) {
        while (end < in.clips() && (is_per_frame || in.get_frame_range(end).size() == in.get_frame_range(first).size()))
            ++end;
        Shape shape = in.shape_of(first);
        if (is_per_frame) shape.time = 1;
        const UniformConvolution<T> uniform_convolution{
            .convolution = convolution,
            .pass = arguments.pass,
            .count = is_per_frame ? in.frames() : end - first,
            .shape = shape,
            .input = arguments.input.values.get_address() + in.frame_offsets[first] * in.get_frame_size(),
            .weights = arguments.weights.get_address(),
            .output = arguments.output.values.get_address() + out.frame_offsets[first] * out.get_frame_size(),
            .accumulate = arguments.pass == ConvolutionPass::backward_weights && first > 0};
        if (requested_algorithm == Algorithm::direct || !device.try_convolve(uniform_convolution))
            PatchConvolution<Device, T>(device, uniform_convolution).run();
    }
    if (arguments.bias == nullptr) return;
    enqueue_kernel(device, LayerKernel<plan::AddBiasKernel, T>{
                               {},
                               {plan::make_grid(out.size() / out.channels, out.channels), arguments.bias->get_address(),
                                arguments.output.values.get_address()}});
}

}  // namespace gpu

template <class Device, template <class> class Operation, class T>
void launch_kernel(const DeviceBackend<Device>& backend, const Operation<T>& arguments) {
    gpu::enqueue_kernel(backend.open(), gpu::LayerKernel<Operation, T>{{}, arguments});
}

template <class Device, class T>
void gemm(const DeviceBackend<Device>& backend, const DenseGemmArguments<T>& product) {
    backend.open().multiply(gpu::GemmArguments<T>{.a = {product.a},
                                                  .b = {product.b},
                                                  .c = {product.c},
                                                  .m = product.m,
                                                  .n = product.n,
                                                  .k = product.k,
                                                  .transpose_a = product.transpose_a,
                                                  .transpose_b = product.transpose_b});
}

template <class Device, class T>
void run_convolution(const DeviceBackend<Device>& backend, const ConvolutionArguments<gpu::Buffer<T>>& arguments) {
    gpu::convolve(backend.open(), backend.algorithm, arguments);
}

}  // namespace dorsal
