#pragma once

#include <vector>

#include "dorsal/core/index.hpp"

namespace dorsal {

/// A layer's temporal receptive field: output frame i depends on input frames i * stride - before to i * stride +
/// after.
struct Reach {
    Index before = 0;
    Index after = 0;
    Index stride = 1;
    bool whole_clip = false;

    /// With `whole_clip`: any range of input frames may be replaced by its maximum, so a long clip need not be stored.
    bool is_max_reducible = false;

    /// Returns the receptive field of this layer followed by `next`.
    constexpr Reach compose_sequential(const Reach& next) const {
        if (whole_clip || next.whole_clip) return {.whole_clip = true};
        return {before + next.before * stride, after + next.after * stride, stride * next.stride};
    }

    /// Returns the receptive field of this layer and `other` applied to the same input.
    constexpr Reach compose_parallel(const Reach& other) const {
        if (whole_clip || other.whole_clip || stride != other.stride) return {.whole_clip = true};
        return {std::max(before, other.before), std::max(after, other.after), stride};
    }

    constexpr bool operator==(const Reach&) const = default;
};

namespace plan {

/// A segment of a long clip. Boundary effects invalidate the output frames outside `valid_outputs`.
struct Chunk {
    Range input;
    Range valid_outputs;  ///< Relative to the chunk's first output frame. In the last chunk, it extends past the end.
};

/// Returns overlapping chunks of about `capacity` frames, whose valid outputs concatenate to those of the whole clip.
inline std::vector<Chunk> split_into_chunks(Index frame_count, const Reach& reach, Index capacity) {
    const Index overlap = ceil_div(reach.before, reach.stride);
    const Index max_outputs_per_chunk = std::max<Index>((capacity - reach.after) / reach.stride - overlap, 1);
    const Index output_count = ceil_div(frame_count, reach.stride);
    const Index outputs_per_chunk = ceil_div(output_count, ceil_div(output_count, max_outputs_per_chunk));
    std::vector<Chunk> result;
    for (Index first_output = 0;; first_output += outputs_per_chunk) {
        const Index first_computed = std::max<Index>(first_output - overlap, 0);
        const Index end_output = first_output + outputs_per_chunk;
        if (end_output * reach.stride + reach.after >= frame_count) {
            result.push_back(
                {{first_computed * reach.stride, frame_count}, {first_output - first_computed, frame_count}});
            return result;
        }
        result.push_back({{first_computed * reach.stride, (end_output - 1) * reach.stride + reach.after + 1},
                          {first_output - first_computed, end_output - first_computed}});
    }
}

}  // namespace plan
}  // namespace dorsal
