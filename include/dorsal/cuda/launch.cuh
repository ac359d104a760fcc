#pragma once

#include <cuda_pipeline_primitives.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "dorsal/cuda/cuda_device.hpp"

namespace dorsal::gpu {

/// The hardware operations that a kernel may use. Grids and blocks are one-dimensional.
struct CudaThread {
    int index;  ///< Within its block.
    int block_index;
    int block_size;

    /// The start of the block's shared memory.
    template <class T>
    DORSAL_DEVICE T* get_shared() const {
        extern __shared__ __align__(16) unsigned char shared_memory[];
        return reinterpret_cast<T*>(shared_memory);
    }

    /// A barrier for the whole block.
    DORSAL_DEVICE void synchronize() const { __syncthreads(); }

    /// Starts to copy 16 aligned bytes from global to shared memory.
    DORSAL_DEVICE void copy_async(void* destination, const void* source) const {
        __pipeline_memcpy_async(destination, source, 16);
    }

    /// Ends a group of this thread's copies.
    DORSAL_DEVICE void commit_copies() const { __pipeline_commit(); }

    /// Waits for all of this thread's groups of copies but the last PendingCount.
    template <int PendingCount>
    DORSAL_DEVICE void wait_for_copies() const {
        __pipeline_wait_prior(PendingCount);
    }

    template <class Integer>
    DORSAL_DEVICE void atomic_add(Integer* get_address, Integer value) const {
        atomicAdd(get_address, value);
    }

    template <class Integer>
    DORSAL_DEVICE void atomic_max(Integer* get_address, Integer value) const {
        atomicMax(get_address, value);
    }

    template <class Integer>
    DORSAL_DEVICE void atomic_min(Integer* get_address, Integer value) const {
        atomicMin(get_address, value);
    }

    /// Returns the index range of `value` in `sorted`, which has `size` elements.
    DORSAL_DEVICE Range find_equal_range(const double* sorted, int size, double value) const {
        const double* first = thrust::lower_bound(thrust::seq, sorted, sorted + size, value);
        const bool is_tied = first + 1 < sorted + size && first[1] == value;
        return {first - sorted,
                (is_tied ? thrust::upper_bound(thrust::seq, first, sorted + size, value) : first + 1) - sorted};
    }

    // The remaining functions are warp-collective: every thread of the warp must call them.

    /// Reduces each group of Width adjacent threads. Only a group's first thread gets the result.
    template <int Width, class T, class Op>
    DORSAL_DEVICE T reduce_lanes(T value, Op op) const {
        using Reduction = cub::WarpReduce<T, Width>;
        typename Reduction::TempStorage storage;  // Empty, since Width is a power of two.
        return Reduction(storage).Reduce(value, op);
    }

    template <class T>
    DORSAL_DEVICE T broadcast_first_lane(T value) const {
        return __shfl_sync(~0U, value, 0);
    }

    /// sums[i][j] += a[i][k] b[k][j], summed over k, where each element is a fragment of PTX's mma.m16n8k8 for TF32.
    template <int Rows, int Depth, int Columns>
    DORSAL_DEVICE void multiply_fragments(const float (&a)[Rows][Depth][4], const float (&b)[Depth][Columns][2],
                                          float (&sums)[Rows][Columns][4]) const {
#pragma unroll
        for (int step = 0; step < Depth * Rows * Columns; ++step) {
            const float (&left)[4] = a[step / Columns % Rows][step / Columns / Rows];
            const float (&right)[2] = b[step / Columns / Rows][step % Columns];
            float (&sum)[4] = sums[step / Columns % Rows][step % Columns];
            asm volatile(
                "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                "{%0,%1,%2,%3};"
                : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                : "r"(__float_as_uint(left[0])), "r"(__float_as_uint(left[1])), "r"(__float_as_uint(left[2])),
                  "r"(__float_as_uint(left[3])), "r"(__float_as_uint(right[0])), "r"(__float_as_uint(right[1])));
        }
    }
};

template <class Kernel>
__global__ void __launch_bounds__(Kernel::max_threads, Kernel::min_resident_blocks)
    run_kernel(const __grid_constant__ Kernel kernel) {
    kernel(CudaThread{static_cast<int>(threadIdx.x), static_cast<int>(blockIdx.x), static_cast<int>(blockDim.x)});
}

template <class Kernel>
void CudaDevice::launch(const LaunchShape& shape, const Kernel& kernel) {
    constexpr Index default_shared_limit = Index{48} * 1024;
    if (shape.block_count == 0) return;
    const auto lock = lock_device();
    if (shape.shared_bytes > default_shared_limit) {
        check_status(
            cudaFuncSetAttribute(run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, max_shared_bytes),
            "reserve shared memory");
    }
    run_kernel<<<narrow_extent(shape.block_count), shape.thread_count, shape.shared_bytes, compute_stream_.get()>>>(
        kernel);
    check_status(cudaGetLastError(), "launch a kernel");
}

template <class T>
void CudaDevice::fill(T* values, Index size, T value) {
    const auto lock = lock_device();
    try {
        thrust::fill_n(thrust::cuda::par_nosync.on(compute_stream_.get()), values, size, value);
    } catch (const std::runtime_error& error) {
        fail<DeviceError>("CUDA: cannot launch a kernel: {}", error.what());
    }
}

/// A radix sort, which is well defined for NaN. `row_count` x `row_length` must be less than 2^31.
template <class T>
void CudaDevice::sort_rows(const T* values, T* sorted, Index row_count, Index row_length) {
    std::vector<int> starts(row_count + 1);
    for (Index row = 0; row <= row_count; ++row) starts[row] = static_cast<int>(row * row_length);
    const Buffer<int> segment_offsets = upload_buffer(*this, starts);
    const auto lock = lock_device();
    std::size_t workspace_bytes = 0;
    const auto sort_keys = [&](void* workspace) {
        check_status(cub::DeviceSegmentedRadixSort::SortKeys(workspace, workspace_bytes, values, sorted, starts.back(),
                                                             static_cast<int>(row_count), segment_offsets.get_address(),
                                                             segment_offsets.get_address() + 1, 0, 8 * sizeof(T),
                                                             compute_stream_.get()),
                     "sort");
    };
    sort_keys(nullptr);
    const Buffer<char> workspace(*this, static_cast<Index>(workspace_bytes));
    sort_keys(workspace.get_address());
}

}  // namespace dorsal::gpu
