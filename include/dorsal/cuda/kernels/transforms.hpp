#pragma once

#include "dorsal/cuda/kernels/responses.hpp"

// The transforms of plan/fourier.hpp, for many signals at once. An array between two kernels is
// 8 parities x time x rows x columns x signals, where each axis counts folded pairs or frequencies.
//
// Forward: FoldSignals, TransformPlanesKernel, FinishSpectraKernel. Inverse: TransformPlanesKernel, PoolSpectralKernel.

namespace dorsal::gpu {

/// Spectra store channels in runs of this length, padded with zeros.
inline constexpr int channels_per_step = 8;

struct Cell {
    Index time;
    Index row;
    Index column;
};

/// One axis's cosine and sine matrices, each as input_count x get_pitch(), padded with zeros.
template <class T>
struct AxisMatrices {
    using Vector = Lanes<T>;

    const T* values;
    int input_count;
    int output_count;

    /// A line's outputs are computed in chunks, by separate threads.
    constexpr int get_chunk_count() const { return (output_count + 15) / 16; }
    constexpr int get_chunk_size() const {
        return output_count <= 8 ? 8 : output_count <= 12 * get_chunk_count() ? 12 : 16;
    }
    constexpr int get_pitch() const { return get_chunk_count() * get_chunk_size(); }
    constexpr int get_vector_count() const { return input_count * get_pitch() / Vector::size; }  ///< Of one matrix.

    template <class Thread>
    DORSAL_DEVICE void copy_matrices(const Thread& thread, int first_parity, int parity_count, Vector* staged) const {
        const Vector* source = reinterpret_cast<const Vector*>(values) + first_parity * get_vector_count();
        for (int i = thread.index; i < parity_count * get_vector_count(); i += thread.block_size) staged[i] = source[i];
    }

    /// Computes one chunk of one line. Steps count Vectors.
    template <class InputStep, class OutputStep>
    DORSAL_DEVICE void transform_line(const Vector* matrix, int chunk, const Vector* input, InputStep input_step,
                                      Vector* output, OutputStep output_step) const {
        const int size = get_chunk_size();
        if (size == 8) return transform_chunk<8>(matrix, chunk, input, input_step, output, output_step);
        if (size == 12) return transform_chunk<12>(matrix, chunk, input, input_step, output, output_step);
        transform_chunk<16>(matrix, chunk, input, input_step, output, output_step);
    }

private:
    template <int Size, class InputStep, class OutputStep>
    DORSAL_DEVICE void transform_chunk(const Vector* matrix, int chunk, const Vector* input, InputStep input_step,
                                       Vector* output, OutputStep output_step) const {
        constexpr int depth = 6;  // Loads in flight for each thread.
        Vector queue[depth] = {};
        DORSAL_GPU_UNROLL
        for (int slot = 0; slot < depth; ++slot) {
            if (slot < input_count) queue[slot] = *input;
            input += input_step;
        }
        const int pitch = get_pitch() / Vector::size;
        const Vector* coefficients = matrix + chunk * (Size / Vector::size);
        Vector sums[Size] = {};
        DORSAL_GPU_PRAGMA(unroll 1)
        for (int remaining = input_count; remaining > 0; remaining -= depth) {
            DORSAL_GPU_UNROLL
            for (int slot = 0; slot < depth; ++slot) {
                if (slot < remaining) {  // With `break`, nvcc keeps two copies of the sums, and spills.
                    DORSAL_GPU_UNROLL
                    for (int part = 0; part < Size / Vector::size; ++part) {
                        const Vector factors = coefficients[part];
                        DORSAL_GPU_UNROLL
                        for (int i = 0; i < Vector::size; ++i)
                            sums[part * Vector::size + i] += queue[slot] * factors[i];
                    }
                    if (slot + depth < remaining) queue[slot] = *input;
                }
                input += input_step;
                coefficients += pitch;
            }
        }
        output += chunk * Size * output_step;
        DORSAL_GPU_UNROLL
        for (int i = 0; i < Size; ++i) {
            if (chunk * Size + i < output_count) *output = sums[i];
            output += output_step;
        }
    }
};

/// Extracts boxes from a map and folds them. The signals are channel steps x boxes x channels_per_step.
template <class T>
struct FoldSignals {
    plan::Grid grid;  ///< Pairs, and Lanes of signals.
    const T* input;
    Shape input_shape;  ///< With the frames of the whole batch.
    Shape box;
    const Cell* origins;
    int box_count;
    Lanes<T>* output;

