#pragma once

#include <cstdint>

#include "dorsal/core/random.hpp"
#include "dorsal/plan/pooling.hpp"

// The arguments of the kernels that learned layers run on any backend. plan/kernel_bodies.inl has the kernel bodies.
// A kernel that declares `scalar` processes one value at a time. The others are vectorised along `inner`.

namespace dorsal::plan {

/// The base of a kernel over a flat array.
struct FlatKernel {
    Grid grid{};
    Index offset = 0;
};

/// output = 0 where gate <= 0, and input elsewhere.
template <class T>
struct ReluKernel : FlatKernel {
    const T* input;
    const T* gate;
    T* output;
};

template <class T>
struct AccumulateKernel : FlatKernel {
    const T* input;
    T* output;
};

/// Zeroes each value whose uniform random number is below `rate`, and multiplies the others by 1 / (1 - rate).
template <class T>
struct DropoutKernel : FlatKernel {
    static constexpr bool scalar = true;
    const T* input;
    T* output;
    Seed seed;
    double rate;
};

/// As torch.optim.SGD. The velocity starts at 0.
template <class T>
struct SgdStepKernel : FlatKernel {
    T* parameters;
    const T* gradient;
    T* velocity;
    T learning_rate;
    T momentum;
    T weight_decay;
    bool nesterov;
};

/// As torch.optim.Adam. `learning_rate` and `second_moment_correction` include the bias corrections.
template <class T>
struct AdamStepKernel : FlatKernel {
    static constexpr bool scalar = true;
    T* parameters;
    const T* gradient;
    T* first_moment;
    T* second_moment;
    T learning_rate;
    T second_moment_correction;
    T one_minus_beta1;
    T one_minus_beta2;
    T epsilon;
    T weight_decay;
};

// In the kernels below, `inner` is a channel index unless stated otherwise.

template <class T>
struct AddBiasKernel {
    Grid grid;
    const T* bias;
    T* values;
};

/// Copies a contiguous range of channels from another feature map.
template <class T>
struct SliceChannelsKernel {
    Grid grid;
    const T* input;  ///< Points to the first channel of the range.
    Index input_channel_count;
    T* output;
};

/// A partition of a feature map's cells into blocks that are summed separately, to limit the rounding error of long
/// sums.
struct ReductionBlocks {
    Index cell_count;
    Index block_size;

