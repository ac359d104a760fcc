// Included by kernels.hpp once for each instruction set, so none of these files has an include guard.

#include "dorsal/cpu/kernels/vector.inl"
#include "dorsal/plan/arithmetic.inl"

#include "dorsal/cpu/kernels/dot.inl"
#include "dorsal/cpu/kernels/multiply.inl"
#include "dorsal/cpu/kernels/responses.inl"
#include "dorsal/cpu/kernels/symmetric.inl"
#include "dorsal/cpu/kernels/transpose.inl"

#include "dorsal/cpu/kernels/folded.inl"
#include "dorsal/cpu/kernels/pool.inl"
#include "dorsal/cpu/kernels/spectral.inl"
