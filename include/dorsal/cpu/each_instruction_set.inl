// The kernels are written once, in GNU vector extensions, and DORSAL_KERNEL_FILE is compiled here once for each
// instruction set, so a program built with plain -O2 runs at full speed. Inside them every function carries the target
// attribute and there are no lambdas: g++ silently turns the vectors of a function without it into scalars.

// The caller's compiler flags apply in addition to each target. Copies built with different flags must not be merged by
// the linker.
#if defined(__AVX512F__)
#define DORSAL_BUILD_FLAGS built_for_avx512
#elif defined(__AVX2__)
#define DORSAL_BUILD_FLAGS built_for_avx2
#elif defined(__AVX__)
#define DORSAL_BUILD_FLAGS built_for_avx
#else
#define DORSAL_BUILD_FLAGS built_for_baseline
#endif

#ifdef __NVCC__  // nvcc does not recognise the unroll pragma, but forwards it to the host compiler.
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif

#define DORSAL_INLINE __attribute__((always_inline)) DORSAL_KERNEL inline
#define DORSAL_UNROLL _Pragma("GCC unroll 16")

namespace dorsal::cpu::inline DORSAL_BUILD_FLAGS {

namespace baseline {
#define DORSAL_KERNEL
#define DORSAL_VECTOR_BYTES 16
#include DORSAL_KERNEL_FILE
#undef DORSAL_VECTOR_BYTES
#undef DORSAL_KERNEL
}  // namespace baseline

#ifdef __x86_64__
namespace avx2 {
#define DORSAL_KERNEL __attribute__((target("avx2,fma")))
#define DORSAL_VECTOR_BYTES 32
#include DORSAL_KERNEL_FILE
#undef DORSAL_VECTOR_BYTES
#undef DORSAL_KERNEL
}  // namespace avx2

namespace avx512 {
#define DORSAL_KERNEL __attribute__((target("avx2,fma,avx512f,avx512vl,avx512dq")))
#define DORSAL_VECTOR_BYTES 64
#include DORSAL_KERNEL_FILE
#undef DORSAL_VECTOR_BYTES
#undef DORSAL_KERNEL
}  // namespace avx512
#else
namespace avx2 = baseline;
namespace avx512 = baseline;
#endif

}  // namespace dorsal::cpu::inline DORSAL_BUILD_FLAGS

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

#undef DORSAL_UNROLL
#undef DORSAL_INLINE
#undef DORSAL_BUILD_FLAGS
#undef DORSAL_KERNEL_FILE
