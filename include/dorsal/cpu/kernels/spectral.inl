// The steps of frequency-domain filtering that are not plain matrix products.

template <class T, ButterflyKind Kind, Index Lanes>
DORSAL_INLINE void run_butterfly_from(Index index, const ButterflyArguments<T>& arguments) {
    using V = Vec<T, Lanes>;
    for (const Index size = arguments.size; index + Lanes <= size; index += Lanes) {
        V values[8];
        DORSAL_UNROLL
        for (Index i = 0; i < 8; ++i) values[i] = load<V>(arguments.inputs[i] + index);
        apply_butterfly<Kind>(values);
        DORSAL_UNROLL
        for (Index i = 0; i < 8; ++i) store(arguments.outputs[i] + index, values[i]);
    }
    if constexpr (Lanes > 1) run_butterfly_from<T, Kind, tail_lanes<T, Lanes>>(index, arguments);
}

template <class T, ButterflyKind Kind>
DORSAL_KERNEL void run_butterfly(const ButterflyArguments<T>& arguments) {
    run_butterfly_from<T, Kind, lanes<T>>(0, arguments);
}

template <class T, Index FrequencyCount>
DORSAL_KERNEL void build_frequencies(const FilterSpectraArguments<T> arguments, Index first_frequency) {
    using V = Vec<T>;
    const Index plane_size = arguments.channel_count * 2 * arguments.panel_width;
    for (Index channel = 0; channel < arguments.channel_count; ++channel) {
        for (Index filter = 0; filter < arguments.panel_width; filter += lanes<T>) {
            const Index offset = channel * 2 * arguments.panel_width + filter;
            V sums[FrequencyCount][8] = {};
            for (Index pair = 0; pair < arguments.frame_pair_count; ++pair) {
                DORSAL_UNROLL
                for (Index parity = 0; parity < 8; ++parity) {
                    const V value =
                        load<V>(arguments.input + (parity % 4 * arguments.frame_pair_count + pair) * plane_size +
                                parity / 4 * arguments.panel_width + offset);
                    const T* basis = (parity < 4 ? arguments.cosines : arguments.sines) +
                                     first_frequency * arguments.frame_pair_count + pair;
                    DORSAL_UNROLL
                    for (Index i = 0; i < FrequencyCount; ++i)
                        sums[i][parity] += basis[i * arguments.frame_pair_count] * value;
                }
            }
            DORSAL_UNROLL
            for (Index i = 0; i < FrequencyCount; ++i) {
                apply_butterfly<ButterflyKind::to_frequencies>(sums[i]);
                DORSAL_UNROLL
                for (Index part = 0; part < 8; ++part) {
                    store(arguments.output + ((first_frequency + i) * 4 + part / 2) * plane_size +
                              part % 2 * arguments.panel_width + offset,
                          sums[i][part]);
                }
            }
        }
    }
}

template <class T>
DORSAL_KERNEL void build_filter_spectra(const FilterSpectraArguments<T>& arguments) {
    Index frequency = 0;
    if constexpr (has_32_registers) {
        for (; frequency + 3 <= arguments.frequency_count; frequency += 3)
            build_frequencies<T, 3>(arguments, frequency);
    }
    for (; frequency < arguments.frequency_count; ++frequency) build_frequencies<T, 1>(arguments, frequency);
}

template <class T, Index Height, Index Width>
DORSAL_KERNEL void multiply_complex_tile(const ComplexProductArguments<T>& arguments, Index tile, Index filter) {
    using V = Vec<T>;
    const Index channel_count = arguments.channel_count;
    const Index panel_width = arguments.panel_width;
    const T* x = arguments.input + tile * 2 * channel_count;
    const T* w = arguments.filters + filter;
    // The input is read once, from main memory, and the next frequency's follows this one's.
    const T* prefetch_address = x + arguments.tile_count * 2 * channel_count;
    // Gauss's three products in place of four: a = xr wr, b = xi wi, c = (xr + xi) (wr - wi).
    V a[Height][Width] = {};
    V b[Height][Width] = {};
    V c[Height][Width] = {};
    for (Index channel = 0; channel < channel_count; ++channel) {
        __builtin_prefetch(prefetch_address, 0, 2);
        V w_real[Width];
        V w_imaginary[Width];
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) {
            w_real[j] = load<V>(w + j * lanes<T>);
            w_imaginary[j] = load<V>(w + panel_width + j * lanes<T>);
        }
        DORSAL_UNROLL
        for (Index i = 0; i < Height; ++i) {
            const V x_real = broadcast<V>(x[2 * i * channel_count]);
            const V x_imaginary = broadcast<V>(x[(2 * i + 1) * channel_count]);
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) {
                a[i][j] += x_real * w_real[j];
                b[i][j] += x_imaginary * w_imaginary[j];
            }
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) c[i][j] += (x_real + x_imaginary) * (w_real[j] - w_imaginary[j]);
        }
        ++x;
        w += 2 * panel_width;
        prefetch_address += 2 * Height;
    }
    const StridedRows<T> output{arguments.output.data + tile * arguments.output.step + filter, arguments.output.step};
    DORSAL_UNROLL
    for (Index i = 0; i < Height; ++i) {
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) {
            store(output.data + i * output.step + j * lanes<T>, a[i][j] + b[i][j]);
            store(output.data + i * output.step + panel_width + j * lanes<T>, c[i][j] - a[i][j] + b[i][j]);
        }
    }
}

template <class T, Index Width, Index Height = has_32_registers ? 4 : 3>
DORSAL_INLINE void multiply_complex_rows(const ComplexProductArguments<T>& arguments, Index tile, Index filter) {
    for (; tile + Height <= arguments.tile_count; tile += Height)
        multiply_complex_tile<T, Height, Width>(arguments, tile, filter);
    if constexpr (Height > 1) multiply_complex_rows<T, Width, 1>(arguments, tile, filter);
}

template <class T>
DORSAL_KERNEL void multiply_complex(const ComplexProductArguments<T>& arguments) {
    Index filter = 0;
    if constexpr (has_32_registers) {
        for (; filter + 2 * lanes<T> <= arguments.panel_width; filter += 2 * lanes<T>)
            multiply_complex_rows<T, 2>(arguments, 0, filter);
    }
    for (; filter < arguments.panel_width; filter += lanes<T>) multiply_complex_rows<T, 1>(arguments, 0, filter);
}
