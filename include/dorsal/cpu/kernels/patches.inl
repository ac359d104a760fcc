// The matrix of a convolution's patches: in-place multiplication, copying into rows (im2col), and accumulation from
// rows (col2im).

template <class T, Index Height, Index Width>
DORSAL_KERNEL void multiply_patch_tile(const Patches<T>& arguments, Index cell, StridedRows<const T> weights, T* output,
                                       bool accumulate) {
    using V = Vec<T>;
    const T* origins[Height];
    V sums[Height][Width];
    DORSAL_UNROLL
    for (Index i = 0; i < Height; ++i) {
        origins[i] = arguments.map_values + arguments.origins[std::min(cell + i, arguments.cell_count - 1)];
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j)
            sums[i][j] = accumulate ? load<V>(output + i * arguments.rows.step + j * lanes<T>) : V{};
    }
    for (const Index* offset = arguments.segment_offsets; offset != arguments.segment_offsets + arguments.segment_count;
         ++offset) {
        const Index end = *offset + arguments.segment_length;
        for (Index index = *offset; index != end; ++index) {
            V right[Width];
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) right[j] = load<V>(weights.data + j * lanes<T>);
            DORSAL_UNROLL
            for (Index i = 0; i < Height; ++i) {
                const V left = broadcast<V>(origins[i][index]);
                DORSAL_UNROLL
                for (Index j = 0; j < Width; ++j) sums[i][j] += left * right[j];
            }
            weights.data += weights.step;
        }
    }
    DORSAL_UNROLL
    for (Index i = 0; i < Height; ++i) {
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) store(output + i * arguments.rows.step + j * lanes<T>, sums[i][j]);
    }
}

/// Sets `arguments.rows` to the patches times `weights`, whose width is a multiple of the lane count. The number of
/// rows written may be rounded up to a multiple of 30.
template <class T, Index Width = has_32_registers ? 5 : 2>
DORSAL_KERNEL void multiply_patches(const Patches<T>& arguments, StridedRows<const T> weights, bool accumulate,
                                    Index column) {
    constexpr Index height = Width == 5 ? 5 : Width == 1 || (has_32_registers && Width == 2) ? 10 : 6;
    for (; column + Width * lanes<T> <= weights.step; column += Width * lanes<T>) {
        for (Index cell = 0; cell < arguments.cell_count; cell += height)
            multiply_patch_tile<T, height, Width>(arguments, cell, {weights.data + column, weights.step},
                                                  arguments.rows.data + cell * arguments.rows.step + column,
                                                  accumulate);
    }
    if constexpr (Width > 1) multiply_patches<T, Width - 1>(arguments, weights, accumulate, column);
}

template <class T, bool Accumulate, Index Lanes = lanes<T>>
DORSAL_INLINE void copy_segment(T* destination, const T* source, Index count) {
    using V = Vec<T, Lanes>;
    for (; count >= Lanes; count -= Lanes) {
        store(destination, Accumulate ? load<V>(destination) + load<V>(source) : load<V>(source));
        destination += Lanes;
        source += Lanes;
    }
    if constexpr (Lanes > 1) copy_segment<T, Accumulate, tail_lanes<T, Lanes>>(destination, source, count);
}

/// Copies each segment as two vectors, which may overlap.
template <class T, Index Lanes>
DORSAL_INLINE void gather_short_segments(const Patches<T>& arguments) {
    using V = Vec<T, Lanes>;
    if constexpr (Lanes > 1) {
        if (arguments.segment_length < Lanes) return gather_short_segments<T, Lanes / 2>(arguments);
    }
    const Index tail_offset = arguments.segment_length - Lanes;
    for (Index cell = 0; cell < arguments.cell_count; ++cell) {
        T* row = arguments.rows.data + cell * arguments.rows.step;
        const T* origin = arguments.map_values + arguments.origins[cell];
        for (Index segment = 0; segment < arguments.segment_count; ++segment) {
            const T* source = origin + arguments.segment_offsets[segment];
            store(row, load<V>(source));
            if (tail_offset == 1) {
                row[Lanes] = source[Lanes];
            } else {
                store(row + tail_offset, load<V>(source + tail_offset));
            }
            row += arguments.segment_length;
        }
    }
}

template <class T>
DORSAL_KERNEL void gather_patches(const Patches<T>& source_arguments) {
    const Patches<T> arguments = source_arguments;
    if (arguments.segment_length < 2 * lanes<T>) return gather_short_segments<T, lanes<T>>(arguments);
    for (Index cell = 0; cell < arguments.cell_count; ++cell) {
        for (Index segment = 0; segment < arguments.segment_count; ++segment)
            copy_segment<T, false>(
                arguments.rows.data + cell * arguments.rows.step + segment * arguments.segment_length,
                arguments.map_values + arguments.origins[cell] + arguments.segment_offsets[segment],
                arguments.segment_length);
    }
}

template <class T>
DORSAL_KERNEL void scatter_patches(const Patches<T>& source_arguments) {
    const Patches<T> arguments = source_arguments;
    for (Index cell = 0; cell < arguments.cell_count; ++cell) {
        for (Index segment = 0; segment < arguments.segment_count; ++segment)
            copy_segment<T, true>(arguments.map_values + arguments.origins[cell] + arguments.segment_offsets[segment],
                                  arguments.rows.data + cell * arguments.rows.step + segment * arguments.segment_length,
                                  arguments.segment_length);
    }
}
