// Part of the target dorsal::cuda: the backend's kernels and their launchers.

#define DORSAL_CUDA_INSTANCE template
#include "dorsal/cuda/kernel_instances.cuh"
