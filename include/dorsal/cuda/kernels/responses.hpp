#pragma once

#include "dorsal/cuda/kernels/common.hpp"

// The epilogue of every filtering algorithm: normalise and rectify the dot products, and merge them into the targets.

namespace dorsal::gpu {

template <class T>
struct Target {
    T* values;  ///< At the bank's first channel.
    Shape shape;
    PoolAxis axis;

    DORSAL_DEVICE T* get_cell(Index frame, Index y, Index x) const {
        return values + ((frame * shape.height + y) * shape.width + x) * shape.channels;
    }
};

/// The two factors that `normalise` takes.
template <class T>
struct alignas(2 * sizeof(T)) PatchNorm {
    T norm;
    T scale;

    DORSAL_DEVICE static PatchNorm from_squared_norm(T squared_norm, double epsilon) {
        return {std::sqrt(squared_norm), compute_inverse_norm(squared_norm + static_cast<T>(epsilon))};
    }
};

/// A filter bank's arguments to its kernels.
template <class T>
struct BankView {
    FilterDescriptor filtering;
    int output_height;
    int output_width;
    const PatchNorm<T>* filter_norms;  ///< Null unless the response is normalised.
    const T* biases;                   ///< May be null.
    const Target<T>* targets;
    int target_count;

    DORSAL_DEVICE T get_gain(int filter) const { return filter_norms != nullptr ? filter_norms[filter].scale : T(1); }
    DORSAL_DEVICE T get_bias(int filter) const { return biases != nullptr ? biases[filter] : T(0); }

    /// `value` includes its filter's gain and bias.
    DORSAL_DEVICE T compute_response(T value, PatchNorm<T> patch) const {
        if (filtering.response.normalised) value = normalise_dot_product(value, patch.norm, patch.scale);
        return rectify(value, filtering.response.rectifier);
    }
};

/// The sum of squares of each row of a matrix. A group of adjacent threads shares a row.
template <class T>
struct SquaredRowNormKernel : LaunchBounds<> {
    static constexpr int group_size = 8;

    const T* input;
    Index row_count;
    Index row_length;
    T* output;

    /// Groups are needed only where rows are long enough to share.
    constexpr int get_threads_per_row() const { return row_length > group_size ? group_size : 1; }
    LaunchShape get_launch_shape() const { return cover_threads(row_count * get_threads_per_row()); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const int thread_count = get_threads_per_row();
        const Index row = thread_count == 1 ? get_global_index(thread) : get_global_index(thread) / group_size;
        const int lane = thread.index % thread_count;
        const T* values = input + minimum(row, row_count - 1) * row_length;
        T sum = 0;
        for (Index i = lane; i < row_length; i += thread_count) sum += values[i] * values[i];
        if (thread_count > 1) sum = thread.template reduce_lanes<group_size>(sum, plan::Sum{});
        if (lane == 0 && row < row_count) output[row] = sum;
    }
};

template <class T>
struct ComputePatchNorms {
    plan::Grid grid;
    const T* squared_norms;
    double epsilon;
    PatchNorm<T>* norms;

    DORSAL_DEVICE void operator()(Index outer, int inner) const {
        const Index index = outer * grid.inner + inner;
        norms[index] = PatchNorm<T>::from_squared_norm(squared_norms[index], epsilon);
    }
};

}  // namespace dorsal::gpu
