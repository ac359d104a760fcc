#pragma once

#include "dorsal/cuda/kernels/convolution.hpp"
#include "dorsal/cuda/kernels/elementwise.hpp"
#include "dorsal/cuda/kernels/folded_filter.hpp"
#include "dorsal/cuda/kernels/learning.hpp"
#include "dorsal/cuda/kernels/pooling.hpp"
#include "dorsal/cuda/kernels/searchlight.hpp"
#include "dorsal/cuda/kernels/spectral_product.hpp"
#include "dorsal/cuda/launch.cuh"

// Every kernel that the backend launches. kernels.cu compiles them; in any other file these are only declarations.

#ifndef DORSAL_CUDA_INSTANCE
#define DORSAL_CUDA_INSTANCE extern template
#endif
#define DORSAL_LAUNCHER(...) DORSAL_CUDA_INSTANCE void CudaDevice::launch(const LaunchShape&, const __VA_ARGS__&)
#define DORSAL_BODY(...) DORSAL_LAUNCHER(ForEachKernel<__VA_ARGS__>)

/// V is a scalar or its Lanes.
#define DORSAL_VALUE_KERNELS(V)                    \
    DORSAL_LAUNCHER(PoolAxisKernel<V, Maximum>);   \
    DORSAL_LAUNCHER(PoolAxisKernel<V, plan::Sum>); \
    DORSAL_LAUNCHER(PoolSpaceKernel<V, Maximum>);  \
    DORSAL_LAUNCHER(GatherPatchesKernel<V>);       \
    DORSAL_BODY(SumPatches<V>)

#define DORSAL_SCALAR_KERNELS(T)                                       \
    DORSAL_CUDA_INSTANCE void CudaDevice::fill(T*, Index, T);          \
    DORSAL_VALUE_KERNELS(T);                                           \
    DORSAL_VALUE_KERNELS(Lanes<T>);                                    \
    DORSAL_LAUNCHER(PoolChannelsKernel<T, Maximum>);                   \
    DORSAL_BODY(CopyChannels<T>);                                      \
    DORSAL_BODY(ResampleAxis<T>);                                      \
    DORSAL_LAUNCHER(SquaredRowNormKernel<T>);                          \
    DORSAL_BODY(ComputePatchNorms<T>);                                 \
    DORSAL_BODY(GroupWeights<T>);                                      \
    DORSAL_LAUNCHER(DirectFilterKernel<T>);                            \
    DORSAL_BODY(FoldSignals<T>);                                       \
    DORSAL_LAUNCHER(TransformPlanesKernel<T>);                         \
    DORSAL_LAUNCHER(FinishSpectraKernel<T>);                           \
    DORSAL_LAUNCHER(SpectralProductKernel<T>);                         \
    DORSAL_LAUNCHER(PoolSpectralKernel<T>);                            \
    DORSAL_BODY(WinogradToPoints<T, WinogradMatrix::input>);           \
    DORSAL_BODY(WinogradToPoints<T, WinogradMatrix::filter>);          \
    DORSAL_BODY(WinogradToPoints<T, WinogradMatrix::output_gradient>); \
    DORSAL_BODY(WinogradFromPoints<T, WinogradMatrix::output>);        \
    DORSAL_BODY(WinogradFromPoints<T, WinogradMatrix::filter_gradient>)

#define DORSAL_LAYER_KERNELS(Operation)                   \
    DORSAL_LAUNCHER(LayerKernel<plan::Operation, float>); \
    DORSAL_LAUNCHER(LayerKernel<plan::Operation, double>)

namespace dorsal::gpu {
DORSAL_SCALAR_KERNELS(float);
DORSAL_SCALAR_KERNELS(double);
DORSAL_LAUNCHER(FoldedFilterKernel<3>);
DORSAL_LAUNCHER(FoldedFilterKernel<4>);
DORSAL_LAUNCHER(FoldedFilterKernel<5>);
DORSAL_BODY(SquareElements);
DORSAL_BODY(ComputePatternMoments);
DORSAL_BODY(PermuteModel);
DORSAL_LAUNCHER(SphereRdmKernel);
DORSAL_LAUNCHER(PrepareRdmsKernel);
DORSAL_LAUNCHER(SummarisePermutationsKernel);
DORSAL_CUDA_INSTANCE void CudaDevice::fill(std::int32_t*, Index, std::int32_t);
DORSAL_CUDA_INSTANCE void CudaDevice::sort_rows(const double*, double*, Index, Index);
DORSAL_LAYER_KERNELS(ReluKernel);
DORSAL_LAYER_KERNELS(AccumulateKernel);
DORSAL_LAYER_KERNELS(MultiplyKernel);
DORSAL_LAYER_KERNELS(DropoutKernel);
DORSAL_LAYER_KERNELS(SgdStepKernel);
DORSAL_LAYER_KERNELS(AdamStepKernel);
DORSAL_LAYER_KERNELS(AddBiasKernel);
DORSAL_LAYER_KERNELS(SliceChannelsKernel);
DORSAL_LAYER_KERNELS(PartialSumKernel);
DORSAL_LAYER_KERNELS(FinalSumKernel);
DORSAL_LAYER_KERNELS(FinalizeMomentsKernel);
DORSAL_LAYER_KERNELS(BatchNormForwardKernel);
DORSAL_LAYER_KERNELS(BatchNormBackwardKernel);
DORSAL_LAYER_KERNELS(LocalResponseNormKernel);
DORSAL_LAYER_KERNELS(LogSoftmaxKernel);
DORSAL_LAYER_KERNELS(LstmStepKernel);
DORSAL_LAYER_KERNELS(MaxPoolArgmaxKernel);
DORSAL_LAYER_KERNELS(MaxPoolBackwardKernel);
DORSAL_LAYER_KERNELS(FinalizeMatchKernel);
DORSAL_LAYER_KERNELS(PadCropKernel);
}  // namespace dorsal::gpu

#undef DORSAL_LAYER_KERNELS
#undef DORSAL_SCALAR_KERNELS
#undef DORSAL_VALUE_KERNELS
#undef DORSAL_BODY
#undef DORSAL_LAUNCHER
#undef DORSAL_CUDA_INSTANCE
