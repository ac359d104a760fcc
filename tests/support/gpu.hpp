#pragma once

// `Gpu` is the CUDA backend in dorsal_cuda_tests. Elsewhere it is the same backend on an emulated device.

#ifdef DORSAL_TEST_CUDA
#include "dorsal/cuda.hpp"

namespace dorsal::test {
using Gpu = Cuda;
inline constexpr bool is_cpu_tested = false;
}  // namespace dorsal::test
#else
#include "support/emulated_device.hpp"

namespace dorsal::test {
using Gpu = DeviceBackend<EmulatedDevice>;
inline constexpr bool is_cpu_tested = true;
}  // namespace dorsal::test
#endif
