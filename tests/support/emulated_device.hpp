#pragma once

#include <Eigen/Eigenvalues>

#include "dorsal/cuda/algebra.hpp"
#include "dorsal/cuda/learning.hpp"
#include "dorsal/cuda/searchlight.hpp"
#include "support/emulated_thread.hpp"
#include "support/reference_convolution.hpp"

namespace dorsal::test {

/// Runs the GPU backend's kernels on the host, with reference loops in place of NVIDIA's libraries. Allocations are
/// filled with NaN, and the memory budget is a hard limit.
class EmulatedDevice : public std::enable_shared_from_this<EmulatedDevice> {
public:
    explicit EmulatedDevice(const gpu::DeviceSettings& settings)
        : memory_budget_(settings.memory_budget > 0 ? settings.memory_budget : Index{1} << 30), tf32_(settings.tf32) {}

    bool uses_tf32() const { return tf32_; }
    static int get_multiprocessor_count() { return 3; }
    Index get_free_memory() const { return memory_budget_ - allocated_bytes_; }

    std::shared_ptr<void> allocate(Index bytes) {
        if (bytes > get_free_memory())
            fail<OutOfMemoryError>("the GPU is out of memory: cannot allocate {} bytes with {} bytes free", bytes,
                                   get_free_memory());
        allocated_bytes_ += bytes;
        void* allocation = ::operator new(bytes, alignment);
        std::memset(allocation, 0xff, bytes);
        return {allocation, [self = shared_from_this(), bytes](void* address) {
                    ::operator delete(address, alignment);
                    self->allocated_bytes_ -= bytes;
                }};
    }

    std::shared_ptr<void> get_table(std::span<const std::byte> bytes) {
        std::shared_ptr<void> table = allocate(std::ssize(bytes));
        upload(table.get(), bytes.data(), std::ssize(bytes));
        return table;
    }

    void upload(void* destination, const void* source, Index bytes) {
        std::copy_n(static_cast<const char*>(source), bytes, static_cast<char*>(destination));
    }
    void download(void* destination, const void* source, Index bytes) { upload(destination, source, bytes); }

    template <class T>
    void fill(T* values, Index size, T value) {
        std::fill_n(values, size, value);
    }

    /// Blocks run in reverse order, since no kernel may depend on their order.
    template <class Kernel>
    void launch(const gpu::LaunchShape& shape, const Kernel& kernel) {
        static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096,
                      "Kernel must be trivially copyable and fit the 4096 bytes of kernel parameters");
        if (shape.thread_count > Kernel::max_threads || shape.thread_count % gpu::warp_size != 0 ||
            shape.shared_bytes > gpu::max_shared_bytes)
            fail<DeviceError>(
                "cannot launch a kernel with thread_count={} and shared_bytes={}: thread_count must be a multiple of "
                "{} and <= {}, and shared_bytes <= {}",
                shape.thread_count, shape.shared_bytes, gpu::warp_size, Kernel::max_threads, gpu::max_shared_bytes);
        thread_local EmulatedBlock block;
        for (int block_index = gpu::narrow_extent(shape.block_count) - 1; block_index >= 0; --block_index) {
            const auto run_thread = [&](int index) {
                kernel(EmulatedThread{index, block_index, shape.thread_count, &block});
            };
            block.run(shape.thread_count, shape.shared_bytes, std::cref(run_thread));
        }
    }

    template <class T>
    void multiply(const gpu::GemmArguments<T>& gemm) const {
        const auto read_operand = [&](const gpu::StridedBatch<const T>& operand, Index batch, bool is_transposed,
                                      Index row_count, Index column_count) {
            const Index stride = operand.get_row_stride(is_transposed ? row_count : column_count);
            return Matrix<T>(Matrix<T>::NullaryExpr(row_count, column_count, [&](Index row, Index column) {
                return round_operand(operand.first[batch * operand.batch_stride +
                                                   (is_transposed ? column * stride + row : row * stride + column)]);
            }));
        };
        for (Index batch = 0; batch < gemm.count; ++batch) {
            const Matrix<T> a = read_operand(gemm.a, batch, gemm.transpose_a, gemm.m, gemm.k);
            const Matrix<T> b = read_operand(gemm.b, batch, gemm.transpose_b, gemm.k, gemm.n);
            for (Index row = 0; row < gemm.m; ++row) {
                Eigen::Map<Vector<T>> result(
                    gemm.c.first + batch * gemm.c.batch_stride + row * gemm.c.get_row_stride(gemm.n), gemm.n);
                if (!gemm.accumulate) result.setZero();
                for (Index k = 0; k < gemm.k; ++k) result += a(row, k) * b.row(k).transpose();
            }
        }
    }

    /// Returns false for float64, as CudaDevice does, so that the backend's kernels run it.
    template <class T>
    bool try_convolve(const gpu::UniformConvolution<T>& arguments) {
        if constexpr (std::is_same_v<T, float>) run_reference_convolution(arguments);
        return std::is_same_v<T, float>;
    }

    void sort_rows(const double* values, double* sorted, Index row_count, Index row_length) {
        std::copy_n(values, row_count * row_length, sorted);
        for (double* row = sorted; row < sorted + row_count * row_length; row += row_length)
            std::sort(row, row + row_length,
                      [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
    }

    void eigendecompose(double* matrix, Index size, double* eigenvalues) {
        Eigen::Map<Eigen::MatrixXd> columns(matrix, size, size);
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(columns);
        columns = solver.eigenvectors();
        std::copy_n(solver.eigenvalues().data(), size, eigenvalues);
    }

private:
    static constexpr std::align_val_t alignment{256};

    float round_operand(float value) const { return tf32_ ? gpu::round_to_tf32(value) : value; }
    static double round_operand(double value) { return value; }

    Index memory_budget_;
    bool tf32_;
    std::atomic<Index> allocated_bytes_ = 0;
};

}  // namespace dorsal::test
