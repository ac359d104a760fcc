// Rearranging matrices: transposition in square blocks of registers, and gathering rows.

/// Returns the first or second halves of `a` and `b`, interleaved.
template <std::size_t Half, class V, std::size_t... Lane>
DORSAL_INLINE V interleave(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
    constexpr std::size_t lane_count = sizeof...(Lane);
    // This compiles to one shuffle. nvcc cannot pass a pack on to __builtin_shufflevector.
    return V{(Lane % 2 == 0 ? a[Half * lane_count / 2 + Lane / 2] : b[Half * lane_count / 2 + Lane / 2])...};
}

template <class T, bool Merge, Index Side>
DORSAL_INLINE void transpose_square(StridedRows<const T> input, StridedRows<T> output) {
    using V = Vec<T, Side>;
    V block[Side];
    DORSAL_UNROLL
    for (Index i = 0; i < Side; ++i) block[i] = load<V>(input.data + i * input.step);
    if constexpr (Side > 1) {
        DORSAL_UNROLL
        for (Index stage = 1; stage < Side; stage *= 2) {
            V next[Side];
            DORSAL_UNROLL
            for (Index i = 0; i < Side / 2; ++i) {
                next[2 * i] = interleave<0>(block[i], block[i + Side / 2], std::make_index_sequence<Side>());
                next[2 * i + 1] = interleave<1>(block[i], block[i + Side / 2], std::make_index_sequence<Side>());
            }
            DORSAL_UNROLL
            for (Index i = 0; i < Side; ++i) block[i] = next[i];
        }
    }
    DORSAL_UNROLL
    for (Index i = 0; i < Side; ++i) {
        T* row = output.data + i * output.step;
        store(row, Merge ? propagating_maximum(block[i], load<V>(row)) : block[i]);
    }
}

/// output[column][row] = input[row][column] or, if `Merge`, the maximum of that and the existing value.
/// The operation is idempotent, so the last blocks overlap the preceding ones to stay in bounds.
template <class T, bool Merge, Index Side = std::min<Index>(lanes<T>, 8)>
DORSAL_KERNEL void transpose(StridedRows<const T> input, StridedRows<T> output, Index row_count, Index column_count) {
    if constexpr (Side > 1) {
        if (row_count < Side || column_count < Side)
            return transpose<T, Merge, (Side > 4 ? 4 : 1)>(input, output, row_count, column_count);
    }
    for (Index column = 0; column < column_count; column += Side) {
        const Index x = std::min(column, column_count - Side);
        for (Index row = 0; row < row_count; row += Side) {
            const Index y = std::min(row, row_count - Side);
            transpose_square<T, Merge, Side>({input.data + y * input.step + x, input.step},
                                             {output.data + x * output.step + y, output.step});
        }
    }
}

/// output[row] = input[row_indices[row]] - input[row_indices[0]].
template <class T, Index Lanes = lanes<T>>
DORSAL_KERNEL void gather_differences(StridedRows<const T> input, const Index* row_indices, Index row_count,
                                      Index column_count, StridedRows<T> output) {
    using V = Vec<T, Lanes>;
    if constexpr (Lanes > 1) {
        if (column_count < Lanes) return gather_differences<T, 1>(input, row_indices, row_count, column_count, output);
    }
    for (Index column = 0; column < column_count; column += Lanes) {
        const Index x = std::min(column, column_count - Lanes);
        const V origin = load<V>(input.data + row_indices[0] * input.step + x);
        for (Index row = 0; row < row_count; ++row)
            store(output.data + row * output.step + x,
                  load<V>(input.data + row_indices[row] * input.step + x) - origin);
    }
}
