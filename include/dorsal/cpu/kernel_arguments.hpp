#pragma once

#include <array>
#include <span>

#include "dorsal/plan/operations.hpp"
#include "dorsal/plan/parity_parts.hpp"

// The arguments of the per-instruction-set kernels, which receive only plain pointers and sizes.

namespace dorsal::cpu {

/// A row-major matrix with `step` values between the starts of consecutive rows.
template <class T>
struct StridedRows {
    T* data = nullptr;
    Index step = 0;
};

enum class StoreMode {
    assign,
    add,
    stream,  ///< A non-temporal store, for large results that will not be read soon.
};

/// Makes this thread's non-temporal stores visible to other threads.
inline void fence_streaming_stores() {
#ifdef __x86_64__
    asm volatile("sfence" ::: "memory");
#endif
}

/// c (m x n) = a (m x k) b (k x n).
template <class T>
struct GemmArguments {
    StridedRows<const T> a;
    StridedRows<const T> b;
    StridedRows<T> c;
    Index m = 0;
    Index n = 0;
    Index k = 0;
    StoreMode store_mode = StoreMode::assign;
    const T* prefetch_data = nullptr;  ///< `prefetch_size` values to prefetch during the product.
    Index prefetch_size = 0;
};

/// One step of tridiagonal reduction, on rows from `first_row`. `size` is a multiple of 8, and `u` is 0 before
/// `first_row`.
template <class T>
struct SymmetricUpdateArguments {
    StridedRows<T> matrix;
    Index size = 0;
    Index first_row = 0;
    const T* v = nullptr;
    const T* w = nullptr;
    const T* u = nullptr;
    T* p = nullptr;
};

enum class ReductionKind { maximum, sum };

/// A rectangle of one frame.
template <class T>
struct FrameBlock {
    T* data = nullptr;
    Range rows;
    Range columns;
    Index row_step = 0;
    Index cell_step = 0;
};

template <class T>
struct SpatialPoolArguments {
    FrameBlock<const T> input;
    FrameBlock<T> output;  ///< The window of each cell must overlap `input`.
    Index channel_count = 0;
    PoolAxis axis;
    Index frame_height = 0;  ///< Of the whole frame that `input` is part of.
    Index frame_width = 0;
    bool merge = false;             ///< Whether the output's existing values are included in the maximum.
    T* scratch = nullptr;           ///< The size of one input row.
    bool prefetches_input = false;  ///< Set if the input is too large to be in the cache.
};

template <class T>
struct ChannelPoolArguments {
    const T* input = nullptr;
    T* output = nullptr;
    Index cell_count = 0;
    Index channel_count = 0;
    Index group_count = 0;
    const Index* starts = nullptr;  ///< As in ChannelGroupIndices.
    const Index* channel_indices = nullptr;
    T* scratch = nullptr;  ///< 16 * (channel_count + group_count) values.
};

/// Converts dot products, positions x filters, to responses in place. `filter_count` is a multiple of the lane count.
template <class T>
struct ResponseArguments {
    StridedRows<T> values;
    Index position_count = 0;
    Index filter_count = 0;
    Rectifier rectifier = Rectifier::none;
    const T* gains = nullptr;  ///< For each filter.
    const T* biases = nullptr;
    const T* patch_scales = nullptr;  ///< For each position; null unless normalised.
    const T* patch_squared_norms = nullptr;
};

template <class T>
struct ButterflyArguments {
    std::array<const T*, 8> inputs;
    std::array<T*, 8> outputs;
    Index size = 0;
};

/// The last step of building a block of filters' spectra: the transform over time.
template <class T>
struct FilterSpectraArguments {
    const T* input = nullptr;    ///< space parity x frame pairs x channels x time parity x width.
    T* output = nullptr;         ///< frequencies x 4 x channels x (real, imaginary) x width.
    const T* cosines = nullptr;  ///< frequencies x frame pairs.
    const T* sines = nullptr;
    Index frequency_count = 0;
    Index frame_pair_count = 0;
    Index channel_count = 0;
    Index panel_width = 0;
};

/// For each tile, output = the sum over channels of input * conj(filter), at one frequency.
template <class T>
struct ComplexProductArguments {
    const T* input = nullptr;    ///< tiles x (real, imaginary) x channels.
    const T* filters = nullptr;  ///< channels x (real, imaginary) x width.
    StridedRows<T> output;       ///< tiles x (real, imaginary) x width.
    Index tile_count = 0;
    Index channel_count = 0;
    Index panel_width = 0;
};

/// The offsets, within the folded rows, of the two mirrored cells that one weight multiplies.
struct FoldedTap {
    Index lower_offset;
    Index upper_offset;
};

/// A bank's parts of one parity.
template <class T>
struct FoldedParity {
    Index part_count = 0;
    std::vector<FoldedTap> taps;
    std::vector<T> weights;  ///< taps x parts.
};

/// One output row of folded filtering, with one frame in each vector lane. `part_count` is a multiple of 3 and
/// `cell_count` of 4.
template <class T>
struct FoldedRowArguments {
    FrameBlock<const T> input;  ///< The window's rows. Each cell holds consecutive frames.
    Window window;
    Index cell_count = 0;
    const FoldedParity<T>* parities = nullptr;
    Index part_count = 0;  ///< Of all four parities.
    /// Part indices run over all four parities, and each sign is multiplied by the filter's gain.
    const std::array<plan::PartTerm<T>, 4>* terms = nullptr;
    Index filter_count = 0;
    Rectifier rectifier = Rectifier::none;
    const T* biases = nullptr;
    const T* patch_scales = nullptr;  ///< cells x lanes; null unless normalised.
    T* folded_rows = nullptr;         ///< Scratch: a line for each frame and row of the window.
    Index line_step = 0;
    T* part_sums = nullptr;  ///< Scratch: 4 cells x parts x lanes.
    T* output = nullptr;     ///< cells x filters x lanes.
};

}  // namespace dorsal::cpu
