#pragma once

#include "dorsal/core/index.hpp"
#include "dorsal/store/files.hpp"
#include "dorsal/video/ffmpeg.hpp"
#include "dorsal/video/image_tags.hpp"
#include "dorsal/video/orientation.hpp"

namespace dorsal::video::detail {

/// Decodes each frame of a file's main video stream once, in presentation order. Corruption throws; it is never
/// concealed.
class Decoder {
public:
    explicit Decoder(const Path& path) {
        open_file(path);
        const AVCodec* codec = nullptr;
        const int index = av_find_best_stream(file_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
        stream_ = file_->streams[check_ffmpeg_status(index, "the file has no video stream that FFmpeg can decode")];
        if ((stream_->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0)
            fail("the file has no video stream, only an attached cover image");
        require_indexed_frames();
        if (has_side_channel_alpha()) codec = find_alpha_decoder();
        codec_ = take_ownership(avcodec_alloc_context3(codec));
        check_ffmpeg_status(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), corruption_message);
        codec_->pkt_timebase = stream_->time_base;
        codec_->err_recognition = AV_EF_EXPLODE;
        check_ffmpeg_status(avcodec_open2(codec_.get(), codec, nullptr), "the video stream cannot be decoded");
    }

    /// Returns null at the end of the stream. The frame is valid until the next call.
    AVFrame* decode_next_frame() {
        int status = avcodec_receive_frame(codec_.get(), frame_.get());
        while (status == AVERROR(EAGAIN)) {
            send_next_packet();
            status = avcodec_receive_frame(codec_.get(), frame_.get());
        }
        if (status == AVERROR_EOF) return nullptr;
        check_ffmpeg_status(status, corruption_message);
        if (frame_->decode_error_flags != 0) fail("{} (a frame is incomplete)", corruption_message);
        if (!has_straight_alpha_ && frame_->format == AV_PIX_FMT_RGBA) frame_->format = AV_PIX_FMT_RGB0;
        return frame_.get();
    }

    /// Returns NaN if `frame` has no timestamp.
    double get_timestamp_seconds(const AVFrame& frame) const {
        return frame.best_effort_timestamp == AV_NOPTS_VALUE
                   ? std::nan("")
                   : static_cast<double>(frame.best_effort_timestamp) * av_q2d(stream_->time_base);
    }

    /// Returns the display duration of `frame`; 0 if the file does not store it.
    double get_duration_seconds(const AVFrame& frame) const {
#if LIBAVUTIL_VERSION_MAJOR >= 58
        return static_cast<double>(frame.duration) * av_q2d(stream_->time_base);
#else
        return static_cast<double>(frame.pkt_duration) * av_q2d(stream_->time_base);
#endif
    }

    double get_declared_frame_rate() const { return av_q2d(av_guess_frame_rate(file_.get(), stream_, nullptr)); }

    /// Returns a pixel's width divided by its height.
    double get_pixel_aspect_ratio(AVFrame& frame) const {
        const AVRational aspect = av_guess_sample_aspect_ratio(file_.get(), stream_, &frame);
        return aspect.num > 0 ? av_q2d(aspect) : 1;
    }

    /// Returns the rotation and reflection that a player applies to `frame`.
    Orientation get_orientation(const AVFrame& frame) const {
        if (exif_orientation_) return Orientation::from_exif(*exif_orientation_);
        if (const std::int32_t* matrix = find_display_matrix(frame)) return Orientation::from_display_matrix(matrix);
        // FFmpeg 5 gives a WebP file's EXIF tags only as text.
        const AVDictionaryEntry* tag = av_dict_get(frame.metadata, "Orientation", nullptr, 0);
        return tag != nullptr ? Orientation::from_exif(std::strtol(tag->value, nullptr, 10)) : Orientation{};
    }

    /// Throws if the header declares a longer duration than was read. Call it after the last frame. No other check
    /// detects truncation at a frame boundary.
    void require_declared_length(double frame_interval) const {
        const std::string_view format = file_->iformat->name;
        double declared_duration = 0;
        double tolerance = 1.5 * frame_interval;
        if (format == "avi") {
            // FFmpeg shortens a truncated AVI's duration to match, but leaves its frame count.
            declared_duration = static_cast<double>(stream_->nb_frames) * av_q2d(stream_->time_base);
        } else if (format.starts_with("matroska") && file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM) {
            declared_duration = static_cast<double>(file_->duration) / AV_TIME_BASE;
            tolerance += 0.05;  // Audio may be padded.
        }
        if (declared_duration > max_end_time_ + tolerance)
            fail("the file is truncated: it ends after {:g} s, but its header declares {:g} s", max_end_time_,
                 declared_duration);
    }

private:
    static constexpr const char* corruption_message = "the file is truncated or corrupt";

    /// Returns the 3 x 3 matrix by which a player rotates and reflects `frame`; null if there is none.
    const std::int32_t* find_display_matrix(const AVFrame& frame) const {
        const AVFrameSideData* frame_matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
        if (frame_matrix != nullptr) return reinterpret_cast<const std::int32_t*>(frame_matrix->data);
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
        const AVCodecParameters& parameters = *stream_->codecpar;
        const AVPacketSideData* matrix = av_packet_side_data_get(
            parameters.coded_side_data, parameters.nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
        return matrix != nullptr ? reinterpret_cast<const std::int32_t*>(matrix->data) : nullptr;
#else
        return reinterpret_cast<const std::int32_t*>(
            av_stream_get_side_data(stream_, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
#endif
    }

    /// WebM stores the alpha channel of VP8 and VP9 as side data, which FFmpeg's native decoders ignore.
    bool has_side_channel_alpha() const {
        const AVDictionaryEntry* mode = av_dict_get(stream_->metadata, "alpha_mode", nullptr, 0);
        const AVCodecID codec = stream_->codecpar->codec_id;
        return mode != nullptr && std::string_view(mode->value) == "1" &&
               (codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9);
    }

    const AVCodec* find_alpha_decoder() const {
        const char* name = stream_->codecpar->codec_id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9";
        const AVCodec* codec = avcodec_find_decoder_by_name(name);
        if (codec == nullptr) fail("the alpha channel requires the decoder {}, which this FFmpeg build lacks", name);
        return codec;
    }

    void open_file(const Path& path) {
        open_input(path);
        // `path` is always a local file: never a URL, a playlist of URLs, or a numbered pattern.
        AVDictionary* options = nullptr;
        av_dict_set(&options, "protocol_whitelist", "file", 0);
        av_dict_set(&options, "pattern_type", "none", 0);
        AVFormatContext* file = nullptr;
        const int status = avformat_open_input(&file, ("file:" + path.string()).c_str(), nullptr, &options);
        av_dict_free(&options);
        check_ffmpeg_status(status, "the file is not a video or an image, or is truncated");
        file_.reset(file);
        // FFmpeg would render a text file as a video of a terminal.
        if (std::string_view(file->iformat->name) == "tty") fail("the file is text, not a video or an image");
        if (std::string_view(file->iformat->name) == "gif") require_gif_trailer(path);
        if (file->nb_streams > 0 && file->streams[0]->codecpar->codec_id == AV_CODEC_ID_WEBP) require_still_webp(path);
        check_ffmpeg_status(avformat_find_stream_info(file, nullptr), corruption_message);
    }

    /// A GIF declares no length, and FFmpeg decodes a partial frame without reporting an error.
    static void require_gif_trailer(const Path& path) {
        std::ifstream stream = open_input(path);
        if (stream.seekg(-1, std::ios::end).get() != ';') fail("the file is truncated: it lacks the GIF trailer byte");
    }

    /// FFmpeg's still-image decoder reports an animation as invalid data.
    static void require_still_webp(const Path& path) {
        constexpr unsigned animation_flag = 2;
        std::string header(21, '\0');  // The RIFF header, the first chunk's type and size, and its flags.
        open_input(path).read(header.data(), std::ssize(header));
        if (header.substr(8, 8) == "WEBPVP8X" && (static_cast<unsigned char>(header.back()) & animation_flag) != 0)
            fail("this FFmpeg build does not support animated WebP; convert the file to GIF, APNG or a video");
    }

    void require_indexed_frames() const {
        const int entry_count = avformat_index_get_entries_count(stream_);
        if (entry_count == 0 || file_->pb == nullptr) return;
        const AVIndexEntry& last_entry = *avformat_index_get_entry(stream_, entry_count - 1);
        const std::int64_t size = avio_size(file_->pb);
        if (last_entry.pos + last_entry.size > size)
            fail("the file is truncated: it has {} bytes, but its frames extend to byte {}", size,
                 last_entry.pos + last_entry.size);
    }

    void send_next_packet() {
        av_packet_unref(packet_.get());
        const int status = av_read_frame(file_.get(), packet_.get());
        if (status == AVERROR_EOF) {
            check_ffmpeg_status(avcodec_send_packet(codec_.get(), nullptr), corruption_message);
            return;
        }
        check_ffmpeg_status(status, corruption_message);
        const std::int64_t start = std::max(packet_->pts, packet_->dts);
        if (start != AV_NOPTS_VALUE) {
            max_end_time_ = std::max(max_end_time_, static_cast<double>(start + packet_->duration) *
                                                        av_q2d(file_->streams[packet_->stream_index]->time_base));
        }
        if (packet_->stream_index != stream_->index || packet_->size == 0) return;
        if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) fail("{} (a frame is incomplete)", corruption_message);
        if (codec_->codec_id == AV_CODEC_ID_TIFF) read_tiff_tags();
        if (codec_->codec_id == AV_CODEC_ID_PNG) {
            const std::span bytes(packet_->data, packet_->size);
            // Bytes after the IEND chunk arrive as another packet.
            const bool is_padding = std::string_view(file_->iformat->name) == "png_pipe" && packet_count_ > 0 &&
                                    !starts_with_bytes(bytes, png_signature);
            if (is_padding) return;
            exif_orientation_ = find_png_orientation(bytes);
        }
        ++packet_count_;
        check_ffmpeg_status(avcodec_send_packet(codec_.get(), packet_.get()), corruption_message);
    }

    /// The packet is a whole TIFF file, of which FFmpeg decodes the first page.
    void read_tiff_tags() {
        constexpr std::uint32_t unassociated_alpha = 2;
        check_ffmpeg_status(av_packet_make_writable(packet_.get()), corruption_message);
        TiffDirectory directory(std::span(packet_->data, packet_->size));
        if (directory.has_next_page())
            fail("this TIFF file is a stack of several pages, which is not supported; convert it to a video");
        exif_orientation_ = directory.find_value(TiffDirectory::orientation_tag);
        has_straight_alpha_ =
            directory.find_value(TiffDirectory::extra_samples_tag).value_or(unassociated_alpha) == unassociated_alpha;
        directory.remove_metadata_entries();
    }

    FfmpegPointer<AVFormatContext> file_;
    FfmpegPointer<AVCodecContext> codec_;
    FfmpegPointer<AVPacket> packet_ = take_ownership(av_packet_alloc());
    FfmpegPointer<AVFrame> frame_ = take_ownership(av_frame_alloc());
    AVStream* stream_ = nullptr;
    Index packet_count_ = 0;
    std::optional<std::uint32_t> exif_orientation_;
    bool has_straight_alpha_ = true;  ///< False if a fourth sample is not alpha, or alpha is premultiplied.
    double max_end_time_ = 0;         ///< The maximum end time of any stream's packets so far, in seconds.
};

}  // namespace dorsal::video::detail
