#pragma once

#include "dorsal/cuda/kernels/common.hpp"

// Pooling by any associative and commutative operation, which need not have an identity element. V is a scalar or
// Lanes. With channels last, adjacent threads reduce adjacent channels, which CUB's segmented reductions would not
// coalesce.

namespace dorsal::gpu {

/// Pools the middle axis of an array of outer_count x input_length x inner_count.
template <class V, class Op>
struct PoolAxisKernel : LaunchBounds<> {
    static constexpr int values_per_thread = 16 / sizeof(V);

    const V* input;
    V* output;
    const Range* windows;  ///< For each of the output_length positions.
    Index outer_count;
    int input_length;
    int output_length;
    int inner_count;
    bool merge;
    Op op;

    constexpr int get_threads_per_line() const { return (inner_count + values_per_thread - 1) / values_per_thread; }
    LaunchShape get_launch_shape() const { return cover_threads(outer_count * output_length * get_threads_per_line()); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const int spacing = get_threads_per_line();
        const Index line = get_global_index(thread) / spacing;
        const Index outer = line / output_length;
        if (outer >= outer_count) return;
        const auto first = static_cast<int>(get_global_index(thread) - line * spacing);
        const Range window = windows[line - outer * output_length];
        const V* source = input + (outer * input_length + window.begin) * inner_count;
        int offsets[values_per_thread];
        V totals[values_per_thread];
        DORSAL_GPU_UNROLL
        for (int i = 0; i < values_per_thread; ++i) {
            offsets[i] = minimum(first + i * spacing, inner_count - 1);
            totals[i] = source[offsets[i]];
        }
        // A batch's loads are all issued before the first is used.
        constexpr int batch_size = 4;
        for (auto remaining = static_cast<int>(window.size()) - 1; remaining > 0; remaining -= batch_size) {
            V loaded[batch_size][values_per_thread] = {};
            DORSAL_GPU_UNROLL
            for (int step = 0; step < batch_size; ++step) {
                if (step < remaining) source += inner_count;
                DORSAL_GPU_UNROLL
                for (int i = 0; i < values_per_thread; ++i) {
                    if (step < remaining) loaded[step][i] = source[offsets[i]];
                }
            }
            DORSAL_GPU_UNROLL
            for (int step = 0; step < batch_size; ++step) {
                DORSAL_GPU_UNROLL
                for (int i = 0; i < values_per_thread; ++i) {
                    if (step < remaining) totals[i] = combine(op, totals[i], loaded[step][i]);
                }
            }
        }
        V* result = output + line * inner_count;
        DORSAL_GPU_UNROLL
        for (int i = 0; i < values_per_thread; ++i) {
            if (first + i * spacing < inner_count)
                result[offsets[i]] = merge ? combine(op, result[offsets[i]], totals[i]) : totals[i];
        }
    }
};

/// Pools rows and columns in one pass, for windows up to max_window. A thread computes several outputs of one column,
/// which share the reductions along their input rows.
template <class V, class Op>
struct PoolSpaceKernel : LaunchBounds<> {
    static constexpr int max_window = 4;
    static constexpr int rows_per_thread = 4;

    const V* input;
    V* output;
    Index frame_count;
    int input_height;
    int input_width;
    int output_height;
    int output_width;
    int channel_count;
    PoolAxis axis;
    bool merge;
    Op op;

