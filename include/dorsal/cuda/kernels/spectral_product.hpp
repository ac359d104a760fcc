#pragma once

#include "dorsal/cuda/kernels/transforms.hpp"

namespace dorsal::gpu {

/// Rounds to the 11 significant bits that tensor cores read of a float32.
DORSAL_DEVICE float round_to_tf32(float value) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

/// At each frequency and sign, multiplies tiles x channels by the conjugate of channels x filters, and mixes the four
/// signs into eight parities: `products` is 8 x frequencies x tiles x product_pitch.
///
/// Float32 runs on tensor cores. Each operand is split into a high and a low TF32 part, and three of the four partial
/// products keep float32's accuracy. Blocks are persistent, and copy their operands several steps ahead.
template <class T>
struct SpectralProductKernel : LaunchBounds<256, 1> {
    using Vector = Lanes<T>;
    static constexpr int tiles_per_warp = 16;
    static constexpr int fragment_count = 16 / sizeof(T);  ///< Of 8 filters each, in a warp.
    static constexpr int filters_per_warp = 8 * fragment_count;
    static constexpr int block_filter_count = 2 * filters_per_warp;
    static constexpr int max_block_tile_count = 4 * tiles_per_warp;
    static constexpr int box_vectors = SpectraView<T>::box_size / Vector::size;
    static constexpr int stage_size = (max_block_tile_count + block_filter_count) * box_vectors;
    static constexpr int stage_count = 8;

    SpectraView<T> tiles;
    SpectraView<T> filters;
    T* products;
    int frequency_count;
    int step_count;  ///< Runs of channels_per_step channels.
    int tile_count;
    int filter_count;
    int product_pitch;  ///< A multiple of 8.
    bool tf32;          ///< Omits the low parts.
    int block_count;

    constexpr int get_tile_block_count() const {
        return (tile_count + max_block_tile_count - 1) / max_block_tile_count;
    }
    constexpr int get_filter_block_count() const {
        return (filter_count + block_filter_count - 1) / block_filter_count;
    }
    LaunchShape get_launch_shape() const {
        const Index warp_rows = ceil_div(tile_count, Index{get_tile_block_count()} * tiles_per_warp);
        return {block_count, static_cast<int>(warp_rows) * 2 * warp_size,
                Index{stage_count} * stage_size * Index{sizeof(Vector)}};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        Vector* stages = thread.template get_shared<Vector>();
        Prefetcher prefetcher = start_prefetching(thread, thread.block_index);
        for (int stage = 0; stage < stage_count - 1; ++stage) prefetch(thread, prefetcher, stages + stage * stage_size);
        const int warp = thread.index / warp_size;
        const int warp_tile = warp / 2 * tiles_per_warp;
        const int warp_filter = warp % 2 * filters_per_warp;
        int stage = 0;
        for (Index index = thread.block_index; index < get_item_count(); index += block_count) {
            const WorkItem item = get_item(thread, index);
            const bool is_active =
                item.first_tile + warp_tile < tile_count && item.first_filter + warp_filter < filter_count;
            Accumulators sums[4] = {};
            DORSAL_GPU_UNROLL
            for (int sign = 0; sign < 4; ++sign) {
                Accumulators corrections{};  // Accumulated separately, since tensor cores truncate each addition.
                DORSAL_GPU_PRAGMA(unroll 1)
                for (int step = 0; step < step_count; ++step) {
                    thread.template wait_for_copies<stage_count - 2>();
                    thread.synchronize();
                    prefetch(thread, prefetcher, stages + (stage + stage_count - 1) % stage_count * stage_size);
                    const Vector* operands = stages + stage * stage_size;
                    stage = (stage + 1) % stage_count;
                    if (!is_active) continue;
                    multiply(thread, operands + warp_tile * box_vectors,
                             operands + (max_block_tile_count + warp_filter) * box_vectors, sums[sign], corrections);
                }
                DORSAL_GPU_UNROLL
                for (int i = 0; i < 2 * fragment_count * 4; ++i) sums[sign][i] += corrections[i];
            }
            store(thread, sums, {item.frequency, item.first_tile + warp_tile, item.first_filter + warp_filter});
        }
    }

private:
    /// The tiles and filters of one block at one frequency.
    struct WorkItem {
        int frequency;
        int first_tile;
        int first_filter;
    };

