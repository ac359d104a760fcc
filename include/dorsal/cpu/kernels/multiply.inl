// The matrix product used by the transforms, direct filtering and Gram matrices. It does not pack its operands: callers
// choose block sizes that fit the cache.

/// Spreads a product's prefetches evenly over its inner loops.
struct Prefetcher {
    const char* next_address;
    Index step;
};

/// If `Transposed`, `product.a` is stored as k x m.
template <class T, Index Height, Index Width, Index Lanes, bool Transposed>
DORSAL_KERNEL void multiply_tile(const GemmArguments<T>& product, Index row, Index column, Prefetcher& prefetcher) {
    using V = Vec<T, Lanes>;
    const Index a_row_step = Transposed ? 1 : product.a.step;
    const Index a_column_step = Transposed ? product.a.step : 1;
    const Index b_step = product.b.step;
    const T* a = product.a.data + row * a_row_step;
    const T* b = product.b.data + column;
    Prefetcher local_prefetcher = prefetcher;
    V sums[Height][Width] = {};
    for (const T* end = a + product.k * a_column_step; a != end; a += a_column_step) {
        __builtin_prefetch(local_prefetcher.next_address, 0, 2);
        V right[Width];
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) right[j] = load<V>(b + j * Lanes);
        DORSAL_UNROLL
        for (Index i = 0; i < Height; ++i) {
            const V left = broadcast<V>(a[i * a_row_step]);
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) sums[i][j] += left * right[j];
        }
        b += b_step;
        local_prefetcher.next_address += local_prefetcher.step;
    }
    prefetcher = local_prefetcher;

    const StridedRows<T> c{product.c.data + row * product.c.step + column, product.c.step};
    if (product.store_mode == StoreMode::add) {
        DORSAL_UNROLL
        for (Index i = 0; i < Height; ++i) {
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) sums[i][j] += load<V>(c.data + i * c.step + j * Lanes);
        }
    }
    if constexpr (can_stream<V>) {
        if (product.store_mode == StoreMode::stream && is_aligned_for<V>(c.data) && c.step % Lanes == 0) {
            DORSAL_UNROLL
            for (Index i = 0; i < Height; ++i) {
                DORSAL_UNROLL
                for (Index j = 0; j < Width; ++j) store_non_temporal(c.data + i * c.step + j * Lanes, sums[i][j]);
            }
            return;
        }
    }
    DORSAL_UNROLL
    for (Index i = 0; i < Height; ++i) {
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) store(c.data + i * c.step + j * Lanes, sums[i][j]);
    }
}

template <class T, Index Height, Index Width, Index Lanes, bool Transposed>
DORSAL_INLINE void multiply_rows(const GemmArguments<T>& product, Index row, Index column, Prefetcher& prefetcher) {
    for (; row + Height <= product.m; row += Height)
        multiply_tile<T, Height, Width, Lanes, Transposed>(product, row, column, prefetcher);
    if constexpr (Height > 1) {
        constexpr Index next_height = Width == 1 || !has_32_registers ? 1 : Height > 4 ? 4 : Height / 2;
        multiply_rows<T, next_height, Width, Lanes, Transposed>(product, row, column, prefetcher);
    }
}

template <class T, Index Width, Index Lanes, bool Transposed>
DORSAL_INLINE void multiply_columns(const GemmArguments<T>& product, Index column, Prefetcher& prefetcher) {
    constexpr Index height = Width == 1 ? 4 : has_32_registers && Width == 2 ? 8 : 6;
    for (; column + Width * Lanes <= product.n; column += Width * Lanes) {
        multiply_rows<T, height, Width, Lanes, Transposed>(product, 0, column, prefetcher);
    }
    if constexpr (Width > 1) {
        multiply_columns<T, Width / 2, Lanes, Transposed>(product, column, prefetcher);
    } else if constexpr (Lanes > 1) {
        multiply_columns<T, 1, tail_lanes<T, Lanes>, Transposed>(product, column, prefetcher);
    }
}

template <class T, bool Transposed = false>
DORSAL_KERNEL void multiply(const GemmArguments<T>& product) {
    constexpr Index width = has_32_registers ? 4 : 2;
    Prefetcher prefetcher{reinterpret_cast<const char*>(product.a.data), 0};
    if (product.prefetch_data != nullptr) {
        const Index iteration_count = ceil_div(product.m, 6) * ceil_div(product.n, width * lanes<T>) * product.k;
        prefetcher = {reinterpret_cast<const char*>(product.prefetch_data),
                      ceil_div(product.prefetch_size * Index{sizeof(T)}, iteration_count)};
    }
    multiply_columns<T, width, lanes<T>, Transposed>(product, 0, prefetcher);
}
