#pragma once

#include "dorsal/cuda/kernels/common.hpp"

// Bodies for ForEachKernel.

namespace dorsal::gpu {

/// The grid is cells x input channels.
template <class T>
struct CopyChannels {
    plan::Grid grid;
    const T* input;
    T* output;
    Index output_channel_count;

    DORSAL_DEVICE void operator()(Index cell, int channel) const {
        output[cell * output_channel_count + channel] = input[cell * grid.inner + channel];
    }
};

/// Weighted sums along the middle axis of outer x length x inner_count.
template <class T>
struct ResampleAxis {
    plan::Grid grid;
    const T* input;
    Index input_size;  ///< length x inner_count.
    T* output;
    int inner_count;
    int tap_count;
    const Index* first_inputs;
    const T* weights;

    DORSAL_DEVICE void operator()(Index outer, int index) const {
        const int position = index / inner_count;
        const T* values = input + outer * input_size + first_inputs[position] * inner_count + index % inner_count;
        const T* taps = weights + Index{position} * tap_count;
        T sum = 0;
        for (int tap = 0; tap < tap_count; ++tap) sum += taps[tap] * values[Index{tap} * inner_count];
        output[outer * grid.inner + index] = sum;
    }
};

struct SquareElements {
    plan::Grid grid;
    const double* input;
    double* output;

    DORSAL_DEVICE void operator()(Index row, int column) const {
        const Index index = row * grid.inner + column;
        output[index] = input[index] * input[index];
    }
};

}  // namespace dorsal::gpu
