#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/store/files.hpp"
#include "dorsal/video/ffmpeg.hpp"

namespace dorsal::video {
namespace detail {

inline void encode_clip(const Path& path, const Clip& clip, double frame_rate) {
    constexpr const char* failure_message = "FFmpeg cannot encode the clip";
    const auto height = static_cast<int>(clip.shape.height);
    const auto width = static_cast<int>(clip.shape.width);
    AVFormatContext* raw_context = nullptr;
    check_ffmpeg_status(avformat_alloc_output_context2(&raw_context, nullptr, "mp4", nullptr), failure_message);
    const std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> file(raw_context, [](AVFormatContext* context) {
        avio_closep(&context->pb);
        avformat_free_context(context);
    });
    const AVCodec* h264 = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (h264 == nullptr) fail<FileError>("this FFmpeg build has no H.264 encoder");
    const FfmpegPointer<AVCodecContext> codec = take_ownership(avcodec_alloc_context3(h264));
    const FfmpegPointer<AVFrame> frame = take_ownership(av_frame_alloc());
    codec->width = width;
    codec->height = height;
    codec->pix_fmt = AV_PIX_FMT_YUV420P;
    frame->width = width;
    frame->height = height;
    frame->format = codec->pix_fmt;
    codec->colorspace = AVCOL_SPC_SMPTE170M;
    codec->framerate = av_d2q(frame_rate, 100'000);
    codec->time_base = av_inv_q(codec->framerate);
    codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    // The output must be deterministic. With a constant rate factor or several threads, x264's is not.
    codec->thread_count = 1;
    av_opt_set(codec->priv_data, "qp", "10", 0);
    av_opt_set(codec->priv_data, "preset", "veryfast", 0);
    check_ffmpeg_status(avcodec_open2(codec.get(), h264, nullptr), failure_message);
    check_ffmpeg_status(av_frame_get_buffer(frame.get(), 0), failure_message);
    AVStream* stream = avformat_new_stream(file.get(), nullptr);
    if (stream == nullptr) throw std::bad_alloc();
    stream->time_base = codec->time_base;
    check_ffmpeg_status(avcodec_parameters_from_context(stream->codecpar, codec.get()), failure_message);
    check_ffmpeg_status<FileError>(avio_open(&file->pb, ("file:" + path.string()).c_str(), AVIO_FLAG_WRITE),
                                   failure_message);
    check_ffmpeg_status<FileError>(avformat_write_header(file.get(), nullptr), failure_message);

    const FfmpegPointer<AVPacket> packet = take_ownership(av_packet_alloc());
    const auto encode_frame = [&](const AVFrame* input_frame) {
        check_ffmpeg_status(avcodec_send_frame(codec.get(), input_frame), failure_message);
        while (avcodec_receive_packet(codec.get(), packet.get()) == 0) {
            packet->duration = 1;
            av_packet_rescale_ts(packet.get(), codec->time_base, stream->time_base);
            check_ffmpeg_status<FileError>(av_interleaved_write_frame(file.get(), packet.get()), failure_message);
        }
    };
    const FfmpegPointer<SwsContext> scaler =
        take_ownership(sws_getContext(width, height, AV_PIX_FMT_RGB24, width, height, codec->pix_fmt,
                                      SWS_BICUBIC | SWS_ACCURATE_RND, nullptr, nullptr, nullptr));
    std::vector<std::uint8_t> bytes(3 * clip.shape.height * clip.shape.width + AV_INPUT_BUFFER_PADDING_SIZE);
    const std::array<const std::uint8_t*, 4> planes{bytes.data()};
    const std::array<int, 4> strides{3 * width};
    ClipWindow window(clip);
    for (frame->pts = 0; frame->pts < clip.shape.time; ++frame->pts) {
        auto destination = bytes.begin();
        for (const float value : window.read({frame->pts, frame->pts + 1}))
            destination = std::fill_n(destination, 3 / clip.shape.channels, ByteScale{}.quantize(value));
        check_ffmpeg_status(av_frame_make_writable(frame.get()), failure_message);
        check_ffmpeg_status(
            sws_scale(scaler.get(), planes.data(), strides.data(), 0, height, frame->data, frame->linesize),
            failure_message);
        encode_frame(frame.get());
    }
    encode_frame(nullptr);
    check_ffmpeg_status<FileError>(av_write_trailer(file.get()), failure_message);
    check_ffmpeg_status<FileError>(avio_closep(&file->pb), failure_message);
}

}  // namespace detail

/// Returns an output file for write_atomically: a grey or colour clip as H.264 in MP4, which players and browsers
/// support.
inline OutputFile make_video_file(Path path, Clip clip, double frame_rate) {
    const Shape& shape = clip.shape;
    if ((shape.channels != 1 && shape.channels != 3) || shape.height % 2 != 0 || shape.width % 2 != 0 ||
        !(frame_rate > 0))
        fail(
            "{}: a video requires a frame rate > 0, even height and width, and 1 or 3 channels; got frame rate {:g} "
            "and {}",
            path.string(), frame_rate, format_shape(shape));
    return {std::move(path), {}, [clip = std::move(clip), frame_rate](const Path& temporary_path) {
                detail::encode_clip(temporary_path, clip, frame_rate);
            }};
}

}  // namespace dorsal::video
