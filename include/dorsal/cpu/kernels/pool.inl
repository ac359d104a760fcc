// Maximum and sum reductions over rows, used for pooling over space and time and for patch norms.

/// The hardware prefetcher follows only a few rows at once.
inline constexpr Index max_stream_count = 6;

template <ReductionKind Op, class V>
DORSAL_INLINE V combine(V a, V b) {
    if constexpr (Op == ReductionKind::maximum) {
        return propagating_maximum(a, b);
    } else {
        return a + b;
    }
}

template <class T, ReductionKind Op, Index Width = 4, Index Lanes = lanes<T>>
DORSAL_INLINE void reduce_columns(Index index, T* output, StridedRows<const T> input, Index row_count, Index size,
                                  bool merge) {
    using V = Vec<T, Lanes>;
    for (; index + Width * Lanes <= size; index += Width * Lanes) {
        V totals[Width];
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) totals[j] = load<V>((merge ? output : input.data) + index + j * Lanes);
        for (Index row = merge ? 0 : 1; row < row_count; ++row) {
            DORSAL_UNROLL
            for (Index j = 0; j < Width; ++j) {
                totals[j] = combine<Op>(totals[j], load<V>(input.data + row * input.step + index + j * Lanes));
            }
        }
        DORSAL_UNROLL
        for (Index j = 0; j < Width; ++j) store(output + index + j * Lanes, totals[j]);
    }
    if constexpr (Lanes > 1) {
        if (index < size)
            reduce_columns<T, Op, 1, (Width > 1 ? Lanes : tail_lanes<T, Lanes>)>(index, output, input, row_count, size,
                                                                                 merge);
    }
}

/// output[i] = the maximum or sum of input[row][i] over `row_count` rows, including the existing output[i] if `merge`.
template <class T, ReductionKind Op>
__attribute__((noinline)) DORSAL_KERNEL void reduce_rows(T* output, StridedRows<const T> input, Index row_count,
                                                         Index size, bool merge) {
    for (Index row = 0; row < row_count; row += max_stream_count) {
        reduce_columns<T, Op>(0, output, {input.data + row * input.step, input.step},
                              std::min(max_stream_count, row_count - row), size, merge || row > 0);
    }
}

/// Pools vertically into one row, then horizontally along it. The two alternate in short blocks, and the next output
/// row's input is prefetched meanwhile, to keep the memory bus busy.
template <class T>
DORSAL_KERNEL void pool_block(const SpatialPoolArguments<T>& source_arguments) {
    const SpatialPoolArguments<T> arguments = source_arguments;  // The stores below cannot alias a local copy.
    const FrameBlock<const T>& input = arguments.input;
    const FrameBlock<T>& output = arguments.output;
    const Index row_size = input.columns.size() * input.cell_step;
    for (Index y = output.rows.begin; y < output.rows.end; ++y) {
        const Range rows = arguments.axis.get_input_range(y, arguments.frame_height).within(input.rows);
        const StridedRows<const T> window{input.data + (rows.begin - input.rows.begin) * input.row_step,
                                          input.row_step};
        const T* reduced_row = rows.size() > 1 ? arguments.scratch : window.data;
        const Index prefetch_row_count = arguments.prefetches_input && rows.size() <= max_stream_count
                                             ? std::min(arguments.axis.stride, rows.size())
                                             : 0;
        const T* prefetch_address = window.data + std::max(arguments.axis.stride, rows.size()) * input.row_step;
        Index reduced_size = rows.size() > 1 ? 0 : row_size;
        const Index block_size = rows.size() > max_stream_count ? row_size : 16 * lanes<T>;
        T* cell = output.data + (y - output.rows.begin) * output.row_step;
        for (Index x = output.columns.begin; x < output.columns.end; ++x) {
            const Range columns = arguments.axis.get_input_range(x, arguments.frame_width).within(input.columns);
            for (; reduced_size < (columns.end - input.columns.begin) * input.cell_step; reduced_size += block_size) {
                for (Index row = 0; row < prefetch_row_count; ++row)
                    prefetch(prefetch_address + row * input.row_step + reduced_size, block_size);
                reduce_rows<T, ReductionKind::maximum>(arguments.scratch + reduced_size,
                                                       {window.data + reduced_size, window.step}, rows.size(),
                                                       std::min(block_size, row_size - reduced_size), false);
            }
            reduce_columns<T, ReductionKind::maximum>(
                0, cell, {reduced_row + (columns.begin - input.columns.begin) * input.cell_step, input.cell_step},
                columns.size(), arguments.channel_count, arguments.merge);
            cell += output.cell_step;
        }
    }
}

/// Transposes blocks of `lanes<T>` cells, so that each vector maximum processes one cell per lane.
template <class T>
DORSAL_KERNEL void pool_channel_groups(const ChannelPoolArguments<T>& source_arguments) {
    using V = Vec<T>;
    const ChannelPoolArguments<T> arguments = source_arguments;
    T* channels_by_cells = arguments.scratch;
    T* groups_by_cells = channels_by_cells + arguments.channel_count * lanes<T>;
    for (Index cell = 0; cell < arguments.cell_count; cell += lanes<T>) {
        const Index cell_count = std::min(lanes<T>, arguments.cell_count - cell);
        const T* prefetch_address = arguments.input + (cell + 2 * lanes<T>)*arguments.channel_count;
        transpose<T, false>({arguments.input + cell * arguments.channel_count, arguments.channel_count},
                            {channels_by_cells, lanes<T>}, cell_count, arguments.channel_count);
        Index entry = 0;
        for (Index group = 0; group < arguments.group_count; ++group) {
            V max_value = load<V>(channels_by_cells + arguments.channel_indices[entry] * lanes<T>);
            for (; entry < arguments.starts[group + 1]; ++entry) {
                prefetch(prefetch_address + entry * lanes<T>, lanes<T>);
                max_value = propagating_maximum(
                    max_value, load<V>(channels_by_cells + arguments.channel_indices[entry] * lanes<T>));
            }
            store(groups_by_cells + group * lanes<T>, max_value);
        }
        transpose<T, false>({groups_by_cells, lanes<T>},
                            {arguments.output + cell * arguments.group_count, arguments.group_count},
                            arguments.group_count, cell_count);
    }
}
