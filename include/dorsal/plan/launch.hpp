#pragma once

#include "dorsal/plan/backend.hpp"
#include "dorsal/plan/convolution.hpp"
#include "dorsal/plan/kernel_arguments.hpp"

// Backend-independent operations that are composed of kernel launches.

namespace dorsal::plan {

/// Launches a kernel derived from FlatKernel on `size` values.
template <class B, class Arguments>
void launch_flat(const B& backend, Index size, Arguments arguments) {
    constexpr Index row_size = 1024;
    arguments.grid = make_grid(size / row_size, row_size);
    launch_kernel(backend, arguments);
    arguments.offset = size / row_size * row_size;
    arguments.grid = make_grid(1, size % row_size);
    launch_kernel(backend, arguments);
}

template <class B, class T>
BufferOf<B, T> copy_to_device(const B& backend, const std::vector<T>& values) {
    auto buffer = backend.template allocate<T>(std::ssize(values));
    backend.upload(std::span<const T>(values), buffer, 0);
    return buffer;
}

template <class T, class B>
BufferOf<B, T> allocate_zeros(const B& backend, Index size) {
    auto buffer = backend.template allocate<T>(size);
    backend.fill(buffer, T(0));
    return buffer;
}

/// Computes the two sums of PartialSumKernel for each channel, divided by `divisor`. Either result may be null.
template <class B, class T>
void sum_cells(const B& backend, Index cell_count, Index channel_count, const T* values, const T* input,
               const T* centres, double divisor, T* first_result, T* second_result) {
    const ReductionBlocks blocks = ReductionBlocks::from_cell_count(cell_count);
    const auto partial_sums = backend.template allocate<T>(2 * blocks.get_block_count() * channel_count);
    launch_kernel(backend, PartialSumKernel<T>{make_grid(blocks.get_block_count(), channel_count), blocks, values,
                                               input, centres, partial_sums.get_address()});
    launch_kernel(backend, FinalSumKernel<T>{make_grid(2, channel_count), blocks.get_block_count(),
                                             partial_sums.get_address(), divisor, first_result, second_result});
}

template <class B, class T>
void sum_cells(const B& backend, Index cell_count, Index channel_count, const T* values, T* sums) {
    sum_cells<B, T>(backend, cell_count, channel_count, values, nullptr, nullptr, 1, sums, nullptr);
}

/// Copies to each frame of `output` the frame of `input` that `frame_map` gives, or zeros for -1. The output's origin
/// is at row and column `origin_offset` of the input.
template <class T, class B>
void pad_or_crop(const B& backend, const FeatureMap<BufferOf<B, T>>& input, const FeatureMap<BufferOf<B, T>>& output,
                 const std::vector<Index>& frame_map, Index origin_offset) {
    const auto device_frame_map = copy_to_device(backend, frame_map);
    launch_kernel(backend, PadCropKernel<T>{
                               make_grid(output.layout.frames() * output.layout.height, output.layout.get_row_size()),
                               input.values.get_address(), input.layout.shape_of(0), device_frame_map.get_address(),
                               output.layout.height, origin_offset, output.values.get_address()});
}

/// Copies `unpadded_map` into `padded_map` or, if `crop` is true, `padded_map` into `unpadded_map`.
template <class T, class B>
void pad_or_crop(const B& backend, const ConvolutionDescriptor& convolution,
                 const FeatureMap<BufferOf<B, T>>& unpadded_map, const FeatureMap<BufferOf<B, T>>& padded_map,
                 bool crop) {
    std::vector<Index> frame_map = convolution.make_padded_frame_map(unpadded_map.layout);
    if (crop) {
        std::vector<Index> retained_indices = make_indices(std::ssize(frame_map));
        std::erase_if(retained_indices, [&](Index frame) { return frame_map[frame] < 0; });
        frame_map = retained_indices;
    }
    pad_or_crop<T>(backend, crop ? padded_map : unpadded_map, crop ? unpadded_map : padded_map, frame_map,
                   crop ? convolution.padding_before.space : -convolution.padding_before.space);
}

/// Calls `convolve` with arguments whose input is a padded copy and whose convolution has no padding.
template <class T, class B, class Function>
void run_with_padded_input(const B& backend, const ConvolutionArguments<BufferOf<B, T>>& arguments,
                           const Function& convolve) {
    if (arguments.convolution.padding_before == Margin{} && arguments.convolution.padding_after == Margin{})
        return convolve(arguments);
    ConvolutionArguments<BufferOf<B, T>> padded_arguments = arguments;
    padded_arguments.convolution.padding_before = {};
    padded_arguments.convolution.padding_after = {};
    padded_arguments.input.layout = arguments.convolution.add_padding(arguments.input.layout);
    padded_arguments.input.values = backend.template allocate<T>(padded_arguments.input.layout.size());
    if (arguments.pass != ConvolutionPass::backward_data)
        pad_or_crop<T>(backend, arguments.convolution, arguments.input, padded_arguments.input, false);
    convolve(padded_arguments);
    if (arguments.pass == ConvolutionPass::backward_data)
        pad_or_crop<T>(backend, arguments.convolution, arguments.input, padded_arguments.input, true);
}

}  // namespace dorsal::plan
