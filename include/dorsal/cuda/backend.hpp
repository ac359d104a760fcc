#pragma once

#include "dorsal/cuda/cuda_device.hpp"
#include "dorsal/cuda/learning.hpp"
#include "dorsal/cuda/searchlight.hpp"

namespace dorsal {

/// The CUDA backend: `Cuda{}` or `Cuda{.device = 1}`. It never falls back to the CPU.
using Cuda = DeviceBackend<gpu::CudaDevice>;

}  // namespace dorsal

// These are compiled once, in operations.cpp.
#ifndef DORSAL_CUDA_INSTANCE
#define DORSAL_CUDA_INSTANCE extern template
#endif

namespace dorsal::gpu {
DORSAL_CUDA_INSTANCE void filter(CudaDevice&, Algorithm, const DeviceMap<float>&,
                                 std::span<const FilterBank<Buffer<float>>>);
DORSAL_CUDA_INSTANCE void filter(CudaDevice&, Algorithm, const DeviceMap<double>&,
                                 std::span<const FilterBank<Buffer<double>>>);
DORSAL_CUDA_INSTANCE void convolve(CudaDevice&, Algorithm, const ConvolutionArguments<Buffer<float>>&);
DORSAL_CUDA_INSTANCE void convolve(CudaDevice&, Algorithm, const ConvolutionArguments<Buffer<double>>&);
}  // namespace dorsal::gpu

#undef DORSAL_CUDA_INSTANCE
