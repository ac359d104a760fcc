#pragma once

#include "dorsal/cuda/device_backend.hpp"
#include "dorsal/plan/algebra.hpp"

// Gram matrices and the kernel RLS search on a device, in float64.

namespace dorsal {
namespace gpu {

/// Returns a b' if `transpose_b`, and a b otherwise. `b` is in device memory, and the result has `column_count`
/// columns.
template <class Device>
Matrix<double> multiply_rows(Device& device, const Matrix<double>& a, const Buffer<double>& b, Index column_count,
                             bool transpose_b) {
    Matrix<double> result(a.rows(), column_count);
    if (result.size() == 0) return result;
    // `a` is uploaded in chunks of rows, so it need not fit in device memory.
    const Index chunk_size = std::clamp<Index>(device.get_free_memory() / 32 / (a.cols() + column_count), 1, a.rows());
    for (Index first_row = 0; first_row < a.rows(); first_row += chunk_size) {
        const Index row_count = std::min(chunk_size, a.rows() - first_row);
        const Buffer<double> a_chunk = upload_buffer(device, &a(first_row, 0), row_count * a.cols());
        const Buffer<double> products(device, row_count * column_count);
        device.multiply(GemmArguments<double>{.a = {a_chunk.get_address()},
                                              .b = {b.get_address()},
                                              .c = {products.get_address()},
                                              .m = row_count,
                                              .n = column_count,
                                              .k = a.cols(),
                                              .transpose_b = transpose_b});
        device.download(&result(first_row, 0), products.get_address(), products.size() * Index{sizeof(double)});
    }
    return result;
}

/// A = V' E V, with the eigenvectors in V's rows. V stays in device memory.
template <class Device>
class Eigendecomposition final : public SymmetricFactorization {
public:
    Eigendecomposition(const DeviceBackend<Device>& backend, const Matrix<double>& symmetric)
        : backend_(backend),
          size_(symmetric.rows()),
          eigenvectors_(upload_buffer(backend.open(), symmetric.data(), symmetric.size())),
          eigenvalues_(size_) {
        const Buffer<double> device_eigenvalues(backend.open(), size_);
        backend.open().eigendecompose(eigenvectors_.get_address(), size_, device_eigenvalues.get_address());
        backend.download(device_eigenvalues, 0, std::span<double>(eigenvalues_.data(), size_));
        squared_eigenvectors_ = Buffer<double>(backend.open(), eigenvectors_.size());
        launch_for_each(backend.open(), SquareElements{plan::make_grid(size_, size_), eigenvectors_.get_address(),
                                                       squared_eigenvectors_.get_address()});
    }

    double compute_eigenvalue(Index rank) const override { return eigenvalues_[rank]; }

    Matrix<double> solve(const Vector<double>& shifts, const Matrix<double>& targets) const override {
        const Matrix<double> rotated = multiply_rows(backend_.open(), targets, eigenvectors_, size_, true);
        Matrix<double> scaled(shifts.size() * targets.rows(), size_);
        for (Index row = 0; row < scaled.rows(); ++row) {
            for (Index k = 0; k < size_; ++k)
                scaled(row, k) = rotated(row % targets.rows(), k) / (eigenvalues_[k] + shifts[row / targets.rows()]);
        }
        return multiply_rows(backend_.open(), scaled, eigenvectors_, size_, false);
    }

    Vector<double> compute_inverse_diagonal(double shift) const override {
        const Matrix<double> inverses = (eigenvalues_.array() + shift).inverse().transpose();
        return multiply_rows(backend_.open(), inverses, squared_eigenvectors_, size_, false).transpose();
    }

private:
    DeviceBackend<Device> backend_;
    Index size_;
    Buffer<double> eigenvectors_;
    Buffer<double> squared_eigenvectors_;
    Vector<double> eigenvalues_;  ///< In ascending order.
};

}  // namespace gpu

template <class Device>
Matrix<double> compute_gram_matrix(const DeviceBackend<Device>& backend, const Matrix<double>& a,
                                   const Matrix<double>& b) {
    return gpu::multiply_rows(backend.open(), a, gpu::upload_buffer(backend.open(), b.data(), b.size()), b.rows(),
                              true);
}

template <class Device>
std::unique_ptr<SymmetricFactorization> factorize_symmetric(const DeviceBackend<Device>& backend,
                                                            const Matrix<double>& symmetric) {
    // cuSOLVER's workspace has about 4 n^2 values, and its size is a 32-bit integer.
    constexpr Index max_size = 23'000;
    if (symmetric.rows() > max_size)
        fail("an eigendecomposition on a GPU supports at most {} rows; got {}; use the CPU backend", max_size,
             symmetric.rows());
    return std::make_unique<gpu::Eigendecomposition<Device>>(backend, symmetric);
}

}  // namespace dorsal
