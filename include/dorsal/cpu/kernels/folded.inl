// Folded filtering; plan/parity_parts.hpp describes the method.

/// Applies `PartCount` parts of one parity to 4 neighbouring cells, folding the columns as they are loaded.
template <class T, Index PartCount, bool IsOdd>
DORSAL_KERNEL void apply_parts(const T* lines, std::span<const FoldedTap> taps, StridedRows<const T> weights,
                               StridedRows<T> sums) {
    using V = Vec<T>;
    V totals[PartCount][4] = {};
    for (const FoldedTap& tap : taps) {
        V folded[4];
        DORSAL_UNROLL
        for (Index cell = 0; cell < 4; ++cell) {
            const V upper = load<V>(lines + tap.upper_offset + cell * lanes<T>);
            const V lower = load<V>(lines + tap.lower_offset + cell * lanes<T>);
            folded[cell] = IsOdd ? upper - lower : upper + lower;
        }
        DORSAL_UNROLL
        for (Index part = 0; part < PartCount; ++part) {
            const V weight = broadcast<V>(weights.data[part]);
            DORSAL_UNROLL
            for (Index cell = 0; cell < 4; ++cell) totals[part][cell] += weight * folded[cell];
        }
        weights.data += weights.step;
    }
    DORSAL_UNROLL
    for (Index cell = 0; cell < 4; ++cell) {
        DORSAL_UNROLL
        for (Index part = 0; part < PartCount; ++part)
            store(sums.data + cell * sums.step + part * lanes<T>, totals[part][cell]);
    }
}

template <class T, bool IsOdd, Index PartCount = has_32_registers ? 6 : 3>
DORSAL_INLINE void apply_parity(Index part, const FoldedParity<T>& parity, const T* lines, StridedRows<T> sums) {
    for (; part + PartCount <= parity.part_count; part += PartCount) {
        apply_parts<T, PartCount, IsOdd>(lines, parity.taps, {parity.weights.data() + part, parity.part_count},
                                         {sums.data + part * lanes<T>, sums.step});
    }
    if constexpr (PartCount > 3) apply_parity<T, IsOdd, 3>(part, parity, lines, sums);
}

/// Writes the even lines, frames x row pairs, then the odd ones.
template <class T>
DORSAL_INLINE void fold_rows(const FoldedRowArguments<T>& row) {
    const Index line_step = row.line_step;
    using V = Vec<T>;
    const FrameBlock<const T> input = row.input;
    const Index side = row.window.space;
    T* even = row.folded_rows;
    T* odd = even + row.window.time * plan::get_parity_length(side, 0) * line_step;
    for (Index frame = 0; frame < row.window.time; ++frame) {
        for (Index pair = 0; pair < plan::get_parity_length(side, 0); ++pair) {
            const T* lower = input.data + pair * input.row_step + frame;
            const T* upper = input.data + (side - 1 - pair) * input.row_step + frame;
            for (Index cell = 0; cell < input.columns.size(); ++cell) {
                const V a = load<V>(upper + cell * input.cell_step);
                const V b = load<V>(lower + cell * input.cell_step);
                store(even + cell * lanes<T>, a + b);
                if (lower != upper) store(odd + cell * lanes<T>, a - b);
            }
            even += line_step;
            if (lower != upper) odd += line_step;
        }
    }
}

template <class T>
DORSAL_KERNEL void filter_folded_row(const FoldedRowArguments<T>& arguments) {
    using V = Vec<T>;
    const FoldedRowArguments<T> row = arguments;
    const Index sum_step = row.part_count * lanes<T>;
    fold_rows(row);
    for (Index first_cell = 0; first_cell < row.cell_count; first_cell += 4) {
        StridedRows<T> sums{row.part_sums, sum_step};
        for (Index parity = 0; parity < 4; ++parity) {
            if (parity % 2 == 0) {
                apply_parity<T, false>(0, row.parities[parity], row.folded_rows + first_cell * lanes<T>, sums);
            } else {
                apply_parity<T, true>(0, row.parities[parity], row.folded_rows + first_cell * lanes<T>, sums);
            }
            sums.data += row.parities[parity].part_count * lanes<T>;
        }
        for (Index filter = 0; filter < row.filter_count; ++filter) {
            const std::array<plan::PartTerm<T>, 4> terms = row.terms[filter];
            const V bias = broadcast<V>(row.biases[filter]);
            for (Index cell = first_cell; cell < first_cell + 4; ++cell) {
                V value = bias;
                DORSAL_UNROLL
                for (Index parity = 0; parity < 4; ++parity) {
                    value += terms[parity].sign * load<V>(row.part_sums + (cell - first_cell) * sum_step +
                                                          terms[parity].part_index * lanes<T>);
                }
                if (row.patch_scales != nullptr)
                    value = flush_rounding_noise<T>(value * load<V>(row.patch_scales + cell * lanes<T>));
                store(row.output + (cell * row.filter_count + filter) * lanes<T>, rectify(value, row.rectifier));
            }
        }
    }
}
