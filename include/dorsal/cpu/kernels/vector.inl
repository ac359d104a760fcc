// SIMD vectors of `Lanes` values. A loop's remainder is processed with a half-width vector, then with scalars.

inline constexpr Index vector_bytes = DORSAL_VECTOR_BYTES;

template <class T>
inline constexpr Index lanes = vector_bytes / Index{sizeof(T)};

template <class T, Index Lanes>
inline constexpr Index tail_lanes = Lanes == lanes<T> && vector_bytes > 16 ? Lanes / 2 : 1;

/// AVX-512 has 32 vector registers; the other instruction sets are assumed to have 16.
inline constexpr bool has_32_registers = vector_bytes == 64;

template <class T, Index Lanes>
struct VectorOf {
    using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T>
struct VectorOf<T, 1> {
    using type = T;
};

template <class T, Index Lanes = lanes<T>>
using Vec = VectorOf<T, Lanes>::type;

template <class V, class T>
DORSAL_INLINE V load(const T* address) {
    V value;
    __builtin_memcpy(&value, address, sizeof(V));
    return value;
}

template <class V, class T>
DORSAL_INLINE void store(T* address, V value) {
    __builtin_memcpy(address, &value, sizeof(V));
}

/// Only the x86 instruction sets have vectors this wide.
template <class V>
inline constexpr bool can_stream = sizeof(V) >= 32;

template <class V>
DORSAL_INLINE bool is_aligned_for(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % sizeof(V) == 0;
}

/// An aligned store that bypasses the cache. Call `fence_streaming_stores` before another thread reads it.
template <class V, class T>
DORSAL_INLINE void store_non_temporal([[maybe_unused]] T* address, [[maybe_unused]] V value) {
#ifdef __x86_64__
    asm("vmovntps %1, %0" : "=m"(*reinterpret_cast<V*>(address)) : "v"(value));
#endif
}

template <class T>
DORSAL_INLINE void prefetch(const T* address, Index count) {
    constexpr Index cache_line_size = 64 / Index{sizeof(T)};
    for (Index offset = 0; offset < count; offset += cache_line_size) __builtin_prefetch(address + offset, 0, 2);
}

/// Subtracting zero compiles to nothing; adding it would not, because of negative zero.
template <class V, class T>
DORSAL_INLINE V broadcast(T value) {
    return value - V{};
}

template <class T, Index Lanes = lanes<T>>
DORSAL_INLINE T sum_lanes(Vec<T, Lanes> value) {
    if constexpr (Lanes == 1) {
        return value;
    } else {
        Vec<T, Lanes / 2> halves[2];
        __builtin_memcpy(halves, &value, sizeof(value));
        return sum_lanes<T, Lanes / 2>(halves[0] + halves[1]);
    }
}
