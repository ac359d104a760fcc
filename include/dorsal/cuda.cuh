#pragma once

// The CUDA backend, for files that nvcc compiles: those that pool with a user-defined operation.

#include "dorsal/cuda.hpp"
#include "dorsal/cuda/kernel_instances.cuh"
