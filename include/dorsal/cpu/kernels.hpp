#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "dorsal/cpu/instruction_set.hpp"
#include "dorsal/cpu/kernel_arguments.hpp"

#define DORSAL_KERNEL_FILE "dorsal/cpu/kernels/all.inl"
#include "dorsal/cpu/each_instruction_set.inl"

/// Selects the kernel or constant with the given name from the namespace of instruction set `set`.
#define DORSAL_DISPATCH(instruction_set, ...)                                                   \
    ((instruction_set) == ::dorsal::InstructionSet::avx512 ? ::dorsal::cpu::avx512::__VA_ARGS__ \
     : (instruction_set) == ::dorsal::InstructionSet::avx2 ? ::dorsal::cpu::avx2::__VA_ARGS__   \
                                                           : ::dorsal::cpu::baseline::__VA_ARGS__)
