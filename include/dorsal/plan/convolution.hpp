#pragma once

#include "dorsal/plan/operations.hpp"

// The convolutions and matrix products of learned layers. A backend implements them by overloading `run_convolution`,
// `gemm` and `launch_kernel`.

namespace dorsal {

/// Zero padding on one side of each axis: `space` in cells and `time` in frames.
struct Margin {
    Index space = 0;
    Index time = 0;

    constexpr bool operator==(const Margin&) const = default;
};

/// A learned filter bank, applied by correlation. Filters and input channels are split into `group_count` contiguous
/// groups, and each group of filters reads only its group of channels.
struct ConvolutionDescriptor {
    Index filter_count = 0;
    Window window{};
    Stride stride{};
    Margin padding_before{};
    Margin padding_after{};
    Index group_count = 1;

    constexpr Shape add_padding(Shape shape) const {
        const auto pad_extent = [](Index& extent, Index padding) {
            extent = extent == dynamic ? dynamic : extent + padding;
        };
        pad_extent(shape.time, padding_before.time + padding_after.time);
        pad_extent(shape.height, padding_before.space + padding_after.space);
        pad_extent(shape.width, padding_before.space + padding_after.space);
        return shape;
    }

    /// Returns the equivalent filter bank for an input that is already padded.
    constexpr FilterDescriptor make_filter_descriptor() const { return {filter_count, window, stride}; }
    constexpr Shape infer_output(const Shape& input) const {
        return make_filter_descriptor().infer_output(add_padding(input));
    }

    BatchLayout add_padding(const BatchLayout& input) const {
        BatchLayout layout;
        for (Index clip = 0; clip < input.clips(); ++clip) layout.append(add_padding(input.shape_of(clip)));
        return layout;
    }

    /// Returns the input frame index for each padded frame, or -1 for a padding frame.
    std::vector<Index> make_padded_frame_map(const BatchLayout& input) const {
        std::vector<Index> frame_map;
        for (Index clip = 0; clip < input.clips(); ++clip) {
            frame_map.insert(frame_map.end(), padding_before.time, -1);
            for (Index frame = input.frame_offsets[clip]; frame < input.frame_offsets[clip + 1]; ++frame)
                frame_map.push_back(frame);
            frame_map.insert(frame_map.end(), padding_after.time, -1);
        }
        return frame_map;
    }
};

/// The matrices B', A', A, G and G' of plan/winograd.inl.
enum class WinogradMatrix { input, output, output_gradient, filter, filter_gradient };

constexpr int get_input_side(WinogradMatrix matrix) {
    return matrix == WinogradMatrix::filter ? 3 : matrix == WinogradMatrix::output_gradient ? 4 : 6;
}

constexpr int get_output_side(WinogradMatrix matrix) {
    return matrix == WinogradMatrix::filter_gradient ? 3 : matrix == WinogradMatrix::output ? 4 : 6;
}

/// With fewer than 16 channels or filters, the transforms cost more than they save.
constexpr bool should_use_winograd(const ConvolutionDescriptor& convolution, Index channel_count) {
    return convolution.window == Window{3, 1} && convolution.stride == Stride{} && convolution.group_count == 1 &&
           convolution.padding_before == convolution.padding_after && convolution.padding_before.space <= 2 &&
           convolution.padding_before.time == 0 && std::min(channel_count, convolution.filter_count) >= 16;
}

/// Selects which of a convolution's three arrays is computed from the other two. In the backward passes, `output` holds
/// the output gradient.
enum class ConvolutionPass { forward, backward_data, backward_weights };

template <class Buffer>
struct ConvolutionArguments {
    ConvolutionDescriptor convolution;
    ConvolutionPass pass;
    FeatureMap<Buffer> input;
    Buffer weights;  ///< filters x time x rows x columns x channels of a group.
    FeatureMap<Buffer> output;
    const Buffer* bias = nullptr;  ///< Used only in the forward pass.
};

/// c (m x n) = a (m x k) b (k x n). Each matrix is contiguous and row-major; `a` and `b` may be stored transposed.
template <class T>
struct DenseGemmArguments {
    const T* a;
    const T* b;
    T* c;
    Index m;
    Index n;
    Index k;
    bool transpose_a = false;
    bool transpose_b = false;
};

}  // namespace dorsal
