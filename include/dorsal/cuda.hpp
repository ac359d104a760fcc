#pragma once

// The CUDA backend: the target dorsal::cuda. Any C++ compiler can include this.

#include "dorsal/cuda/algebra.hpp"
#include "dorsal/cuda/backend.hpp"
