#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/store/frame_store.hpp"

namespace dorsal {

/// Control conditions that preserve the content of a video's frames and disrupt its motion.
enum class FrameOrder { intact, reversed, shuffled, frozen };

inline constexpr std::array<std::string_view, 4> frame_order_names{"intact", "reversed", "shuffled", "frozen"};

/// `FrameOrder::frozen` repeats the middle frame. While the clip is open, its frames are stored as bytes in a file in
/// `scratch_directory`, so memory use does not grow with its length.
inline Clip reorder_frames(const Clip& clip, FrameOrder order, Seed seed, const Path& scratch_directory) {
    if (order == FrameOrder::intact) return clip;
    return {clip.name, clip.shape, [=]() -> FrameReader {
                std::vector<Index> frame_indices = make_indices(clip.shape.time);
                if (order == FrameOrder::reversed) std::ranges::reverse(frame_indices);
                if (order == FrameOrder::shuffled) Random(seed).shuffle(frame_indices);
                if (order == FrameOrder::frozen) std::ranges::fill(frame_indices, clip.shape.time / 2);
                return [frame_indices,
                        store = std::make_shared<FrameStore>(std::vector{clip}, std::vector{ByteScale{}},
                                                             scratch_directory, 1),
                        position = std::size_t{0}](std::span<float> frame) mutable {
                    const std::vector<float> values =
                        store->read(0, {frame_indices[position], frame_indices[position] + 1});
                    std::ranges::copy(values, frame.begin());
                    ++position;
                };
            }};
}

}  // namespace dorsal