    DORSAL_DEVICE void operator()(Index pair, int index) const {
        constexpr int lane_count = Lanes<T>::size;
        const int run = index * lane_count / channels_per_step;
        const int channel = run / box_count * channels_per_step + index * lane_count % channels_per_step;
        const Cell origin = origins[run % box_count];
        const auto height = static_cast<int>(plan::get_folded_length(box.height));
        const auto width = static_cast<int>(plan::get_folded_length(box.width));
        const int line = static_cast<int>(pair) / width;
        const auto channel_count = static_cast<int>(input_shape.channels);
        Lanes<T> values[8] = {};
        DORSAL_GPU_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            // Cells past the input's edge affect only outputs that are discarded, so any finite value is valid.
            const Index frame = minimum(origin.time + plan::get_mirrored_index(line / height, box.time, corner & 4),
                                        input_shape.time - 1);
            const Index y = minimum(origin.row + plan::get_mirrored_index(line % height, box.height, corner & 2),
                                    input_shape.height - 1);
            const Index x =
                minimum(origin.column + plan::get_mirrored_index(static_cast<int>(pair) % width, box.width, corner & 1),
                        input_shape.width - 1);
            const T* cell = input + ((frame * input_shape.height + y) * input_shape.width + x) * channel_count;
            if (channel_count % lane_count != 0) {
                values[corner] =
                    Lanes<T>::generate([&](int i) { return channel + i < channel_count ? cell[channel + i] : T(0); });
            } else if (channel < channel_count) {
                values[corner] = *reinterpret_cast<const Lanes<T>*>(cell + channel);
            }
        }
        apply_butterfly<ButterflyKind::fold>(values);
        DORSAL_GPU_UNROLL
        for (int parity = 0; parity < 8; ++parity)
            output[(parity * grid.outer + pair) * grid.inner + index] = values[parity];
    }
};

/// Transforms along columns into shared memory, and from there along time. A block takes one parity, one row and a
/// few Lanes of signals. The input's signals form a matrix, of which only some columns may be taken.
template <class T>
struct TransformPlanesKernel : LaunchBounds<256, 2> {
    using Vector = Lanes<T>;

    const Vector* input;  ///< At the first column that is taken.
    Vector* output;
    AxisMatrices<T> columns;
    AxisMatrices<T> time;
    int row_count;
    int run_count;                           ///< The rows of the matrix of signals.
    int run_length;                          ///< Vectors taken from each.
    int input_pitch;                         ///< Vectors between two of them.
    int block_width = choose_block_width();  ///< Vectors in a block.

