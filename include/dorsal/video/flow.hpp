#pragma once

#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "dorsal/core/clip.hpp"
#include "dorsal/store/array.hpp"

// Dense optical flow: the target dorsal::flow.

namespace dorsal::video {
namespace detail {

/// Uses OpenCV's default parameters, at every pixel. The flow of a pixel that cannot be tracked is 0.
inline cv::Mat compute_lucas_kanade_flow(const cv::Mat& previous_frame, const cv::Mat& current_frame) {
    std::vector<cv::Point2f> start_points(previous_frame.total());
    for (int y = 0; y < previous_frame.rows; ++y) {
        for (int x = 0; x < previous_frame.cols; ++x)
            start_points[static_cast<std::size_t>(y) * previous_frame.cols + x] = cv::Point(x, y);
    }
    std::vector<cv::Point2f> end_points;
    std::vector<unsigned char> is_tracked;
    cv::calcOpticalFlowPyrLK(previous_frame, current_frame, start_points, end_points, is_tracked, cv::noArray());
    for (std::size_t i = 0; i < end_points.size(); ++i)
        end_points[i] = is_tracked[i] != 0 ? end_points[i] - start_points[i] : cv::Point2f();
    return cv::Mat(end_points, true).reshape(2, previous_frame.rows);
}

inline cv::Mat compute_flow(const cv::Mat& previous_frame, const cv::Mat& current_frame, FlowMethod method) {
    if (method == FlowMethod::lucas_kanade) return compute_lucas_kanade_flow(previous_frame, current_frame);
    cv::Mat flow;
    if (method == FlowMethod::farneback) {
        cv::calcOpticalFlowFarneback(previous_frame, current_frame, flow, 0.5, 1, 20, 2, 5, 1.1, 0);
    } else {
        // The fast preset stops at a quarter of the resolution, which loses the limbs of a small figure.
        cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_MEDIUM)->calc(previous_frame, current_frame, flow);
    }
    return flow;
}

inline void resize_flow(const cv::Mat& flow, const Shape& shape, double gain, std::span<float> frame) {
    cv::Mat output(static_cast<int>(shape.height), static_cast<int>(shape.width), CV_32FC2, frame.data());
    cv::resize(flow, output, output.size(), 0, 0, flow.total() > output.total() ? cv::INTER_AREA : cv::INTER_LINEAR);
    for (float& value : frame) value *= static_cast<float>(gain);
}

}  // namespace detail

/// Returns each frame's displacement from the previous frame, horizontal then vertical, and 0 for the first frame. It
/// is measured in the pixels of `grey_clip`, multiplied by `gain`, and resized to `height` x `width`.
inline Clip make_flow_clip(const Clip& grey_clip, FlowMethod method, Index height, Index width, double gain = 1) {
    constexpr Index min_side_length = 32;
    if (grey_clip.shape.channels != 1 || std::min(grey_clip.shape.height, grey_clip.shape.width) < min_side_length)
        fail("{}: optical flow requires grey frames with height and width of at least {} pixels; got {}",
             grey_clip.name, min_side_length, format_shape(grey_clip.shape));
    const Shape shape{2, grey_clip.shape.time, height, width};
    return {grey_clip.name, shape, [=]() -> FrameReader {
                return [=, read_frame = grey_clip.open(), previous_frame = cv::Mat()](std::span<float> frame) mutable {
                    cv::Mat levels(static_cast<int>(grey_clip.shape.height), static_cast<int>(grey_clip.shape.width),
                                   CV_32F);
                    read_frame({levels.ptr<float>(), levels.total()});
                    cv::Mat current_frame;
                    levels.convertTo(current_frame, CV_8U, 255);
                    std::ranges::fill(frame, 0);
                    if (!previous_frame.empty())
                        detail::resize_flow(detail::compute_flow(previous_frame, current_frame, method), shape, gain,
                                            frame);
                    previous_frame = current_frame;
                };
            }};
}

/// Returns externally computed flow for a video of `frame_count` frames. `read_flow()` returns
/// frames x rows x columns x 2, in the video's pixels, and may omit the first frame. It is called here for validation,
/// and again whenever the clip is opened.
inline Clip make_precomputed_flow_clip(const std::string& name, const std::function<Array()>& read_flow,
                                       Index frame_count, Index height, Index width) {
    const std::vector<Index> extents = read_flow().extents;
    if (extents.size() != 4 || extents[3] != 2 || extents[1] * extents[2] == 0 ||
        (extents[0] != frame_count && extents[0] != frame_count - 1))
        fail("{}: the flow must have shape ({} or {} frames) x rows x columns x 2; got {}", name, frame_count,
             frame_count - 1, join(extents, " x "));
    const Shape shape{2, frame_count, height, width};
    return {name, shape, [=]() -> FrameReader {
                return [=, flow_array = std::make_shared<Array>(read_flow()),
                        next_index = extents[0] - frame_count](std::span<float> frame) mutable {
                    if (flow_array->extents != extents)
                        fail<FileError>("{}: the file has changed since it was checked", name);
                    std::ranges::fill(frame, 0);
                    const Index frame_index = next_index;
                    ++next_index;
                    if (frame_index < 0) return;
                    cv::Mat flow;
                    cv::Mat(static_cast<int>(extents[1]), static_cast<int>(extents[2]), CV_64FC2,
                            &flow_array->values[frame_index * extents[1] * extents[2] * 2])
                        .convertTo(flow, CV_32F);
                    detail::resize_flow(flow, shape, 1, frame);
                };
            }};
}

}  // namespace dorsal::video
