#pragma once

#include "dorsal/cuda/kernels/common.hpp"
#include "dorsal/plan/kernel_arguments.hpp"

// The kernels of learned layers, whose arithmetic is shared with the CPU backend.

namespace dorsal::gpu {

template <class V, class T>
DORSAL_DEVICE V load(const T* address) {
    return *reinterpret_cast<const V*>(address);
}

template <class V, class T>
DORSAL_DEVICE void store(T* address, V value) {
    *reinterpret_cast<V*>(address) = value;
}

template <class V, class T>
DORSAL_DEVICE V broadcast(T value) {
    return value;
}

template <class Mask, class V>
DORSAL_DEVICE V select_lanes(Mask mask, V if_set, V if_clear) {
    if constexpr (std::is_arithmetic_v<V>) {
        return mask ? if_set : if_clear;
    } else {
        return V::generate([&](int lane) { return mask[lane] ? if_set[lane] : if_clear[lane]; });
    }
}

#define DORSAL_INLINE DORSAL_DEVICE
#include "dorsal/plan/kernel_bodies.inl"
#undef DORSAL_INLINE

/// Runs an Operation with one thread for each value, or for each Lanes if the operation and its grid allow it.
template <template <class> class Operation, class T>
struct LayerKernel : LaunchBounds<> {
    /// SliceChannelsKernel may start at any channel, so its input is not aligned.
    static constexpr bool has_vector_form =
        !requires { Operation<T>::scalar; } && !std::is_same_v<Operation<T>, plan::SliceChannelsKernel<T>>;

    Operation<T> arguments;

    constexpr bool is_vectorised() const { return has_vector_form && arguments.grid.inner % Lanes<T>::size == 0; }
    constexpr int get_row_threads() const {
        return is_vectorised() ? arguments.grid.inner / Lanes<T>::size : arguments.grid.inner;
    }
    LaunchShape get_launch_shape() const { return cover_threads(arguments.grid.outer * get_row_threads()); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Index outer = get_global_index(thread) / get_row_threads();
        if (outer >= arguments.grid.outer) return;
        const auto inner = static_cast<int>(get_global_index(thread) - outer * get_row_threads());
        if constexpr (has_vector_form) {
            if (is_vectorised()) return compute_element<Lanes<T>>(arguments, outer, inner * Lanes<T>::size);
        }
        compute_element<T>(arguments, outer, inner);
    }
};

/// One warp reduces each column of the partial sums.
template <class T>
struct LayerKernel<plan::FinalSumKernel, T> : LaunchBounds<> {
    plan::FinalSumKernel<T> arguments;

    LaunchShape get_launch_shape() const {
        return cover_threads(arguments.grid.outer * arguments.grid.inner * warp_size);
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Index column = get_global_index(thread) / warp_size;
        const Index column_count = arguments.grid.outer * arguments.grid.inner;
        T* results = column < arguments.grid.inner ? arguments.first_result : arguments.second_result;
        if (column >= column_count || results == nullptr) return;
        double total = 0;
        DORSAL_GPU_PRAGMA(unroll 8)
        for (Index row = thread.index % warp_size; row < arguments.block_count; row += warp_size)
            total += arguments.partial_sums[row * column_count + column];
        total = thread.template reduce_lanes<warp_size>(total, plan::Sum{});
        if (thread.index % warp_size == 0)
            results[column % arguments.grid.inner] = static_cast<T>(total / arguments.divisor);
    }
};

}  // namespace dorsal::gpu