    constexpr int get_strip_count() const { return (output_height + rows_per_thread - 1) / rows_per_thread; }
    LaunchShape get_launch_shape() const {
        return cover_threads(frame_count * get_strip_count() * output_width * channel_count);
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const int output_row_size = output_width * channel_count;
        const int frame_threads = get_strip_count() * output_row_size;
        const Index frame = get_global_index(thread) / frame_threads;
        if (frame >= frame_count) return;
        const auto index = static_cast<unsigned>(get_global_index(thread) - frame * frame_threads);
        const auto first_row = static_cast<int>(index / output_row_size) * rows_per_thread;
        const auto offset = static_cast<int>(index % output_row_size);
        const Range columns = axis.get_input_range(offset / channel_count, input_width);
        const auto column_count = static_cast<int>(columns.size());
        int begins[rows_per_thread];
        int ends[rows_per_thread];
        DORSAL_GPU_UNROLL
        for (int i = 0; i < rows_per_thread; ++i) {
            const Range rows = axis.get_input_range(minimum(first_row + i, output_height - 1), input_height);
            begins[i] = static_cast<int>(rows.begin);
            ends[i] = static_cast<int>(rows.end);
        }
        const int input_row_size = input_width * channel_count;
        const V* source = input + (frame * input_height + begins[0]) * input_row_size + columns.begin * channel_count +
                          offset % channel_count;
        V totals[rows_per_thread] = {};
        const int end_row = ends[rows_per_thread - 1];
        constexpr int batch_size = 2;
        for (int row = begins[0]; row < end_row; row += batch_size) {
            V loaded[batch_size][max_window] = {};
            DORSAL_GPU_UNROLL
            for (int step = 0; step < batch_size; ++step) {
                DORSAL_GPU_UNROLL
                for (int x = 0; x < max_window; ++x) {
                    if (x < column_count && row + step < end_row) loaded[step][x] = source[x * channel_count];
                }
                source += input_row_size;
            }
            DORSAL_GPU_UNROLL
            for (int step = 0; step < batch_size; ++step) {
                V row_total = loaded[step][0];
                DORSAL_GPU_UNROLL
                for (int x = 1; x < max_window; ++x) {
                    if (x < column_count) row_total = combine(op, row_total, loaded[step][x]);
                }
                DORSAL_GPU_UNROLL
                for (int i = 0; i < rows_per_thread; ++i) {
                    // Rows before the window are overwritten by its first row.
                    if (row + step < ends[i])
                        totals[i] = row + step <= begins[i] ? row_total : combine(op, totals[i], row_total);
                }
            }
        }
        V* result = output + (frame * output_height + first_row) * output_row_size + offset;
        DORSAL_GPU_UNROLL
        for (int i = 0; i < rows_per_thread; ++i) {
            if (first_row + i < output_height) *result = merge ? combine(op, *result, totals[i]) : totals[i];
            result += output_row_size;
        }
    }
};

/// Pools groups of channels. A block copies consecutive cells to shared memory, so that global loads are coalesced
/// whatever the groups are. Cells too large for that are read in place.
template <class T, class Op>
struct PoolChannelsKernel : LaunchBounds<> {
    static constexpr int cells_per_thread = 4;  ///< Also keeps each block's first cell aligned to 16 bytes.
    static constexpr Index preferred_bytes = Index{20} * 1024;

    const T* input;
    T* output;
    const int* starts;  ///< Group g has the channels indices[starts[g]] to indices[starts[g + 1] - 1].
    const int* indices;
    Index cell_count;
    int channel_count;
    int group_count;
    Op op;

    constexpr Index get_cell_bytes() const { return channel_count * Index{sizeof(T)}; }
    constexpr bool is_staged() const { return cells_per_thread * get_cell_bytes() <= max_shared_bytes; }
    constexpr int get_cells_per_block() const {
        return cells_per_thread * maximum(static_cast<int>(preferred_bytes) / cells_per_thread /
                                              static_cast<int>(sizeof(T)) / channel_count,
                                          1);
    }
    LaunchShape get_launch_shape() const {
        return {ceil_div(cell_count, get_cells_per_block()), max_threads,
                is_staged() ? get_cells_per_block() * get_cell_bytes() : 0};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Index first_cell = Index{thread.block_index} * get_cells_per_block();
        const auto count = static_cast<int>(minimum<Index>(get_cells_per_block(), cell_count - first_cell));
        const T* source = input + first_cell * channel_count;
        T* result = output + first_cell * group_count;
        if (!is_staged()) return pool_cells(thread, source, count, result);
        T* staged = thread.template get_shared<T>();
        constexpr int lane_count = Lanes<T>::size;
        const int value_count = count * channel_count;
        const int aligned_count = value_count / lane_count * lane_count;
        for (int i = thread.index * lane_count; i < aligned_count; i += max_threads * lane_count)
            thread.copy_async(staged + i, source + i);
        thread.commit_copies();
        if (const int i = aligned_count + thread.index; i < value_count) staged[i] = source[i];
        thread.template wait_for_copies<0>();
        thread.synchronize();
        pool_cells(thread, staged, count, result);
    }

private:
    template <class Thread>
    DORSAL_DEVICE void pool_cells(const Thread& thread, const T* cells, int count, T* result) const {
        const int spacing = (count + cells_per_thread - 1) / cells_per_thread;
        for (int item = thread.index; item < spacing * group_count; item += max_threads) {
            const int first = item / group_count;
            const int group = item - first * group_count;
            const int begin = starts[group];
            const int end = starts[group + 1];
            const T* sources[cells_per_thread];
            T totals[cells_per_thread];
            DORSAL_GPU_UNROLL
            for (int i = 0; i < cells_per_thread; ++i) {
                sources[i] = cells + minimum(first + i * spacing, count - 1) * channel_count;
                totals[i] = sources[i][indices[begin]];
            }
            for (int position = begin + 1; position < end; ++position) {
                const int channel = indices[position];
                DORSAL_GPU_UNROLL
                for (int i = 0; i < cells_per_thread; ++i) totals[i] = op(totals[i], sources[i][channel]);
            }
            DORSAL_GPU_UNROLL
            for (int i = 0; i < cells_per_thread; ++i) {
                if (first + i * spacing < count) result[item + i * spacing * group_count] = totals[i];
            }
        }
    }
};

}  // namespace dorsal::gpu
