#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <memory>

#include "dorsal/core/error.hpp"

namespace dorsal::video {

/// Disables FFmpeg's logging for the whole process. dorsal's error messages include the cause.
inline void silence_ffmpeg() {
    av_log_set_level(AV_LOG_QUIET);
}

namespace detail {

struct FfmpegDeleter {
    void operator()(AVFormatContext* file) const { avformat_close_input(&file); }
    void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <class T>
using FfmpegPointer = std::unique_ptr<T, FfmpegDeleter>;

template <class T>
FfmpegPointer<T> take_ownership(T* pointer) {
    if (pointer == nullptr) throw std::bad_alloc();
    return FfmpegPointer<T>(pointer);
}

/// Returns `status` if it is non-negative, and otherwise throws an `ErrorType` that includes FFmpeg's description of
/// it.
template <class ErrorType = InputError>
int check_ffmpeg_status(int status, const char* failure_message) {
    if (status >= 0) return status;
    std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
    av_strerror(status, cause.data(), cause.size());
    fail<ErrorType>("{} ({})", failure_message, cause.data());
}

}  // namespace detail
}  // namespace dorsal::video
