#pragma once

#include <string_view>
#include <unordered_map>

#include "dorsal/cuda/cudnn.hpp"
#include "dorsal/cuda/pinned_buffers.hpp"

namespace dorsal::gpu {

/// One GPU. All work, allocation and deallocation is ordered on one compute stream, so a buffer may be destroyed while
/// work on it is still queued. It is thread-safe, and preserves the calling thread's current device.
class CudaDevice : public std::enable_shared_from_this<CudaDevice> {
public:
    explicit CudaDevice(const DeviceSettings& settings)
        : settings_(settings),
          multiprocessor_count_(get_device_attribute(require_device(settings.device), cudaDevAttrMultiProcessorCount)) {
        const auto lock = lock_device();
        std::size_t free_bytes = 0;
        std::size_t total_bytes = 0;
        check_status(cudaMemGetInfo(&free_bytes, &total_bytes), "query the device's memory");
        const auto usable_bytes = static_cast<Index>(free_bytes / 10 * 9);
        memory_budget_ = settings.memory_budget > 0 ? std::min(settings.memory_budget, usable_bytes) : usable_bytes;
        compute_stream_ = make_stream();
        copy_stream_ = make_stream();
        pool_ = make_memory_pool(settings.device, UINT64_MAX);
        staging_pool_ = make_memory_pool(settings.device, std::min<std::uint64_t>(memory_budget_ / 16, 512 << 20));
        blas_ = make_handle(cublasDestroy_v2, cublasCreate_v2, "create a handle");
        check_status(cublasSetStream_v2(blas_.get(), compute_stream_.get()), "set the stream");
    }

    CudaDevice(const CudaDevice&) = delete;
    CudaDevice& operator=(const CudaDevice&) = delete;
    ~CudaDevice() {
        const ScopedDevice scoped_device(settings_.device);
        tables_.clear();
        cudaStreamSynchronize(compute_stream_.get());
        convolutions_.reset();
        solver_.reset();
        blas_.reset();
    }

    bool uses_tf32() const { return settings_.tf32; }
    int get_multiprocessor_count() const { return multiprocessor_count_; }
    Index get_free_memory() const { return std::max<Index>(memory_budget_ - allocated_bytes_, 0); }

    std::shared_ptr<void> allocate(Index bytes) {
        const auto lock = lock_device();
        void* address = allocate_from(pool_.get(), bytes, compute_stream_.get());
        allocated_bytes_ += bytes;
        return {address, [self = shared_from_this(), bytes](void* allocated) {
                    self->release(allocated);
                    self->allocated_bytes_ -= bytes;
                }};
    }

    /// Returns a cached device copy of `bytes`, which must not outlive this object. Tables do not count against the
    /// memory budget, and the cache is cleared when it exceeds max_table_bytes.
    std::shared_ptr<void> get_table(std::span<const std::byte> bytes) {
        constexpr Index max_table_bytes = Index{16} << 20;
        const auto lock = lock_device();
        std::string key(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        if (const auto entry = tables_.find(key); entry != tables_.end()) return entry->second;
        if (table_bytes_ > max_table_bytes) {
            tables_.clear();
            table_bytes_ = 0;
        }
        std::shared_ptr<void> table(allocate_from(pool_.get(), std::ssize(bytes), compute_stream_.get()),
                                    [this](void* allocated) { release(allocated); });
        upload_on_compute_stream(table.get(), bytes.data(), std::ssize(bytes));
        table_bytes_ += round_up(std::ssize(bytes), 512);
        tables_.emplace(std::move(key), table);
        return table;
    }

    /// Blocks until `source` can be reused. Above max_inline_bytes, the data go to a staging buffer on the copy stream,
    /// concurrently with earlier work, and then to `destination` on the compute stream.
    void upload(void* destination, const void* source, Index bytes) {
        constexpr Index max_inline_bytes = Index{64} * 1024;
        if (bytes <= max_inline_bytes) return upload_on_compute_stream(destination, source, bytes);
        const ScopedDevice scoped_device(settings_.device);
        for (Index offset = 0; offset < bytes; offset += PinnedBuffers::buffer_bytes) {
            const Index size = std::min(bytes - offset, Index{PinnedBuffers::buffer_bytes});
            pinned_buffers_.stage(
                static_cast<const char*>(source) + offset, size,
                [&](const void* pinned_buffer, cudaEvent_t copy_event) {
                    const auto lock = lock_device();
                    void* staging_buffer = allocate_from(staging_pool_.get(), size, copy_stream_.get());
                    check_status(cudaMemcpyAsync(staging_buffer, pinned_buffer, size, cudaMemcpyHostToDevice,
                                                 copy_stream_.get()),
                                 "upload");
                    check_status(cudaEventRecord(copy_event, copy_stream_.get()), "upload");
                    check_status(cudaStreamWaitEvent(compute_stream_.get(), copy_event, 0), "upload");
                    check_status(cudaMemcpyAsync(static_cast<char*>(destination) + offset, staging_buffer, size,
                                                 cudaMemcpyDeviceToDevice, compute_stream_.get()),
                                 "upload");
                    release(staging_buffer);
                });
        }
    }

    void download(void* destination, const void* source, Index bytes) {
        const auto lock = lock_device();
        check_status(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, compute_stream_.get()),
                     "finish the queued work and download");
        wait();
    }

    void wait() {
        const auto lock = lock_device();
        check_status(cudaStreamSynchronize(compute_stream_.get()), "finish the queued work");
    }

    // Defined in launch.cuh, since only nvcc can compile them.
    template <class Kernel>
    void launch(const LaunchShape& shape, const Kernel& kernel);
    template <class T>
    void fill(T* values, Index size, T value);
    template <class T>
    void sort_rows(const T* values, T* sorted, Index row_count, Index row_length);

