#pragma once

#include "dorsal/cuda/kernels/convolution.hpp"
#include "dorsal/cuda/pooling.hpp"

namespace dorsal::gpu {

/// Any convolution, as products with a matrix of the input's patches (im2col). It is deterministic.
template <class Device, class T>
class PatchConvolution {
public:
    PatchConvolution(Device& device, const UniformConvolution<T>& arguments)
        : device_(device),
          arguments_(arguments),
          output_shape_(arguments.convolution.infer_output(arguments.shape)),
          filter_shape_(arguments.get_filter_shape()),
          pitch_(round_up(arguments.convolution.group_count * filter_shape_.size(), Lanes<T>::size)) {
        narrow_extent(std::max(arguments.shape.get_frame_size(), output_shape_.size() / output_shape_.channels));
    }

    void run() const {
        const Index cell_count = arguments_.count * output_shape_.size() / output_shape_.channels;
        const Index max_size = std::max<Index>(
            std::min(device_.get_free_memory() / 2, max_scratch_bytes) / (pitch_ * Index{sizeof(T)}), 1);
        const Index chunk_size = ceil_div(cell_count, ceil_div(cell_count, max_size));
        const Buffer<T> patches(device_, chunk_size * pitch_);
        if (arguments_.pass == ConvolutionPass::backward_data)
            device_.fill(arguments_.input, arguments_.count * arguments_.shape.size(), T(0));
        for (Index first = 0; first < cell_count; first += chunk_size) {
            const Range cells{first, std::min(first + chunk_size, cell_count)};
            if (arguments_.pass != ConvolutionPass::backward_data) gather_patches(cells, patches.get_address());
            device_.multiply(describe_product(cells, patches.get_address()));
            if (arguments_.pass == ConvolutionPass::backward_data) sum_patches(cells, patches.get_address());
        }
    }

private:
    /// Returns a batched GEMM with one product for each channel group.
    GemmArguments<T> describe_product(Range cells, T* patches) const {
        const ConvolutionDescriptor& convolution = arguments_.convolution;
        const Index filter_count = convolution.filter_count / convolution.group_count;
        const Index tap_count = filter_shape_.size();
        const StridedBatch<T> inputs{patches, tap_count, pitch_};
        const StridedBatch<T> weights{arguments_.weights, filter_count * tap_count};
        const StridedBatch<T> outputs{arguments_.output + cells.begin * convolution.filter_count, filter_count,
                                      convolution.filter_count};
        const auto as_const_batch = [](const StridedBatch<T>& batch) {
            return StridedBatch<const T>{batch.first, batch.batch_stride, batch.row_stride};
        };
        if (arguments_.pass == ConvolutionPass::forward)
            return {.a = as_const_batch(inputs),
                    .b = as_const_batch(weights),
                    .c = outputs,
                    .m = cells.size(),
                    .n = filter_count,
                    .k = tap_count,
                    .count = convolution.group_count,
                    .transpose_b = true};
        if (arguments_.pass == ConvolutionPass::backward_data)
            return {.a = as_const_batch(outputs),
                    .b = as_const_batch(weights),
                    .c = inputs,
                    .m = cells.size(),
                    .n = tap_count,
                    .k = filter_count,
                    .count = convolution.group_count};
        return {.a = as_const_batch(outputs),
                .b = as_const_batch(inputs),
                .c = weights,
                .m = filter_count,
                .n = tap_count,
                .k = cells.size(),
                .count = convolution.group_count,
                .transpose_a = true,
                .accumulate = arguments_.accumulate || cells.begin > 0};
    }

    /// `group_channel_count` counts scalars or Lanes, as does the result.
    PatchGeometry describe_patches(Range cells, int group_channel_count) const {
        const ConvolutionDescriptor& convolution = arguments_.convolution;
        const auto make_triple = [](Index time, Index row, Index column) {
            return Triple{narrow_extent(time), narrow_extent(row), narrow_extent(column)};
        };
        return {make_triple(arguments_.shape.time, arguments_.shape.height, arguments_.shape.width),
                make_triple(output_shape_.time, output_shape_.height, output_shape_.width),
                make_triple(filter_shape_.time, filter_shape_.height, filter_shape_.width),
                make_triple(convolution.stride.time, convolution.stride.space, convolution.stride.space),
                make_triple(convolution.padding_before.time, convolution.padding_before.space,
                            convolution.padding_before.space),
                narrow_extent(convolution.group_count * group_channel_count),
                group_channel_count,
                cells,
                narrow_extent(pitch_ / (filter_shape_.channels / group_channel_count))};
    }

    void gather_patches(Range cells, T* patches) const {
        vectorise_runs(
            arguments_.input, patches, filter_shape_.channels, [&]<class V>(V* input, V* result, int channel_count) {
                const PatchGeometry geometry = describe_patches(cells, channel_count);
                const Index tap_count =
                    arguments_.convolution.group_count * arguments_.convolution.window.count_cells() * channel_count;
                enqueue_kernel(device_, GatherPatchesKernel<V>{{}, geometry, narrow_extent(tap_count), input, result});
            });
    }

    void sum_patches(Range cells, T* patches) const {
        const Index clip_cell_count = output_shape_.size() / output_shape_.channels;
        const Range clips{cells.begin / clip_cell_count, ceil_div(cells.end, clip_cell_count)};
        vectorise_runs(
            patches, arguments_.input, filter_shape_.channels, [&]<class V>(V* source, V* result, int channel_count) {
                const PatchGeometry geometry = describe_patches(cells, channel_count);
                const plan::Grid grid =
                    plan::make_grid(clips.size() * arguments_.shape.time,
                                    arguments_.shape.height * arguments_.shape.width * geometry.channel_count);
                launch_for_each(device_,
                                SumPatches<V>{grid, geometry, clips.begin * arguments_.shape.time, source, result});
            });
    }

    Device& device_;
    const UniformConvolution<T>& arguments_;
    Shape output_shape_;
    Shape filter_shape_;
    Index pitch_;
};

}  // namespace dorsal::gpu