    struct Prefetcher {
        Index item_index;
        int remaining_step_count;
        const Vector* tiles;
        const Vector* filters;
        int last_tile_vector;  ///< Rows past the end repeat it, and their products are discarded.
        int last_filter_vector;
    };

    /// A thread's part of its warp's real and imaginary products, as accumulator fragments.
    struct Accumulators {
        T parts[2][fragment_count][4];

        DORSAL_DEVICE T& operator[](int index) {
            return parts[index / 4 / fragment_count][index / 4 % fragment_count][index % 4];
        }
    };

    /// The filter in a column of a fragment. This order gives each thread runs of four adjacent filters.
    static constexpr int get_filter(int fragment, int column) {
        return fragment / 2 * 16 + column / 2 * 4 + fragment % 2 * 2 + column % 2;
    }

    constexpr Index get_item_count() const {
        return Index{frequency_count} * get_tile_block_count() * get_filter_block_count();
    }

    template <class Thread>
    DORSAL_DEVICE WorkItem get_item(const Thread& thread, Index index) const {
        const int block_tile_count = thread.block_size / (2 * warp_size) * tiles_per_warp;
        const auto row = static_cast<int>(index / get_filter_block_count());
        return {row / get_tile_block_count(), row % get_tile_block_count() * block_tile_count,
                static_cast<int>(index - Index{row} * get_filter_block_count()) * block_filter_count};
    }

    template <class Thread>
    DORSAL_DEVICE Prefetcher start_prefetching(const Thread& thread, Index item_index) const {
        if (item_index >= get_item_count()) return {};
        const WorkItem item = get_item(thread, item_index);
        const Index first_step = Index{item.frequency} * 4 * step_count;
        return {
            item_index,
            4 * step_count,
            reinterpret_cast<const Vector*>(tiles.values) + (first_step * tiles.pitch + item.first_tile) * box_vectors,
            reinterpret_cast<const Vector*>(filters.values) +
                (first_step * filters.pitch + item.first_filter) * box_vectors,
            (tile_count - item.first_tile) * box_vectors - 1,
            (filter_count - item.first_filter) * box_vectors - 1};
    }

    /// Starts the copies of the next step, and commits a group even when no step is left.
    template <class Thread>
    DORSAL_DEVICE void prefetch(const Thread& thread, Prefetcher& prefetcher, Vector* stage) const {
        if (prefetcher.remaining_step_count > 0) {
            DORSAL_GPU_UNROLL
            for (int part = 0; part < tiles_per_warp * box_vectors / (2 * warp_size); ++part) {
                const int i = part * thread.block_size + thread.index;
                thread.copy_async(stage + i, prefetcher.tiles + minimum(i, prefetcher.last_tile_vector));
            }
            DORSAL_GPU_PRAGMA(unroll 1)
            for (int i = thread.index; i < block_filter_count * box_vectors; i += thread.block_size) {
                thread.copy_async(stage + max_block_tile_count * box_vectors + i,
                                  prefetcher.filters + minimum(i, prefetcher.last_filter_vector));
            }
            prefetcher.tiles += tiles.pitch * box_vectors;
            prefetcher.filters += filters.pitch * box_vectors;
            --prefetcher.remaining_step_count;
            if (prefetcher.remaining_step_count == 0)
                prefetcher = start_prefetching(thread, prefetcher.item_index + block_count);
        }
        thread.commit_copies();
    }

