#pragma once

#include "dorsal/cpu/kernels.hpp"
#include "dorsal/plan/convolution.hpp"
#include "dorsal/plan/kernel_arguments.hpp"

namespace dorsal::cpu {

/// The patches of `cell_count` cells, both as contiguous segments of a feature map and as rows of a matrix.
template <class T>
struct Patches {
    T* map_values;
    const Index* origins;
    Index cell_count;
    const Index* segment_offsets;  ///< Relative to a patch's origin, ascending.
    Index segment_count;
    Index segment_length;
    StridedRows<T> rows;
};

/// Each block gives the in-bounds cells of the tile, and points to the first of them. Out-of-bounds inputs are 0.
template <class T>
struct WinogradTile {
    FrameBlock<const T> input;
    FrameBlock<T> output;
    Index channel_count;
    const T* bias = nullptr;
};

}  // namespace dorsal::cpu

#define DORSAL_KERNEL_FILE "dorsal/cpu/kernels/learning.inl"
#include "dorsal/cpu/each_instruction_set.inl"