    /// cuBLAS is column-major, so it computes the transposed product, c' = b' a'. Its pedantic mode prevents
    /// environment variables from lowering float32's precision.
    template <class T>
    void multiply(const GemmArguments<T>& gemm) {
        constexpr bool is_float32 = std::is_same_v<T, float>;
        constexpr cudaDataType type = is_float32 ? CUDA_R_32F : CUDA_R_64F;
        const cublasComputeType_t precision = !is_float32      ? CUBLAS_COMPUTE_64F
                                              : settings_.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                               : CUBLAS_COMPUTE_32F_PEDANTIC;
        const T alpha = 1;
        const T beta = gemm.accumulate ? 1 : 0;
        const auto& [a, b, c, m, n, k, count, transpose_a, transpose_b, accumulate] = gemm;
        const auto lock = lock_device();
        check_status(cublasGemmStridedBatchedEx_64(
                         blas_.get(), transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                         n, m, k, &alpha, b.first, type, b.get_row_stride(transpose_b ? k : n), b.batch_stride, a.first,
                         type, a.get_row_stride(transpose_a ? m : k), a.batch_stride, &beta, c.first, type,
                         c.get_row_stride(n), c.batch_stride, count, precision, CUBLAS_GEMM_DEFAULT),
                     "multiply");
    }

    /// Returns false, with nothing queued, if cuDNN cannot run the convolution. It has few float64 engines for
    /// channels-last tensors.
    template <class T>
    bool try_convolve(const UniformConvolution<T>& arguments) {
        if constexpr (std::is_same_v<T, float>) {
            const auto lock = lock_device();
            if (!convolutions_) convolutions_.emplace(settings_, compute_stream_.get());
            return convolutions_->try_convolve(*this, arguments);
        } else {
            return false;
        }
    }

    /// Overwrites the symmetric `matrix` with its eigenvectors, as rows, in ascending order of `eigenvalues`.
    void eigendecompose(double* matrix, Index size, double* eigenvalues) {
        const auto lock = lock_device();
        if (!solver_) solver_ = make_handle(cusolverDnDestroy, cusolverDnCreate, "create a handle");
        check_status(cusolverDnSetStream(solver_.get(), compute_stream_.get()), "set the stream");
        const auto n = static_cast<int>(size);
        int workspace_size = 0;
        check_status(cusolverDnDsyevd_bufferSize(solver_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                                                 matrix, n, eigenvalues, &workspace_size),
                     "query the workspace size");
        const Buffer<double> workspace(*this, workspace_size);
        const Buffer<int> status(*this, 1);
        check_status(cusolverDnDsyevd(solver_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, matrix, n,
                                      eigenvalues, workspace.get_address(), workspace_size, status.get_address()),
                     "compute eigenvectors");
        if (const int code = download_buffer(*this, status)[0]; code != 0)
            fail<DeviceError>("cuSOLVER: the eigenvalues did not converge (code {})", code);
    }

private:
    struct DeviceLock {
        std::scoped_lock<std::recursive_mutex> guard;
        ScopedDevice scoped_device;
    };

    DeviceLock lock_device() { return {std::scoped_lock(mutex_), ScopedDevice(settings_.device)}; }

    /// cudaMemcpyAsync copies pageable memory before it returns. `source` may be pinned, so a pageable copy is passed.
    void upload_on_compute_stream(void* destination, const void* source, Index bytes) {
        if (bytes == 0) return;
        const std::string pageable(static_cast<const char*>(source), bytes);
        const auto lock = lock_device();
        check_status(
            cudaMemcpyAsync(destination, pageable.data(), bytes, cudaMemcpyHostToDevice, compute_stream_.get()),
            "upload");
    }

    void* allocate_from(cudaMemPool_t pool, Index bytes, cudaStream_t stream) {
        void* address = nullptr;
        const auto try_allocate = [&] {
            return cudaMallocFromPoolAsync(&address, std::max<Index>(bytes, 1), pool, stream);
        };
        cudaError_t status = try_allocate();
        if (status == cudaErrorMemoryAllocation) {  // Queued work and the pools may still hold freed memory.
            cudaGetLastError();
            wait();
            for (const MemoryPool& trimmed_pool : {pool_, staging_pool_})
                check_status(cudaMemPoolTrimTo(trimmed_pool.get(), 0), "release memory");
            status = try_allocate();
        }
        if (status == cudaErrorMemoryAllocation) {
            cudaGetLastError();
            fail<OutOfMemoryError>(
                "the GPU is out of memory: cannot allocate {} MiB with {} MiB in use; free device memory, or set a "
                "smaller memory budget to reduce the batch size",
                bytes >> 20, allocated_bytes_.load() >> 20);
        }
        check_status(status, "allocate memory");
        return address;
    }

    void release(void* address) {
        const auto lock = lock_device();
        cudaFreeAsync(address, compute_stream_.get());
    }

    DeviceSettings settings_;
    int multiprocessor_count_;
    std::recursive_mutex mutex_;
    Index memory_budget_ = 0;
    std::atomic<Index> allocated_bytes_ = 0;
    Stream compute_stream_;
    Stream copy_stream_;
    MemoryPool pool_;
    MemoryPool staging_pool_;
    PinnedBuffers pinned_buffers_;
    std::unordered_map<std::string, std::shared_ptr<void>> tables_;
    Index table_bytes_ = 0;
    std::shared_ptr<cublasContext> blas_;
    std::shared_ptr<cusolverDnContext> solver_;
    std::optional<CudnnConvolutions> convolutions_;
};

}  // namespace dorsal::gpu