    constexpr Index get_shared_bytes(int width) const {
        return Index{sizeof(Vector)} *
               (columns.get_vector_count() + time.get_vector_count() + time.input_count * columns.output_count * width);
    }
    constexpr int choose_block_width() const {
        int width = 8;
        while (width > 1 && (get_shared_bytes(width) > max_shared_bytes || width >= 2 * run_count * run_length))
            width /= 2;
        return width;
    }
    LaunchShape get_launch_shape() const {
        const int item_count = block_width * std::max(time.input_count * columns.get_chunk_count(),
                                                      columns.output_count * time.get_chunk_count());
        return {8 * row_count * ceil_div(Index{run_count} * run_length, block_width),
                static_cast<int>(std::min<Index>(round_up(item_count, warp_size), max_threads)),
                get_shared_bytes(block_width)};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const int signal_count = run_count * run_length;
        const int blocks_per_plane = (signal_count + block_width - 1) / block_width;
        const int plane = thread.block_index / blocks_per_plane;
        const int parity = plane / row_count;
        const int row = plane % row_count;
        const int lane = thread.index % block_width;
        const int signal = thread.block_index % blocks_per_plane * block_width + lane;
        const int first_item = thread.index / block_width;
        const int item_step = thread.block_size / block_width;

        Vector* column_matrix = thread.template get_shared<Vector>();
        Vector* time_matrix = column_matrix + columns.get_vector_count();
        Vector* staged = time_matrix + time.get_vector_count() + lane;
        columns.copy_matrices(thread, parity % 2, 1, column_matrix);
        time.copy_matrices(thread, parity / 4, 1, time_matrix);
        thread.synchronize();

        const int staged_line_size = columns.output_count * block_width;
        const Index input_step = Index{run_count} * input_pitch;
        const Vector* source = input + Index{signal / run_length} * input_pitch + signal % run_length;
        for (int item = first_item; signal < signal_count && item < time.input_count * columns.get_chunk_count();
             item += item_step) {
            const int t = item % time.input_count;
            const Index line = (parity * time.input_count + t) * row_count + row;
            columns.transform_line(column_matrix, item / time.input_count,
                                   source + line * columns.input_count * input_step, input_step,
                                   staged + t * staged_line_size, block_width);
        }
        thread.synchronize();

        const Index output_step = Index{row_count} * columns.output_count * signal_count;
        for (int item = first_item; signal < signal_count && item < columns.output_count * time.get_chunk_count();
             item += item_step) {
            const int x = item % columns.output_count;
            Vector* result = output + parity * time.output_count * output_step +
                             Index{row * columns.output_count + x} * signal_count + signal;
            time.transform_line(time_matrix, item / columns.output_count, staged + x * block_width, staged_line_size,
                                result, output_step);
        }
    }
};

/// Transforms all parities along rows into shared memory, for one time, one column and a few signals.
template <class T>
struct RowTransform {
    using Vector = Lanes<T>;
    static constexpr int thread_count = 128;
    static constexpr int block_width = 8;  ///< In Vectors.
    static constexpr int signals_per_block = block_width * Vector::size;
    static constexpr int row_step = thread_count / signals_per_block;

    const Vector* input;
    AxisMatrices<T> rows;
    int time_count;
    int column_count;
    int signal_count;  ///< A multiple of Vector::size.

    /// After the transform, a thread takes one signal, in every row_step'th row.
    struct Position {
        int time;
        int column;
        int signal;
        int first_row;
    };

    constexpr int get_blocks_per_line() const { return (signal_count + signals_per_block - 1) / signals_per_block; }
    LaunchShape get_launch_shape() const {
        return {Index{time_count} * column_count * get_blocks_per_line(), thread_count,
                Index{sizeof(Vector)} * (8 * rows.output_count * block_width + 2 * rows.get_vector_count())};
    }

    template <class Thread>
    DORSAL_DEVICE Position run(const Thread& thread) const {
        const int line = thread.block_index / get_blocks_per_line();
        const int first_signal = thread.block_index % get_blocks_per_line() * signals_per_block;
        const Position position{line / column_count, line % column_count,
                                first_signal + thread.index % signals_per_block, thread.index / signals_per_block};
        Vector* staged = thread.template get_shared<Vector>();
        Vector* matrices = staged + 8 * rows.output_count * block_width;
        rows.copy_matrices(thread, 0, 2, matrices);
        thread.synchronize();
        const int vector_count = signal_count / Vector::size;
        const int lane = thread.index % block_width;
        const int vector = first_signal / Vector::size + lane;
        const Index step = Index{column_count} * vector_count;
        for (int item = thread.index / block_width; vector < vector_count && item < 8 * rows.get_chunk_count();
             item += thread_count / block_width) {
            // A warp's parities agree along rows, so its threads read the same coefficients.
            const int is_odd = item / 4 % 2;
            const int parity = item % 2 + 2 * is_odd + 4 * (item / 2 % 2);
            const Vector* source = input + Index{parity * time_count + position.time} * rows.input_count * step +
                                   Index{position.column} * vector_count + vector;
            rows.transform_line(matrices + is_odd * rows.get_vector_count(), item / 8, source, step,
                                staged + parity * rows.output_count * block_width + lane, block_width);
        }
        thread.synchronize();
        return position;
    }

