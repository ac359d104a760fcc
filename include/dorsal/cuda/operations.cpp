// Part of the target dorsal::cuda: the host code of the larger operations, so that other files need not compile it.

#define DORSAL_CUDA_INSTANCE template
#include "dorsal/cuda/backend.hpp"
