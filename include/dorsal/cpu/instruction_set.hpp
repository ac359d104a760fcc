#pragma once

#include <string_view>
#include <vector>

namespace dorsal {

/// `baseline` is SSE2 on x86-64 and NEON on AArch64.
enum class InstructionSet { baseline, avx2, avx512 };

constexpr std::string_view name_of(InstructionSet instruction_set) {
    return instruction_set == InstructionSet::avx512 ? "AVX-512"
           : instruction_set == InstructionSet::avx2 ? "AVX2"
                                                     : "baseline";
}

/// Returns the instruction sets that this processor supports, the fastest last.
inline const std::vector<InstructionSet>& get_supported_instruction_sets() {
    static const std::vector<InstructionSet> supported = [] {
        std::vector sets{InstructionSet::baseline};
#ifdef __x86_64__
        __builtin_cpu_init();
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(InstructionSet::avx2);
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
            __builtin_cpu_supports("avx512dq")) {
            sets.push_back(InstructionSet::avx512);
        }
#endif
        return sets;
    }();
    return supported;
}

}  // namespace dorsal
