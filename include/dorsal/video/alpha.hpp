#pragma once

#include <utility>

#include "dorsal/core/index.hpp"
#include "dorsal/video/scaler.hpp"

namespace dorsal::video::detail {

/// Composites frames on black at their source size, so that scaling cannot spread the colour of transparent pixels.
class AlphaCompositor {
public:
    /// The result is opaque RGB, and is valid until the next call.
    const AVFrame& composite(const AVFrame& frame) {
        const AVFrame& source = scaler_.scale(frame, frame.width, frame.height, AV_PIX_FMT_RGBA);
        if (!output_ || output_->width != frame.width || output_->height != frame.height)
            output_ = allocate_frame(frame.width, frame.height, AV_PIX_FMT_RGB24);
        for (Index y = 0; y < frame.height; ++y) {
            const std::uint8_t* input_row = source.data[0] + y * source.linesize[0];
            std::uint8_t* output_row = output_->data[0] + y * output_->linesize[0];
            for (Index x = 0; x < frame.width; ++x) {
                const int alpha = input_row[4 * x + 3];
                alpha_range_ = {std::min(alpha_range_.first, alpha), std::max(alpha_range_.second, alpha)};
                for (Index channel = 0; channel < 3; ++channel) {
                    const int level = (input_row[4 * x + channel] * alpha + 127) / 255;
                    output_row[3 * x + channel] = static_cast<std::uint8_t>(level);
                    max_level_ = std::max(max_level_, level);
                }
            }
        }
        return *output_;
    }

    /// Whether any frame so far was other than black after compositing.
    bool has_visible_pixels() const { return max_level_ > black_tolerance; }

    /// Throws if the frames so far contain a shape only in their alpha channel.
    void require_visible_content() const {
        if (!has_visible_pixels() && alpha_range_.second - alpha_range_.first > black_tolerance)
            fail(
                "the image is black on a transparent background (alpha {} to {}), and transparent pixels are also read "
                "as black; flatten its alpha channel onto the background that it was displayed on",
                alpha_range_.first, alpha_range_.second);
    }

private:
    static constexpr int black_tolerance = 8;  ///< In 8-bit levels; allows for the error of lossy codecs.

    FrameScaler scaler_;
    FfmpegPointer<AVFrame> output_;
    std::pair<int, int> alpha_range_{255, 0};
    int max_level_ = 0;
};

}  // namespace dorsal::video::detail
