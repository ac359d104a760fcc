#pragma once

#include <bit>
#include <cstdint>

#include "dorsal/plan/fourier.hpp"
#include "dorsal/plan/pooling.hpp"

// A kernel is a struct of arguments with a call operator that takes a Thread. CudaThread in launch.cuh documents that
// type. The tests' emulator has another, so the same kernel source runs with no GPU.
//
// The namespace is not called `cuda`, which would hide ::cuda::std.

#ifdef __CUDACC__
#define DORSAL_DEVICE __device__ __forceinline__
#else
#define DORSAL_DEVICE inline
#endif

#ifdef __CUDA_ARCH__
#define DORSAL_GPU_PRAGMA(text) _Pragma(#text)
#else
#define DORSAL_GPU_PRAGMA(text)
#endif
#define DORSAL_GPU_UNROLL DORSAL_GPU_PRAGMA(unroll)

namespace dorsal::gpu {

inline constexpr int warp_size = 32;

/// The shared memory that a block may have on every GPU from sm_80 on.
inline constexpr Index max_shared_bytes = Index{99} * 1024;

struct LaunchShape {
    Index block_count = 0;
    int thread_count = 0;  ///< In each block.
    Index shared_bytes = 0;
};

/// The base of every kernel. It gives the arguments of `__launch_bounds__`.
template <int MaxThreads = 256, int MinResidentBlocks = 1>
struct LaunchBounds {
    static constexpr int max_threads = MaxThreads;
    static constexpr int min_resident_blocks = MinResidentBlocks;

    /// Enough full blocks for `thread_count` threads in total.
    static constexpr LaunchShape cover_threads(Index thread_count) {
        return {.block_count = ceil_div(thread_count, MaxThreads), .thread_count = MaxThreads};
    }
};

template <class Thread>
DORSAL_DEVICE Index get_global_index(const Thread& thread) {
    return Index{thread.block_index} * thread.block_size + thread.index;
}

/// Adjacent values that one instruction loads or stores, with elementwise arithmetic.
template <class T, int Size = 16 / sizeof(T)>
struct alignas(Size * sizeof(T)) Lanes {
    static constexpr int size = Size;
    using Mask = Lanes<bool, Size>;

    T values[Size];

    Lanes() = default;
    DORSAL_HOST_DEVICE Lanes(T scalar) : Lanes(generate([scalar](int) { return scalar; })) {}

    template <class Function>
    DORSAL_HOST_DEVICE static Lanes generate(const Function& get_lane) {
        Lanes result;
        DORSAL_GPU_UNROLL
        for (int lane = 0; lane < Size; ++lane) result.values[lane] = get_lane(lane);
        return result;
    }

    DORSAL_HOST_DEVICE T& operator[](int lane) { return values[lane]; }
    DORSAL_HOST_DEVICE T operator[](int lane) const { return values[lane]; }
    DORSAL_HOST_DEVICE Lanes& operator+=(const Lanes& other) {
        *this = *this + other;
        return *this;
    }
    DORSAL_HOST_DEVICE Lanes operator-() const {
        return generate([&](int i) { return -values[i]; });
    }

#define DORSAL_LANES_OPERATOR(Result, symbol)                                          \
    friend DORSAL_HOST_DEVICE Result operator symbol(const Lanes& a, const Lanes& b) { \
        return Result::generate([&](int i) { return a[i] symbol b[i]; });              \
    }
    DORSAL_LANES_OPERATOR(Lanes, +)
    DORSAL_LANES_OPERATOR(Lanes, -)
    DORSAL_LANES_OPERATOR(Lanes, *)
    DORSAL_LANES_OPERATOR(Mask, <)
    DORSAL_LANES_OPERATOR(Mask, <=)
    DORSAL_LANES_OPERATOR(Mask, ==)
#undef DORSAL_LANES_OPERATOR
};

/// Applies a binary operation on scalars to two scalars, or to each lane of two Lanes.
template <class Op, class V>
DORSAL_DEVICE V combine(const Op& op, V a, V b) {
    if constexpr (std::is_arithmetic_v<V>) {
        return op(a, b);
    } else {
        return V::generate([&](int lane) { return op(a[lane], b[lane]); });
    }
}

#define DORSAL_INLINE DORSAL_HOST_DEVICE inline
#define DORSAL_UNROLL DORSAL_GPU_UNROLL
#include "dorsal/plan/arithmetic.inl"
#undef DORSAL_UNROLL
#undef DORSAL_INLINE

/// The larger value, or NaN if either is NaN.
struct Maximum {
    template <class T>
    DORSAL_HOST_DEVICE T operator()(T a, T b) const {
#if __CUDA_ARCH__ >= 800
        if constexpr (std::is_same_v<T, float>) {
            asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
            return a;
        }
#endif
        return propagating_maximum(a, b);
    }
};

/// Atomically sets *address = Maximum{}(*address, value). The result does not depend on the order of the calls.
template <class Thread, class T>
DORSAL_DEVICE void merge_maximum(const Thread& thread, T* address, T value) {
    // Floats order like signed integers when positive, and like unsigned integers in reverse when negative.
    using Signed = std::conditional_t<sizeof(T) == 4, int, long long>;
    using Unsigned = std::make_unsigned_t<Signed>;
    constexpr Signed positive_nan = std::numeric_limits<Signed>::max();
    const Signed bits = std::isnan(value) ? positive_nan : std::bit_cast<Signed>(value);
    if (bits >= 0) {
        thread.atomic_max(reinterpret_cast<Signed*>(address), bits);
    } else {
        thread.atomic_min(reinterpret_cast<Unsigned*>(address), static_cast<Unsigned>(bits));
    }
}

/// Calls `body(outer, inner)` for each point of `body.grid`, one thread each.
template <class Body>
struct ForEachKernel : LaunchBounds<> {
    Body body;

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Index index = get_global_index(thread);
        const Index outer = index / body.grid.inner;
        if (outer < body.grid.outer) body(outer, static_cast<int>(index - outer * body.grid.inner));
    }
};

}  // namespace dorsal::gpu
