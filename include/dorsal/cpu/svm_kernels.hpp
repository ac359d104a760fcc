#pragma once

#include "dorsal/cpu/kernels.hpp"

namespace dorsal::cpu {

/// The dual problems of support vector machines. Either each vector lane holds a separate small problem, or all lanes
/// hold the examples of one problem. Padding entries have upper and lower bounds of 0.
struct SvmDual {
    Index size = 0;                  ///< Of each array, in vectors.
    const double* kernel = nullptr;  ///< A row for each example.
    const double* diagonal = nullptr;
    const double* upper_bounds = nullptr;  ///< The bounds of the weights.
    const double* lower_bounds = nullptr;
    double* gradients = nullptr;  ///< Initially the labels, 1 or -1.
    double* weights = nullptr;    ///< Initially 0.
    double* scratch = nullptr;    ///< The size of two rows.
    double* biases = nullptr;     ///< One vector.
    double tolerance = 0;
};

}  // namespace dorsal::cpu

#define DORSAL_KERNEL_FILE "dorsal/cpu/kernels/svm.inl"
#include "dorsal/cpu/each_instruction_set.inl"