    static ReductionBlocks from_cell_count(Index cell_count) {
        return {cell_count, std::max<Index>(ceil_div(cell_count, 8192), 64)};
    }
    constexpr Index get_block_count() const { return ceil_div(cell_count, block_size); }
    constexpr Range operator[](Index block) const {
        return Range{block * block_size, (block + 1) * block_size}.within({0, cell_count});
    }
};

/// For each block, computes the sum of `values` and, if `centres` is not null, of values * (input - centres). If
/// `values` is null, input - centres replaces it, so the second sum is a sum of squares.
template <class T>
struct PartialSumKernel {
    Grid grid;
    ReductionBlocks blocks;
    const T* values;
    const T* input;
    const T* centres;
    T* partial_sums;  ///< blocks x 2 x channels.
};

/// Adds the blocks' partial sums and divides by `divisor`. `first_result` and `second_result` may be null.
template <class T>
struct FinalSumKernel {
    static constexpr bool scalar = true;
    Grid grid;
    Index block_count;
    const T* partial_sums;
    double divisor;
    T* first_result;
    T* second_result;
};

/// Computes 1 / standard deviation. If `batch_variance` is not null, uses it and updates the running estimates;
/// otherwise uses the running estimates.
template <class T>
struct FinalizeMomentsKernel {
    static constexpr bool scalar = true;
    Grid grid;
    const T* batch_variance;
    T* mean;
    T* inverse_deviation;
    T* running_mean;
    T* running_variance;
    T momentum;
    T bessel_correction;
    T epsilon;
};

template <class T>
struct BatchNormForwardKernel {
    Grid grid;
    const T* input;
    const T* mean;
    const T* inverse_deviation;
    const T* weight;
    const T* bias;
    T* output;
};

/// `inverse_cell_count` is 1 / (number of cells) if the moments are batch statistics, or 0 if they are running
/// estimates.
template <class T>
struct BatchNormBackwardKernel {
    Grid grid;
    const T* input;
    const T* gradient;
    const T* mean;
    const T* inverse_deviation;
    const T* weight;
    const T* gradient_sum;
    const T* gradient_product;
    T inverse_cell_count;
    T* input_gradient;
};

template <class T>
struct MultiplyKernel : FlatKernel {
    const T* factors;
    T* values;
};

/// As torch.nn.LocalResponseNorm: input / (k + alpha / size * the sum of squares over neighbouring channels)^beta.
template <class T>
struct LocalResponseNormKernel {
    static constexpr bool scalar = true;
    Grid grid;
    const T* input;
    T* bases;  ///< The base of the power in the denominator.
    T* output;
    const T* gradient;  ///< If not null, selects the backward pass, which writes only `input_gradient`.
    T* input_gradient;
    int window_size;
    T alpha;
    T beta;
    T k;
};

/// `inner` is a cell index. A non-null `gradient` selects the backward pass, in which `input` is the forward output.
template <class T>
struct LogSoftmaxKernel {
    static constexpr bool scalar = true;
    Grid grid;
    Index channel_count;
    const T* input;
    const T* gradient;
    T* output;
};

/// One time step, for each clip longer than `time_step`. Gates are in PyTorch's order: input, forget, cell, output.
template <class T>
struct LstmStepKernel {
    static constexpr bool scalar = true;
    Grid grid;
    const Index* clip_starts;
    Index time_step;
    bool is_backward;
    T* gates;         ///< For each frame: the input projection, which the gate activations overwrite.
    T* cell_states;   ///< For each frame.
    T* frame_buffer;  ///< For each frame. Forward: the previous hidden state. Backward: the gate gradients.
    T* step_gates;    ///< For each clip. Forward: the recurrent projection. Backward: the gate gradients.
    T* hidden;        ///< For each clip. Forward: the hidden state. Backward: its gradient from the next step.
    T* cell_gradient;
    const T* final_gradient;
};

/// Index lists, in CSR format, for the pooled axis of an array of shape blocks x axis x `inner`.
struct PoolIndexLists {
    Index input_count;
    Index output_count;
    const Index* starts;
    const Index* indices;
    Index index_offset;  ///< Distinguishes this input from others that are pooled into the same output.
};

/// For each output that has no argmax yet, stores the index of the first of its inputs that equals it.
template <class T>
struct MaxPoolArgmaxKernel {
    Grid grid;
    PoolIndexLists axis;
    const T* input;
    const T* output;
    T* argmax_indices;
};

/// Each input receives the gradients of the outputs whose argmax it is. `axis` lists the outputs of each input.
template <class T>
struct MaxPoolBackwardKernel {
    Grid grid;
    PoolIndexLists axis;
    const T* argmax_indices;
    const T* gradient;
    T* input_gradient;
    bool accumulate;
};

/// Normalises dot products or, if `radial_width` > 0, converts them to a Gaussian function of the distance.
template <class T>
struct FinalizeMatchKernel {
    static constexpr bool scalar = true;
    Grid grid;
    const T* patch_squared_norms;
    const T* template_squared_norms;
    T* values;
    T radial_width;
    T epsilon;
};

/// Pads or crops frames. `inner` is an index within an output row.
template <class T>
struct PadCropKernel {
    static constexpr bool scalar = true;
    Grid grid;
    const T* input;
    Shape input_shape;
    const Index* frame_map;  ///< The input frame index for each output frame, or -1 for zeros.
    Index output_height;
    Index origin_offset;  ///< In cells, from the input's origin to the output's origin.
    T* output;
};

}  // namespace dorsal::plan
