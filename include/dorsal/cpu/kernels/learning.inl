// The kernels of learned layers. Included once for each instruction set.

template <class Mask, class V>
DORSAL_INLINE V select_lanes(Mask mask, V if_set, V if_clear) {
    return mask ? if_set : if_clear;
}

#include "dorsal/plan/kernel_bodies.inl"

#include "dorsal/cpu/kernels/patches.inl"
#include "dorsal/cpu/kernels/winograd.inl"

template <class T, Index Lanes, class Arguments>
DORSAL_INLINE void run_row(const Arguments& arguments, Index outer, int inner) {
    for (; inner + Lanes <= arguments.grid.inner; inner += Lanes)
        compute_element<Vec<T, Lanes>>(arguments, outer, inner);
    if constexpr (Lanes > 1) run_row<T, tail_lanes<T, Lanes>>(arguments, outer, inner);
}

/// The local copy lets the compiler assume that stores do not alias the arguments.
template <class T, class Arguments>
DORSAL_KERNEL void run_rows(const Arguments& source_arguments, Range rows) {
    const Arguments arguments = source_arguments;
    for (Index outer = rows.begin; outer < rows.end; ++outer)
        run_row<T, (requires { Arguments::scalar; }) ? 1 : lanes<T>>(arguments, outer, 0);
}

/// As `multiply`, with a taller tile if `product.n` is one vector wide. If `Transposed`, `product.a` is stored as k x
/// m.
template <class T, bool Transposed>
DORSAL_KERNEL void multiply_adaptive(const GemmArguments<T>& product) {
    if constexpr (has_32_registers && !Transposed) {
        Prefetcher no_prefetch{reinterpret_cast<const char*>(product.a.data), 0};
        if (product.n == lanes<T>) return multiply_rows<T, 12, 1, lanes<T>, false>(product, 0, 0, no_prefetch);
    }
    multiply<T, Transposed>(product);
}
