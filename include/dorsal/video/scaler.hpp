#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "dorsal/video/ffmpeg.hpp"

namespace dorsal::video::detail {

inline const AVPixFmtDescriptor& get_pixel_format_descriptor(const AVFrame& frame) {
    return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

inline bool has_alpha(const AVFrame& frame) {
    return (get_pixel_format_descriptor(frame).flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

inline bool is_yuv(const AVFrame& frame) {
    const AVPixFmtDescriptor& descriptor = get_pixel_format_descriptor(frame);
    return descriptor.nb_components >= 3 && (descriptor.flags & AV_PIX_FMT_FLAG_RGB) == 0;
}

inline FfmpegPointer<AVFrame> allocate_frame(int width, int height, AVPixelFormat format) {
    FfmpegPointer<AVFrame> frame = take_ownership(av_frame_alloc());
    frame->format = format;
    frame->width = width;
    frame->height = height;
    check_ffmpeg_status(av_frame_get_buffer(frame.get(), 0), "a frame cannot be allocated");
    return frame;
}

/// Returns the Y'CbCr matrix of `frame`: BT.601 if it is unspecified, and for frames that are not Y'CbCr.
inline AVColorSpace get_colour_matrix(const AVFrame& frame) {
    if (!is_yuv(frame)) return AVCOL_SPC_BT470BG;
    switch (frame.colorspace) {
        case AVCOL_SPC_RGB:
        case AVCOL_SPC_UNSPECIFIED:
        case AVCOL_SPC_RESERVED:
        case AVCOL_SPC_BT470BG:
        case AVCOL_SPC_SMPTE170M:
            return AVCOL_SPC_BT470BG;
        case AVCOL_SPC_BT709:
        case AVCOL_SPC_FCC:
        case AVCOL_SPC_SMPTE240M:
        case AVCOL_SPC_BT2020_NCL:
            return frame.colorspace;
        default:
            fail("the colour matrix (code {} of ITU-T H.273) is not supported; convert the file to BT.709",
                 static_cast<int>(frame.colorspace));
    }
}

/// Scales frames to one size and one full-range pixel format, grey or RGB, by each frame's own matrix and range.
class FrameScaler {
public:
    /// The result is valid until the next call.
    const AVFrame& scale(const AVFrame& frame, int width, int height, AVPixelFormat format) {
        const Settings settings{frame.width,      frame.height, frame.format, frame.color_range,
                                frame.colorspace, width,        height,       format};
        if (stages_.empty() || settings != settings_) plan_stages(frame, width, height, format);
        settings_ = settings;
        const AVFrame* input = &frame;
        for (const auto& [context, output] : stages_) {
            check_ffmpeg_status(sws_scale(context.get(), input->data, input->linesize, 0, input->height, output->data,
                                          output->linesize),
                                conversion_failure_message);
            input = output.get();
        }
        return *stages_.back().output;
    }

private:
    using Settings = std::tuple<int, int, int, AVColorRange, AVColorSpace, int, int, AVPixelFormat>;
    static constexpr const char* conversion_failure_message = "the pixel format cannot be converted";

    struct Stage {
        FfmpegPointer<SwsContext> context;
        FfmpegPointer<AVFrame> output;
    };

    /// For a larger ratio, libswscale chains two scalers of its own, which ignore the source's range.
    static constexpr int max_ratio = 32;

    void plan_stages(const AVFrame& frame, int width, int height, AVPixelFormat format) {
        stages_.clear();
        const auto get_next_size = [](int size, int final_size) {
            return size > max_ratio * final_size ? size / (max_ratio / 4) : final_size;
        };
        const AVFrame* input = &frame;
        do {
            stages_.push_back(
                make_stage(*input, get_next_size(input->width, width), get_next_size(input->height, height), format));
            input = stages_.back().output.get();
        } while (input->width != width || input->height != height);
    }

    static Stage make_stage(const AVFrame& input, int width, int height, AVPixelFormat format) {
        Stage stage{take_ownership(sws_alloc_context()), allocate_frame(width, height, format)};
        const auto set_option = [&](const char* option, std::int64_t value) {
            check_ffmpeg_status(av_opt_set_int(stage.context.get(), option, value, 0), conversion_failure_message);
        };
        const bool is_colour = get_pixel_format_descriptor(*stage.output).nb_components >= 3;
        set_option("srcw", input.width);
        set_option("srch", input.height);
        set_option("src_format", input.format);
        set_option("src_range", input.color_range == AVCOL_RANGE_JPEG ? 1 : 0);
        set_option("dstw", width);
        set_option("dsth", height);
        set_option("dst_format", format);
        set_option("dst_range", 1);
        set_option("sws_flags",
                   SWS_BICUBIC | SWS_ACCURATE_RND | (is_colour ? SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP : 0));
        check_ffmpeg_status(sws_init_context(stage.context.get(), nullptr, nullptr), conversion_failure_message);
        if (is_colour) set_colour_matrix(*stage.context, get_colour_matrix(input));
        return stage;
    }

    static void set_colour_matrix(SwsContext& context, AVColorSpace matrix) {
        std::array<int*, 2> tables{};
        std::array<int, 5> settings{};
        auto& [source_range, range, brightness, contrast, saturation] = settings;
        if (sws_getColorspaceDetails(&context, tables.data(), &source_range, &tables[1], &range, &brightness, &contrast,
                                     &saturation) < 0)
            return;
        sws_setColorspaceDetails(&context, sws_getCoefficients(matrix), source_range, tables[1], range, brightness,
                                 contrast, saturation);
    }

    Settings settings_{};
    std::vector<Stage> stages_;
};

}  // namespace dorsal::video::detail
