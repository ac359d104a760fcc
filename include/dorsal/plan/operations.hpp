#pragma once

#include <any>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "dorsal/core/feature_map.hpp"
#include "dorsal/core/host_device.hpp"

// The arguments of the backends' operations, with the index rules that all backends share.

namespace dorsal {

/// The mapping from output cells to the input cells that they pool, along one axis.
struct PoolAxis {
    Index window = 1;  ///< In cells of the finest pooled scale, or `whole`.
    Index stride = 1;
    Index scale_shift = 0;  ///< An input cell is 2^scale_shift times as wide as a cell of the finest scale.

    constexpr Range get_input_range(Index output_index, Index input_extent) const {
        if (window == whole) return {0, input_extent};
        const Index first = (output_index * stride) >> scale_shift;
        const Index last = (output_index * stride + window - 1) >> scale_shift;
        return {std::min(first, input_extent - 1), std::min(last + 1, input_extent)};
    }

    /// Returns the output cells whose windows overlap `inputs`.
    constexpr Range get_output_range(Range inputs, Index input_extent, Index output_extent) const {
        if (window == whole) return {0, output_extent};
        const Index first = ceil_div(std::max<Index>((inputs.begin << scale_shift) - window + 1, 0), stride);
        const Index end = inputs.end >= input_extent ? output_extent : ceil_div(inputs.end << scale_shift, stride);
        return Range{std::min(first, output_extent), std::min(end, output_extent)};
    }
};

/// A destination of filter responses, which are pooled over space, then merged by maximum into the channels of `map`
/// that start at `first_channel`.
template <class Buffer>
struct PoolTarget {
    FeatureMap<Buffer>* map = nullptr;
    Index first_channel = 0;
    PoolAxis axis{};  ///< For rows and for columns.
};

/// Output channel g is the maximum of input channels channel_indices[starts[g]] to channel_indices[starts[g + 1] - 1].
struct ChannelGroupIndices {
    std::vector<Index> starts{0};
    std::vector<Index> channel_indices{};

    Index get_group_count() const { return std::ssize(starts) - 1; }
};

enum class Rectifier { none, positive, absolute };

/// The response of a filter w to a patch x: rectify(w.x + bias), or if normalised,
/// rectify(w.x / sqrt((|w|^2 + filter_epsilon) (|x|^2 + patch_epsilon))).
struct ResponseOptions {
    bool normalised = false;
    Rectifier rectifier = Rectifier::none;
    double filter_epsilon = 0;
    double patch_epsilon = 0;
};

/// Returns 1 / sqrt(squared_norm), or 0 for an all-zero filter or patch with no epsilon.
template <class T>
DORSAL_HOST_DEVICE T compute_inverse_norm(T squared_norm) {
    return squared_norm > 0 ? 1 / std::sqrt(squared_norm) : 0;
}

/// Returns the number of window positions along an axis: 0 if `window` does not fit, `dynamic` if an argument is.
constexpr Index placements(Index extent, Index window, Index stride, Pad pad = Pad::none) {
    if (window == whole) return 1;
    if (extent == dynamic || window == dynamic || stride == dynamic) return dynamic;
    const Index max_origin = pad == Pad::none ? extent - window : extent - 1;
    return max_origin < 0 ? 0 : max_origin / stride + 1;
}

/// A bank of equally sized filters, applied by correlation.
struct FilterDescriptor {
    Index filter_count = 0;
    Window window{};
    Stride stride{};
    Pad pad = Pad::none;
    ResponseOptions response{};

    constexpr Shape infer_output(const Shape& input) const {
        return {.channels = filter_count,
                .time = placements(input.time, window.time, stride.time, pad),
                .height = placements(input.height, window.space, stride.space, pad),
                .width = placements(input.width, window.space, stride.space, pad)};
    }

    BatchLayout infer_output(const BatchLayout& input) const {
        BatchLayout layout;
        for (Index clip = 0; clip < input.clips(); ++clip) layout.append(infer_output(input.shape_of(clip)));
        return layout;
    }

    /// Returns the padding before the first cell of an axis, for a window of length `extent`.
    constexpr Index get_leading_padding(Index extent) const { return pad == Pad::none ? 0 : (extent - 1) / 2; }
};

/// Caches the data that a backend derives from filters, across batches in which the weights do not change.
struct FilterCache {
    /// A bank's `weights`, and the input's height and width if the entry depends on them.
    using Key = std::tuple<const void*, Index, Index>;

    Index free_bytes = 0;  ///< The remaining budget for large entries.
    std::map<Key, std::any> entries{};
};

template <class Buffer>
struct FilterBank {
    FilterDescriptor descriptor;
    const Buffer* weights = nullptr;  ///< filters x time x rows x columns x channels.
    const Buffer* bias = nullptr;     ///< May be null.
    std::vector<PoolTarget<Buffer>> targets{};
    FilterCache* cache = nullptr;  ///< May be null.
};

/// Along one axis, output i is the sum over k < tap_count of weights[i * tap_count + k] * input[first_indices[i] + k].
struct Resampling {
    Index tap_count = 0;
    std::vector<Index> first_indices{};
    std::vector<double> weights{};
};

}  // namespace dorsal