    template <class Thread>
    DORSAL_DEVICE void load_parities(const Thread& thread, int row, T (&values)[8]) const {
        const T* staged = thread.template get_shared<T>() + row * signals_per_block + thread.index % signals_per_block;
        DORSAL_GPU_UNROLL
        for (int parity = 0; parity < 8; ++parity)
            values[parity] = staged[parity * rows.output_count * signals_per_block];
    }
};

/// Spectra are frequencies x 4 signs x channel steps x `pitch` boxes x channels_per_step complex values.
template <class T>
struct SpectraView {
    static constexpr int box_size = 2 * channels_per_step;  ///< Values of one box in one step.

    T* values;
    int pitch;

    /// The same spectra from box `first` on.
    SpectraView skip_boxes(Index first) const { return {values + first * box_size, pitch}; }
};

/// The last step of the forward transform.
template <class T>
struct FinishSpectraKernel : LaunchBounds<RowTransform<T>::thread_count, 4> {
    RowTransform<T> transform;
    int box_count;
    SpectraView<T> spectra;

    LaunchShape get_launch_shape() const { return transform.get_launch_shape(); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const auto position = transform.run(thread);
        if (position.signal >= transform.signal_count) return;
        const int step_size = box_count * channels_per_step;
        const Index sign_size = Index{transform.signal_count / box_count} * spectra.pitch;
        auto* result = reinterpret_cast<Lanes<T, 2>*>(spectra.values) +
                       position.signal / step_size * spectra.pitch * channels_per_step + position.signal % step_size;
        for (int row = position.first_row; row < transform.rows.output_count; row += RowTransform<T>::row_step) {
            T values[8];
            transform.load_parities(thread, row, values);
            apply_butterfly<ButterflyKind::to_frequencies>(values);
            const Index frequency =
                (position.time * transform.rows.output_count + row) * transform.column_count + position.column;
            DORSAL_GPU_UNROLL
            for (int sign = 0; sign < 4; ++sign) {
                result[(4 * frequency + sign) * sign_size] =
                    Lanes<T, 2>::generate([&](int part) { return values[2 * sign + part]; });
            }
        }
    }
};

/// The outputs that a tile owns, for one bank. Each range starts at the tile's origin.
struct TileOutputs {
    Range rows;
    Range columns;
};

/// The last step of the inverse transform, with normalisation and pooling. The signals are tiles x `run_length`
/// filters, starting at `first_filter`; those outside `filters` are ignored.
template <class T>
struct PoolSpectralKernel : LaunchBounds<RowTransform<T>::thread_count, 4> {
    RowTransform<T> transform;
    Shape box;  ///< The outputs that a tile holds.
    int run_length;
    int first_filter;
    Range filters;
    const TileOutputs* tiles;
    const Index* frames;              ///< Tiles x box.time: each output frame, or -1.
    const PatchNorm<T>* patch_norms;  ///< Null unless the response is normalised.
    bool pools_whole_frames;          ///< Whether every target pools whole frames.
    BankView<T> bank;

