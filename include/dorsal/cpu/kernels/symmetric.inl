// The inner loop of reducing a symmetric matrix to tridiagonal form.

/// A -= v w' + w v', then p += A u, in one pass over the upper triangle. Diagonal blocks of 8 are stored in full.
template <class T>
DORSAL_KERNEL void update_and_multiply(const SymmetricUpdateArguments<T>& source_arguments) {
    using V = Vec<T>;
    constexpr Index height = has_32_registers ? 4 : 2;
    const SymmetricUpdateArguments<T> arguments = source_arguments;
    for (Index row = arguments.first_row / height * height; row < arguments.size; row += height) {
        T* matrix_row = arguments.matrix.data + row * arguments.matrix.step;
        const Index block_start = row / 8 * 8;
        V v_row[height];
        V w_row[height];
        V u_row[height];
        V dot_products[height] = {};
        DORSAL_UNROLL
        for (Index i = 0; i < height; ++i) {
            v_row[i] = broadcast<V>(arguments.v[row + i]);
            w_row[i] = broadcast<V>(arguments.w[row + i]);
            u_row[i] = broadcast<V>(arguments.u[row + i]);
        }
        for (Index column = block_start; column < arguments.size; column += lanes<T>) {
            const V v = load<V>(arguments.v + column);
            const V w = load<V>(arguments.w + column);
            const V u = load<V>(arguments.u + column);
            V transposed_sum = load<V>(arguments.p + column);
            DORSAL_UNROLL
            for (Index i = 0; i < height; ++i) {
                const V value = load<V>(matrix_row + i * arguments.matrix.step + column) - v_row[i] * w - w_row[i] * v;
                store(matrix_row + i * arguments.matrix.step + column, value);
                dot_products[i] += value * u;
                transposed_sum += value * u_row[i];
            }
            if (column >= block_start + 8) store(arguments.p + column, transposed_sum);
        }
        DORSAL_UNROLL
        for (Index i = 0; i < height; ++i) arguments.p[row + i] += sum_lanes<T>(dot_products[i]);
    }
}
