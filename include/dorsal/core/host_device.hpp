#pragma once

/// Marks a function that runs on the host and, when nvcc compiles it, on a GPU.
#ifdef __CUDACC__
#define DORSAL_HOST_DEVICE __host__ __device__
#else
#define DORSAL_HOST_DEVICE
#endif