    LaunchShape get_launch_shape() const { return transform.get_launch_shape(); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const auto position = transform.run(thread);
        const int filter = first_filter + position.signal % run_length;
        if (position.signal >= transform.signal_count || !filters.contains(filter)) return;
        const int tile_index = position.signal / run_length;
        const TileOutputs tile = tiles[tile_index];
        const T gain = bank.get_gain(filter);
        const T bias = bank.get_bias(filter);
        // Bit 1 of a line's index selects the mirrored time, and bit 0 the mirrored column.
        Line lines[4];
        DORSAL_GPU_UNROLL
        for (int index = 0; index < 4; ++index) {
            Line& line = lines[index];
            line.frame = frames[tile_index * box.time + plan::get_mirrored_index(position.time, box.time, index & 2)];
            line.column = tile.columns.begin + plan::get_mirrored_index(position.column, box.width, index & 1);
            line.row_count = line.frame >= 0 && line.column < tile.columns.end ? static_cast<int>(tile.rows.size()) : 0;
            line.first_patch = (line.frame * bank.output_height + tile.rows.begin) * bank.output_width + line.column;
            line.max_response = -std::numeric_limits<T>::infinity();
        }
        for (int pair = position.first_row; pair < transform.rows.output_count; pair += RowTransform<T>::row_step) {
            T values[8];
            transform.load_parities(thread, pair, values);
            apply_butterfly<ButterflyKind::fold>(values);
            PatchNorm<T> norms[8] = {};
            DORSAL_GPU_UNROLL
            for (int corner = 0; corner < 8; ++corner) {
                const Line& line = lines[corner / 4 * 2 + corner % 2];
                const int y = get_row(pair, corner);
                if (patch_norms != nullptr && y < line.row_count)
                    norms[corner] = patch_norms[line.first_patch + y * bank.output_width];
            }
            DORSAL_GPU_UNROLL
            for (int corner = 0; corner < 8; ++corner) {
                Line& line = lines[corner / 4 * 2 + corner % 2];
                values[corner] = bank.compute_response(values[corner] * gain + bias, norms[corner]);
                if (get_row(pair, corner) < line.row_count)
                    line.max_response = Maximum{}(line.max_response, values[corner]);
            }
            if (pools_whole_frames) continue;
            DORSAL_GPU_UNROLL
            for (int corner = 0; corner < 8; ++corner) {
                const Line& line = lines[corner / 4 * 2 + corner % 2];
                const int y = get_row(pair, corner);
                if (y < line.row_count)
                    merge_response(thread, {line.frame, tile.rows.begin + y, line.column}, filter, values[corner]);
            }
        }
        for (int target = 0; pools_whole_frames && target < bank.target_count; ++target) {
            DORSAL_GPU_UNROLL
            for (int index = 0; index < 4; index += 2) {
                if (lines[index].frame < 0) continue;
                merge_maximum(thread, bank.targets[target].get_cell(lines[index].frame, 0, 0) + filter,
                              Maximum{}(lines[index].max_response, lines[index + 1].max_response));
            }
        }
    }

private:
    /// A tile's outputs in one frame and one column.
    struct Line {
        Index frame;
        Index column;
        Index first_patch;
        int row_count;  ///< 0 if the tile does not own the line.
        T max_response;
    };

    DORSAL_DEVICE int get_row(int pair, int corner) const {
        return static_cast<int>(plan::get_mirrored_index(pair, box.height, corner & 2));
    }

    template <class Thread>
    DORSAL_DEVICE void merge_response(const Thread& thread, const Cell& cell, int filter, T value) const {
        DORSAL_GPU_PRAGMA(unroll 1)
        for (int index = 0; index < bank.target_count; ++index) {
            const Target<T>& target = bank.targets[index];
            const Range rows =
                target.axis.get_output_range({cell.row, cell.row + 1}, bank.output_height, target.shape.height);
            const Range columns =
                target.axis.get_output_range({cell.column, cell.column + 1}, bank.output_width, target.shape.width);
            DORSAL_GPU_PRAGMA(unroll 1)
            for (Index y = rows.begin; y < rows.end; ++y) {
                DORSAL_GPU_PRAGMA(unroll 1)
                for (Index x = columns.begin; x < columns.end; ++x)
                    merge_maximum(thread, target.get_cell(cell.time, y, x) + filter, value);
            }
        }
    }
};

}  // namespace dorsal::gpu
