// Dot products of single rows.

/// Uses `Width` independent accumulators, which is faster for long rows.
template <class T, Index Width = 1, Index Lanes = lanes<T>>
DORSAL_INLINE T accumulate_dot_product(const T* a, const T* b, Index size) {
    using V = Vec<T, Lanes>;
    V totals[Width] = {};
    Index index = 0;
    for (; index + Width * Lanes <= size; index += Width * Lanes) {
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) totals[j] += load<V>(a + index + j * Lanes) * load<V>(b + index + j * Lanes);
    }
    DORSAL_UNROLL
    for (Index j = 1; j < Width; ++j) totals[0] += totals[j];
    T total = sum_lanes<T, Lanes>(totals[0]);
    if constexpr (Lanes > 1) {
        if (index < size)
            total += accumulate_dot_product<T, 1, (Width > 1 ? Lanes : tail_lanes<T, Lanes>)>(a + index, b + index,
                                                                                              size - index);
    }
    return total;
}

template <class T>
DORSAL_KERNEL T dot(const T* a, const T* b, Index size) {
    return accumulate_dot_product<T, 4>(a, b, size);
}

/// squared_norms[cell] = the sum of squares of that cell's channels.
template <class T>
DORSAL_KERNEL void compute_cell_squared_norms(T* squared_norms, const T* values, Index cell_count,
                                              Index channel_count) {
    using V = Vec<T>;
    Index cell = 0;
    for (; channel_count == 1 && cell + lanes<T> <= cell_count; cell += lanes<T>) {
        store(squared_norms + cell, load<V>(values + cell) * load<V>(values + cell));
    }
    for (; cell < cell_count; ++cell)
        squared_norms[cell] =
            accumulate_dot_product(values + cell * channel_count, values + cell * channel_count, channel_count);
}

/// Returns the sum of weights * (a + b)^2. `size` is a multiple of 8.
template <class T>
DORSAL_KERNEL T compute_weighted_squared_norm(const T* a, const T* b, const T* weights, Index size) {
    using V = Vec<T>;
    V total{};
    for (Index index = 0; index < size; index += lanes<T>) {
        const V sum = load<V>(a + index) + load<V>(b + index);
        total += load<V>(weights + index) * sum * sum;
    }
    return sum_lanes<T>(total);
}
