#pragma once

#include <concepts>
#include <memory>
#include <span>

#include "dorsal/core/matrix.hpp"
#include "dorsal/plan/operations.hpp"

// The whole backend contract. `Backend` suffices for inference with fixed filters; each refinement adds operations that
// a backend overloads as free functions, which argument-dependent lookup finds. Their argument types are only declared
// here, so that a translation unit compiles only those that it uses.

namespace dorsal {

// Defined in plan/convolution.hpp.
template <class Buffer>
struct ConvolutionArguments;
template <class T>
struct DenseGemmArguments;

// Defined in plan/algebra.hpp.
class SymmetricFactorization;

namespace plan {

// Defined in plan/kernel_arguments.hpp.
template <class T>
struct AddBiasKernel;

// Defined in plan/searchlight.hpp.
struct BlockScores;
struct NullCounts;
struct PermutedModels;
struct SphereRsaArguments;

}  // namespace plan

/// A handle to device memory. Copies of the handle share the memory.
template <class B, class T>
using BufferOf = B::template Buffer<T>;

/// The operations that layers require of a device, for scalar type T. docs/architecture.md gives their contracts.
template <class B, class T = float>
concept Backend =
    std::copyable<BufferOf<B, T>> &&
    requires(const B backend, BufferOf<B, T> buffer, std::span<T> host_values, const FeatureMap<BufferOf<B, T>> input,
             FeatureMap<BufferOf<B, T>> output, std::span<const FilterBank<BufferOf<B, T>>> banks, Index index) {
        { backend.threads } -> std::convertible_to<int>;
        { backend.free_memory() } -> std::same_as<Index>;
        { backend.template allocate<T>(index) } -> std::same_as<BufferOf<B, T>>;
        backend.upload(std::span<const T>(host_values), buffer, index);
        backend.download(buffer, index, host_values);
        backend.fill(buffer, T{});
        backend.resample(input, output, Resampling{}, Resampling{});
        backend.filter(input, banks);
        backend.pool_space(input, output, PoolAxis{}, true);
        backend.pool_time(input, output, PoolAxis{});
        backend.pool_channels(input, output, ChannelGroupIndices{});
        backend.copy_channels(input, output, index);
    } &&
    std::copyable<B>;

/// A backend that launches every kernel of plan/kernel_arguments.hpp, of which the concept checks one. Kernels take
/// device addresses.
template <class B, class T = float>
concept KernelBackend =
    Backend<B, T> && requires(const B backend, const BufferOf<B, T> buffer, const plan::AddBiasKernel<T>& kernel) {
        { buffer.get_address() } -> std::same_as<T*>;
        launch_kernel(backend, kernel);
    };

/// A backend for learned layers and training.
template <class B, class T = float>
concept LearningBackend = KernelBackend<B, T> && requires(const B backend, const DenseGemmArguments<T>& product,
                                                          const ConvolutionArguments<BufferOf<B, T>>& convolution) {
    gemm(backend, product);
    run_convolution(backend, convolution);
};

/// A backend for RDMs, the GLM and kernel matrices. `MatrixBackend` erases its type.
template <class B>
concept GramBackend = Backend<B, double> && requires(const B backend, const Matrix<double>& rows) {
    { compute_gram_matrix(backend, rows, rows) } -> std::same_as<Matrix<double>>;
};

/// A backend for kernel RLS. `SolverBackend` erases its type.
template <class B>
concept FactorizationBackend = GramBackend<B> && requires(const B backend, const Matrix<double>& symmetric_matrix) {
    { factorize_symmetric(backend, symmetric_matrix) } -> std::same_as<std::unique_ptr<SymmetricFactorization>>;
};

/// A backend for RSA searchlights. `SearchlightBackend` erases its type.
template <class B>
concept SphereRsaBackend =
    Backend<B, double> && requires(const B backend, const Matrix<float>& rdms, const Matrix<double>& scores,
                                   const plan::PermutedModels& models, const plan::SphereRsaArguments& arguments,
                                   std::span<const std::vector<Index>> spheres) {
        { count_permutation_exceedances(backend, rdms, scores, models) } -> std::same_as<plan::NullCounts>;
        { make_sphere_rsa_scorer(backend, arguments)(spheres) } -> std::same_as<plan::BlockScores>;
    };

/// A backend that implements every operation.
template <class B>
concept CompleteBackend =
    LearningBackend<B, float> && LearningBackend<B, double> && FactorizationBackend<B> && SphereRsaBackend<B>;

}  // namespace dorsal
