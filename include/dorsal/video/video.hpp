#pragma once

#include <mutex>
#include <numeric>

#include "dorsal/core/clip.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/core/progress.hpp"
#include "dorsal/video/converter.hpp"
#include "dorsal/video/decoder.hpp"

namespace dorsal::video {

/// The properties of a video or image file, as a player displays it.
struct VideoInfo {
    Path path;
    Index width = 0;  ///< After applying `orientation`, with square pixels.
    Index height = 0;
    Orientation orientation{};
    std::vector<double> times{};  ///< Each frame's presentation time, in seconds from the first.
    double frame_rate = 0;        ///< 0 for a still image.
    double duration = 0;          ///< In seconds, including the duration of the last frame.

    bool is_still() const { return times.size() == 1; }

    /// Calls `visit` with every member except `path`.
    static void visit_fields(auto& self, const auto& visit) {
        visit(self.width, self.height, self.orientation, self.times, self.frame_rate, self.duration);
    }
};

namespace detail {

/// Returns the mean rate of the frames at `times`. Gaps of missing frames are excluded if they are at most a third of
/// the intervals; otherwise the rate is variable. `times` must be increasing and have at least 2 elements.
inline double estimate_frame_rate(const std::vector<double>& times) {
    std::vector<double> intervals(times.size() - 1);
    for (std::size_t index = 0; index < intervals.size(); ++index) intervals[index] = times[index + 1] - times[index];
    std::ranges::sort(intervals);
    // One missing frame doubles an interval, less the rounding error of the timestamps.
    const auto first_gap = std::ranges::upper_bound(intervals, 1.75 * intervals[intervals.size() / 2]);
    if (3 * (intervals.end() - first_gap) <= std::ssize(intervals)) intervals.erase(first_gap, intervals.end());
    return static_cast<double>(intervals.size()) / std::reduce(intervals.begin(), intervals.end());
}

}  // namespace detail

/// Decodes the whole file, so that corruption is detected early and the frame count is exact.
inline VideoInfo probe(const Path& path) {
    return with_error_context(path.string(), [&] {
        detail::Decoder decoder(path);
        VideoInfo info{path};
        const double declared_rate = decoder.get_declared_frame_rate() > 0 ? decoder.get_declared_frame_rate() : 25;
        double first_timestamp = 0;
        double last_frame_duration = 0;
        double max_frame_interval = 1 / declared_rate;
        detail::AlphaCompositor compositor;
        while (AVFrame* frame = decoder.decode_next_frame()) {
            detail::get_colour_matrix(*frame);  // Throws if it is not supported.
            if (detail::has_alpha(*frame) && !compositor.has_visible_pixels()) compositor.composite(*frame);
            const double time = decoder.get_timestamp_seconds(*frame);
            last_frame_duration = decoder.get_duration_seconds(*frame);
            if (info.times.empty()) {
                first_timestamp = time;
                info.times.push_back(0);
                info.orientation = decoder.get_orientation(*frame);
                info.width = std::max<Index>(std::lround(frame->width * decoder.get_pixel_aspect_ratio(*frame)), 1);
                info.height = frame->height;
                if (info.orientation.transposed) std::swap(info.width, info.height);
            } else {
                // A frame whose timestamp is missing or not increasing follows at the declared interval.
                const double previous_time = info.times.back();
                info.times.push_back(time - first_timestamp > previous_time ? time - first_timestamp
                                                                            : previous_time + 1 / declared_rate);
                max_frame_interval = std::max(max_frame_interval, info.times.back() - previous_time);
            }
        }
        if (info.times.empty()) fail("the file is truncated or corrupt: no frame can be decoded");
        decoder.require_declared_length(max_frame_interval);
        compositor.require_visible_content();
        if (info.is_still()) return info;
        // Timestamps are often rounded, so the declared rate is the more exact. With a variable rate it is arbitrary.
        const double mean_rate = detail::estimate_frame_rate(info.times);
        info.frame_rate = std::abs(mean_rate / declared_rate - 1) < 0.02 ? declared_rate : mean_rate;
        info.duration = info.times.back() + std::max(last_frame_duration, 1 / std::max(declared_rate, mean_rate));
        return info;
    });
}

inline std::vector<VideoInfo> probe(const std::vector<Path>& paths, const Progress& progress = {},
                                    int thread_count = get_default_thread_count()) {
    for (const Path& path : paths) with_error_context(path.string(), [&] { open_input(path); });
    std::vector<VideoInfo> infos(paths.size());
    std::mutex progress_mutex;
    Index completed_count = 0;
    parallel_for(thread_count, std::ssize(paths), [&](Index index, Index) {
        infos[index] = probe(paths[index]);
        const std::scoped_lock lock(progress_mutex);
        ++completed_count;
        progress.update("Checking files", completed_count, std::ssize(paths));
    });
    return infos;
}

/// Returns the modal frame rate. Rates within 1% are counted together, since phones record at slightly varying rates.
/// Ties give the median of the tied rates. Returns 25 if all files are still images.
inline double most_common_rate(const std::vector<VideoInfo>& infos) {
    std::vector<double> rates;
    for (const VideoInfo& info : infos) {
        if (!info.is_still()) rates.push_back(info.frame_rate);
    }
    if (rates.empty()) return 25;
    std::ranges::sort(rates);
    const auto count_similar_rates = [&](double rate) {
        return std::ranges::upper_bound(rates, rate * 1.01) - std::ranges::lower_bound(rates, rate / 1.01);
    };
    Index max_count = 0;
    for (const double rate : rates) max_count = std::max(max_count, count_similar_rates(rate));
    std::vector<double> modal_rates = rates;
    std::erase_if(modal_rates, [&](double rate) { return count_similar_rates(rate) < max_count; });
    return modal_rates[(modal_rates.size() - 1) / 2];
}

/// Returns the file with its frames resized to `shape`: grey for 1 channel, and RGB for 3. Frame k is the one displayed
/// at k / frame_rate seconds; a `frame_rate` of 0 selects the file's rate. Frames are decoded as they are read.
inline Clip open_clip(const VideoInfo& info, Shape shape, double frame_rate) {
    if ((shape.channels != 1 && shape.channels != 3) || shape.height < 1 || shape.width < 1)
        fail("decoded frames must have 1 or 3 channels, and height and width >= 1; got {}", format_shape(shape));
    Preparation{1, frame_rate}.validate();
    const double rate = frame_rate > 0 ? frame_rate : info.frame_rate;
    shape.time = info.is_still() ? 1 : std::max<Index>(std::lround(info.duration * rate), 1);

    struct ReaderState {
        ReaderState(const VideoInfo& video_info, const Shape& frame_shape)
            : decoder(video_info.path), converter(frame_shape, video_info.orientation) {}

        detail::Decoder decoder;
        detail::FrameConverter converter;
        const AVFrame* current_frame = nullptr;
        Index decoded_count = 0;
        Index written_count = 0;
    };
    const auto open_reader = [video_info = std::make_shared<const VideoInfo>(info), shape, rate]() -> FrameReader {
        const auto state = with_error_context(video_info->path.string(),
                                              [&] { return std::make_shared<ReaderState>(*video_info, shape); });
        return [video_info, rate, state](std::span<float> output) {
            // An offset of just under half a frame prevents rounded timestamps from dropping or duplicating frames.
            const double time = video_info->is_still() ? 0
                                                       : static_cast<double>(state->written_count) / rate +
                                                             0.45 / std::max(rate, video_info->frame_rate);
            ++state->written_count;
            const Index required_count =
                std::upper_bound(video_info->times.begin(), video_info->times.end(), time) - video_info->times.begin();
            with_error_context(video_info->path.string(), [&] {
                for (; state->decoded_count < required_count; ++state->decoded_count)
                    state->current_frame = state->decoder.decode_next_frame();
                if (state->current_frame == nullptr) fail<FileError>("the file has changed since it was checked");
                state->converter.convert(*state->current_frame, output);
            });
        };
    };
    return {info.path.string(), shape, open_reader};
}

/// Returns the file as a grey clip with its aspect ratio preserved.
inline Clip open_clip(const VideoInfo& info, const Preparation& preparation = {}) {
    preparation.validate();
    const double scale_factor = std::min(
        1.0, static_cast<double>(preparation.longest_side) / static_cast<double>(std::max(info.width, info.height)));
    const auto scale_extent = [&](Index extent) {
        return std::max<Index>(std::lround(static_cast<double>(extent) * scale_factor), 1);
    };
    return open_clip(info, {.height = scale_extent(info.height), .width = scale_extent(info.width)},
                     preparation.frame_rate);
}

inline std::vector<Clip> open_clips(const std::vector<VideoInfo>& infos, const Preparation& preparation) {
    std::vector<Clip> clips;
    clips.reserve(infos.size());
    for (const VideoInfo& info : infos) clips.push_back(open_clip(info, preparation));
    return clips;
}

}  // namespace dorsal::video
