#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dorsal/core/shape.hpp"

namespace dorsal {

/// Each call writes the next frame, as height x width x channels. Grey values are in [0, 1].
using FrameReader = std::function<void(std::span<float> frame)>;

/// A clip of known shape that can be read from its first frame any number of times, from any thread.
/// It need not be in memory: decoders and renderers produce frames on demand.
struct Clip {
    std::string name;
    Shape shape;
    std::function<FrameReader()> open;
};

/// The preprocessing that converts files to a model's input. It is stored with the model.
struct Preparation {
    Index longest_side = 192;  ///< In pixels. Frames are downscaled to this, never upscaled, at their aspect ratio.
    double frame_rate = 0;     ///< Frames per second, resampled by timestamp. 0 keeps each file's rate.

    void validate() const {
        if (longest_side < 1) fail("the longest side must be at least 1 pixel; got {}", longest_side);
        if (!(frame_rate >= 0 && frame_rate <= 100'000))
            fail("the frame rate must be from 0 to 100000; got {:g}", frame_rate);
    }

    bool operator==(const Preparation&) const = default;
};

enum class FlowMethod { lucas_kanade, farneback, dis };

inline constexpr std::array<std::string_view, 3> flow_method_names{"lucas-kanade", "farneback", "dis"};

/// Options for computing a model's optical flow.
struct FlowOptions {
    FlowMethod method = FlowMethod::lucas_kanade;
    /// In pixels. Frames are downscaled to this first; 0 keeps their size. Flow is always in the source file's pixels.
    Index longest_side = 0;
};

/// 8-bit quantization: a value v is stored as the byte nearest to zero_point + gain * v.
struct ByteScale {
    float zero_point = 0;
    float gain = 255;
    bool saturates = false;  ///< Whether out-of-range values are clamped. If false, they are an error.

    unsigned char quantize(float value) const {
        return static_cast<unsigned char>(std::clamp(gain * value + (zero_point + 0.5F), 0.0F, 255.0F));
    }
    float dequantize(unsigned char byte) const { return (static_cast<float>(byte) - zero_point) / gain; }
};

/// Returns a clip that owns `values`, whose layout is time x height x width x channels.
inline Clip make_clip(std::string name, const Shape& shape, std::vector<float> values) {
    if (!shape.is_known() || shape.size() != std::ssize(values)) {
        fail("{}: {} values do not match the shape {}", name, values.size(), format_shape(shape));
    }
    const auto shared_values = std::make_shared<const std::vector<float>>(std::move(values));
    return {std::move(name), shape, [shared_values]() -> FrameReader {
                return [shared_values, offset = std::size_t{0}](std::span<float> frame) mutable {
                    std::copy_n(shared_values->data() + offset, frame.size(), frame.data());
                    offset += frame.size();
                };
            }};
}

/// Returns a clip copied from an xtensor array: rows x columns, time x rows x columns, or
/// time x rows x columns x channels.
template <class Array>
Clip make_clip(std::string name, const Array& array) {
    const std::vector<Index> extents(array.shape().begin(), array.shape().end());
    if (extents.size() < 2 || extents.size() > 4)
        fail("{}: a clip must have 2 to 4 axes; got {}", name, extents.size());
    const Shape shape = extents.size() == 2
                            ? Shape{1, 1, extents[0], extents[1]}
                            : Shape{extents.size() == 4 ? extents[3] : 1, extents[0], extents[1], extents[2]};
    return make_clip(std::move(name), shape, {array.begin(), array.end()});
}

/// Returns the first `frame_count` frames of `clip`. A shorter clip is padded by repeating its last frame.
inline Clip pad_or_truncate_clip(Clip clip, Index frame_count) {
    clip.open = [open = std::move(clip.open), source_frame_count = clip.shape.time]() -> FrameReader {
        return [read_frame = open(), remaining_count = source_frame_count,
                last_frame = std::vector<float>()](std::span<float> frame) mutable {
            --remaining_count;
            if (remaining_count >= 0) read_frame(frame);
            if (remaining_count == 0) last_frame.assign(frame.begin(), frame.end());
            if (remaining_count < 0) std::ranges::copy(last_frame, frame.begin());
        };
    };
    clip.shape.time = frame_count;
    return clip;
}

/// A sliding window over a clip. Successive frame ranges may overlap. Indices past the end give the last frame.
class ClipWindow {
public:
    explicit ClipWindow(const Clip& clip) : clip_(&clip), frame_reader_(clip.open()) {}

    /// `frames.begin` and `frames.end` must not decrease between calls. The result is valid until the next call.
    std::span<const float> read(Range frames) {
        const Index frame_element_count = clip_->shape.get_frame_size();
        const Index overlap_count = std::max<Index>(buffered_frames_.end - frames.begin, 0);
        values_.erase(values_.begin(), values_.end() - overlap_count * frame_element_count);
        values_.reserve(frames.size() * frame_element_count);
        last_frame_.resize(frame_element_count);
        for (Index frame = buffered_frames_.end; frame < frames.end; ++frame) {
            if (frame < clip_->shape.time) read_next_frame(frame);
            if (frame >= frames.begin) values_.insert(values_.end(), last_frame_.begin(), last_frame_.end());
        }
        buffered_frames_ = frames;
        return values_;
    }

private:
    void read_next_frame(Index frame) {
        frame_reader_(last_frame_);
        if (!std::ranges::all_of(last_frame_, [](float value) { return std::isfinite(value); })) {
            fail("{}: frame {} contains NaN or infinite values", clip_->name, frame + 1);
        }
    }

    const Clip* clip_;
    FrameReader frame_reader_;
    Range buffered_frames_;
    std::vector<float> values_;
    std::vector<float> last_frame_;
};

}  // namespace dorsal
