#pragma once

#include <span>

#include "dorsal/core/shape.hpp"
#include "dorsal/video/alpha.hpp"
#include "dorsal/video/display_transform.hpp"
#include "dorsal/video/orientation.hpp"

namespace dorsal::video::detail {

/// Scales and orients frames, and outputs standard-display RGB in [0, 1], or its BT.601 luma. Transparent pixels
/// become black.
class FrameConverter {
public:
    FrameConverter(const Shape& shape, Orientation orientation)
        : channels_(shape.channels), height_(shape.height), width_(shape.width), orientation_(orientation) {}

    void convert(const AVFrame& frame, std::span<float> output) {
        const AVFrame& opaque = has_alpha(frame) ? compositor_.composite(frame) : frame;
        const DisplayTransform transform(frame);
        const LevelMap levels = get_level_map(frame);
        if (!transform.is_identity()) {
            // libswscale widens samples by shifting them, so white is 255 x 256.
            constexpr float white = 65'280;
            copy_pixels<std::uint16_t, 3>(scale(opaque, AV_PIX_FMT_RGB48), output, [&](const std::uint16_t* pixel) {
                return transform.apply(levels.apply(read_colour(pixel) / white));
            });
        } else if (channels_ == 1 && get_colour_matrix(opaque) == AVCOL_SPC_BT470BG) {
            // The luma is already BT.601's, so the chroma planes need not be scaled.
            copy_pixels<std::uint16_t, 1>(scale(opaque, AV_PIX_FMT_GRAY16), output, [&](const std::uint16_t* pixel) {
                return levels.apply(Eigen::Array3f::Constant(static_cast<float>(*pixel) / 65'535));
            });
        } else {
            copy_pixels<std::uint8_t, 3>(scale(opaque, AV_PIX_FMT_RGB24), output, [&](const std::uint8_t* pixel) {
                return levels.apply(read_colour(pixel) / 255);
            });
        }
    }

private:
    /// Maps the levels of black and white to 0 and 1.
    struct LevelMap {
        float black = 0;
        float gain = 1;

        Eigen::Array3f apply(const Eigen::Array3f& levels) const { return ((levels - black) * gain).max(0).min(1); }
    };

    /// libswscale expands the limited range of Y'CbCr frames, but treats every grey frame as full range.
    static LevelMap get_level_map(const AVFrame& frame) {
        const bool is_limited_grey = get_pixel_format_descriptor(frame).nb_components == 1 && !has_alpha(frame) &&
                                     frame.color_range == AVCOL_RANGE_MPEG;
        return is_limited_grey ? LevelMap{16.0F / 255, 255.0F / 219} : LevelMap{};
    }

    template <class Sample>
    static Eigen::Array3f read_colour(const Sample* pixel) {
        return Eigen::Map<const Eigen::Array<Sample, 3, 1>>(pixel).template cast<float>();
    }

    const AVFrame& scale(const AVFrame& frame, AVPixelFormat format) {
        return scaler_.scale(frame, static_cast<int>(orientation_.transposed ? height_ : width_),
                             static_cast<int>(orientation_.transposed ? width_ : height_), format);
    }

    /// `get_colour` takes a pointer to a pixel's `SampleCount` samples.
    template <class Sample, Index SampleCount>
    void copy_pixels(const AVFrame& scaled, std::span<float> output, const auto& get_colour) const {
        const Index row_stride = scaled.linesize[0] / Index{sizeof(Sample)};
        const auto* pixels = reinterpret_cast<const Sample*>(scaled.data[0]);
        for (Index y = 0; y < height_; ++y) {
            const Index source_y = orientation_.flipped_vertically ? height_ - 1 - y : y;
            for (Index x = 0; x < width_; ++x) {
                const Index source_x = orientation_.flipped_horizontally ? width_ - 1 - x : x;
                const Eigen::Array3f colour =
                    get_colour(pixels + (orientation_.transposed ? source_x * row_stride + source_y * SampleCount
                                                                 : source_y * row_stride + source_x * SampleCount));
                float* target = &output[(y * width_ + x) * channels_];
                if (channels_ == 3) {
                    std::copy_n(colour.data(), 3, target);
                } else {
                    *target =
                        SampleCount == 1 ? colour[0] : 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
                }
            }
        }
    }

    Index channels_;
    Index height_;
    Index width_;
    Orientation orientation_;
    AlphaCompositor compositor_;
    FrameScaler scaler_;
};

}  // namespace dorsal::video::detail