    /// One step of a warp, in float64.
    template <class Thread>
    DORSAL_DEVICE static void multiply(const Thread& thread, const Lanes<double>* tile_rows,
                                       const Lanes<double>* filter_rows, Accumulators& sums,
                                       Accumulators& /*corrections*/) {
        const int lane = thread.index % warp_size;
        for (int channel = 0; channel < channels_per_step; ++channel) {
            DORSAL_GPU_UNROLL
            for (int i = 0; i < fragment_count * 4; ++i) {
                const Lanes<double> x = tile_rows[(lane / 4 + i % 4 / 2 * 8) * box_vectors + channel];
                const Lanes<double> w = filter_rows[get_filter(i / 4, lane % 4 * 2 + i % 2) * box_vectors + channel];
                sums.parts[0][i / 4][i % 4] += x[0] * w[0] + x[1] * w[1];
                sums.parts[1][i / 4][i % 4] += x[1] * w[0] - x[0] * w[1];
            }
        }
    }

    /// One step of a warp, in float32. The first index of an operand is its TF32 part, high or low.
    template <class Thread>
    DORSAL_DEVICE void multiply(const Thread& thread, const Lanes<float>* tile_rows, const Lanes<float>* filter_rows,
                                Accumulators& sums, Accumulators& corrections) const {
        const int lane = thread.index % warp_size;
        float x[2][2][2][4];  // For the real product: (re, im). For the imaginary one: (im, -re).
        DORSAL_GPU_UNROLL
        for (int half = 0; half < 2; ++half) {
            const Lanes<float> loaded = tile_rows[half * 8 * box_vectors + lane];
            DORSAL_GPU_UNROLL
            for (int i = 0; i < 4; ++i) {
                const float high = round_to_tf32(loaded[i]);
                const float parts[2] = {high, loaded[i] - high};
                DORSAL_GPU_UNROLL
                for (int part = 0; part < 2; ++part) {
                    x[part][0][i % 2][i / 2 * 2 + half] = parts[part];
                    x[part][1][1 - i % 2][i / 2 * 2 + half] = i % 2 == 0 ? -parts[part] : parts[part];
                }
            }
        }
        float w[2][2][fragment_count][2];
        DORSAL_GPU_UNROLL
        for (int fragment = 0; fragment < fragment_count; ++fragment) {
            const Lanes<float> loaded = filter_rows[get_filter(fragment, lane / 4) * box_vectors + lane % 4];
            DORSAL_GPU_UNROLL
            for (int i = 0; i < 4; ++i) {
                const float high = round_to_tf32(loaded[i]);
                w[0][i % 2][fragment][i / 2] = high;
                w[1][i % 2][fragment][i / 2] = loaded[i] - high;
            }
        }
        thread.multiply_fragments(x[0], w[0], sums.parts);
        if (tf32) return;
        thread.multiply_fragments(x[1], w[0], corrections.parts);
        thread.multiply_fragments(x[0], w[1], corrections.parts);
    }

    template <class Thread>
    DORSAL_DEVICE void store(const Thread& thread, const Accumulators (&sums)[4], const WorkItem& warp_item) const {
        const int lane = thread.index % warp_size;
        const Index parity_size = Index{frequency_count} * tile_count * product_pitch;
        DORSAL_GPU_UNROLL
        for (int run = 0; run < fragment_count; ++run) {
            const int fragment = run / 2 * 2;
            const int tile = warp_item.first_tile + lane / 4 + run % 2 * 8;
            const int filter = warp_item.first_filter + get_filter(fragment, lane % 4 * 2);
            if (tile >= tile_count || filter >= product_pitch) continue;
            Lanes<T, 4> values[8];
            DORSAL_GPU_UNROLL
            for (int part = 0; part < 8; ++part) {
                values[part] = Lanes<T, 4>::generate(
                    [&](int i) { return sums[part / 2].parts[part % 2][fragment + i / 2][run % 2 * 2 + i % 2]; });
            }
            apply_butterfly<ButterflyKind::to_parities>(values);
            T* result = products + (Index{warp_item.frequency} * tile_count + tile) * product_pitch + filter;
            DORSAL_GPU_UNROLL
            for (int parity = 0; parity < 8; ++parity)
                *reinterpret_cast<Lanes<T, 4>*>(result + parity * parity_size) = values[parity];
        }
    }
};

}  // namespace dorsal::gpu
