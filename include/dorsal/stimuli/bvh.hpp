#pragma once

#include "dorsal/stimuli/capture.hpp"
#include "dorsal/stimuli/tokenizer.hpp"

namespace dorsal::stimuli {
namespace detail {

struct BvhChannel {
    bool is_rotation;
    Index axis;
};

struct BvhJoint {
    Point offset = Point::Zero();
    std::vector<BvhChannel> channels{};
    bool has_relative_positions = false;  ///< Whether position channels add to `offset` instead of replacing it.
};

inline std::vector<BvhChannel> read_bvh_channels(Tokenizer& tokenizer) {
    std::vector<BvhChannel> channels;
    const double channel_count = tokenizer.read_number();
    while (static_cast<double>(channels.size()) < channel_count) {
        const std::size_t previous_count = channels.size();
        for (Index axis = 0; axis < 3 && channels.size() == previous_count; ++axis) {
            if (tokenizer.consume_if(format_text("{}rotation", "xyz"[axis]))) {
                channels.push_back({true, axis});
            } else if (tokenizer.consume_if(format_text("{}position", "xyz"[axis]))) {
                channels.push_back({false, axis});
            }
        }
        if (channels.size() == previous_count) tokenizer.fail_unexpected_token("a channel such as Xrotation");
    }
    return channels;
}

inline std::vector<BvhJoint> read_bvh_skeleton(Tokenizer& tokenizer, Capture& capture) {
    if (!tokenizer.consume_if("hierarchy")) fail("not a BVH file: the first token must be HIERARCHY");
    std::vector<BvhJoint> joints;
    Index current_joint = -1;
    do {
        if (const bool is_end = current_joint >= 0 && tokenizer.consume_if("end");
            is_end || tokenizer.consume_if(current_joint < 0 ? "root" : "joint")) {
            if (std::ssize(joints) == Capture::max_joint_count)
                fail("a skeleton may have at most {} joints", Capture::max_joint_count);
            std::vector<std::string> name_tokens;
            while (!tokenizer.consume_if("{")) name_tokens.emplace_back(tokenizer.read_token());
            capture.names.push_back(is_end ? capture.names[current_joint] + " end" : join(name_tokens, " "));
            capture.parents.push_back(current_joint);
            current_joint = std::ssize(joints);
            joints.emplace_back();
        } else if (current_joint < 0) {
            tokenizer.fail_unexpected_token("ROOT");
        } else if (tokenizer.consume_if("offset")) {
            joints[current_joint].offset = tokenizer.read_point();
        } else if (tokenizer.consume_if("channels")) {
            joints[current_joint].channels = read_bvh_channels(tokenizer);
        } else {
            tokenizer.expect_token("}");
            current_joint = capture.parents[current_joint];
        }
    } while (current_joint >= 0);
    return joints;
}

/// Returns frames x channels.
inline Matrix<double> read_bvh_frames(Tokenizer& tokenizer, const std::vector<BvhJoint>& joints, Index frame_count) {
    Index channel_count = 0;
    for (const BvhJoint& joint : joints) channel_count += std::ssize(joint.channels);
    std::vector<double> values;
    for (Index frame = 0; frame < frame_count; ++frame) {
        if (tokenizer.peek_token().empty()) fail("the file is truncated: it has {} of {} frames", frame, frame_count);
        std::generate_n(std::back_inserter(values), channel_count, [&] { return tokenizer.read_number(); });
        tokenizer.expect_line_end("a frame");
    }
    return matrix_view(values.data(), frame_count, channel_count);
}

/// Exporters disagree on whether position channels include the offset. They cannot if, in every frame, they are much
/// shorter than it. The root's are always absolute.
inline void detect_relative_positions(std::vector<BvhJoint>& joints, const Matrix<double>& frames) {
    Index column = 0;
    for (BvhJoint& joint : joints) {
        double max_position = 0;
        for (const BvhChannel& channel : joint.channels) {
            if (!channel.is_rotation) max_position = std::max(max_position, frames.col(column).cwiseAbs().maxCoeff());
            ++column;
        }
        joint.has_relative_positions = &joint != joints.data() && max_position < 0.1 * joint.offset.norm();
    }
}

/// `values` starts with the values of the joint's channels.
inline Eigen::Isometry3d make_local_transform(const BvhJoint& joint, std::span<const double> values) {
    Eigen::Isometry3d transform(Eigen::Translation3d{joint.offset});
    for (std::size_t channel = 0; channel < joint.channels.size(); ++channel) {
        const auto [is_rotation, axis] = joint.channels[channel];
        if (is_rotation) {
            transform.rotate(make_axis_rotation(axis, values[channel] * degree));
        } else {
            transform.translation()[axis] = values[channel] + (joint.has_relative_positions ? joint.offset[axis] : 0);
        }
    }
    return transform;
}

/// Returns frames x (joints, 3).
inline Matrix<double> compute_world_positions(const std::vector<BvhJoint>& joints, const std::vector<Index>& parents,
                                              const Matrix<double>& frames) {
    Matrix<double> positions(frames.rows(), 3 * std::ssize(joints));
    std::vector<Eigen::Isometry3d> transforms(joints.size());
    for (Index frame = 0; frame < frames.rows(); ++frame) {
        std::span<const double> values = get_row_span(frames, frame);
        for (Index joint_index = 0; joint_index < std::ssize(joints); ++joint_index) {
            const Eigen::Isometry3d local_transform = make_local_transform(joints[joint_index], values);
            values = values.subspan(joints[joint_index].channels.size());
            transforms[joint_index] =
                joint_index == 0 ? local_transform : transforms[parents[joint_index]] * local_transform;
            positions.row(frame).segment<3>(3 * joint_index) = transforms[joint_index].translation();
        }
    }
    return positions;
}

}  // namespace detail

/// Supports any rotation order. A joint's position channels replace its offset, or add to it if they stay below a tenth
/// of its length.
inline Capture read_bvh(const Path& path) {
    return with_error_context(path.string(), [&] {
        detail::Tokenizer tokenizer(detail::read_motion_text(path));
        Capture capture;
        std::vector<detail::BvhJoint> joints = detail::read_bvh_skeleton(tokenizer, capture);
        if (tokenizer.consume_if("root")) fail("the file has more than one ROOT; only one figure is supported");
        for (const char* keyword : {"motion", "frames:"}) tokenizer.expect_token(keyword);
        const double frame_count = tokenizer.read_number();
        for (const char* keyword : {"frame", "time:"}) tokenizer.expect_token(keyword);
        // Frame times are stored with few digits: 0.0083333 means 1/120.
        capture.rate = 1 / tokenizer.read_number();
        if (std::abs(capture.rate - std::round(capture.rate)) < 2e-4 * capture.rate)
            capture.rate = std::round(capture.rate);
        if (!(frame_count >= 1 && frame_count * 3 * static_cast<double>(joints.size()) <= Capture::max_value_count))
            fail("the header declares {:g} frames; expected at least 1 frame and at most {} coordinates", frame_count,
                 Capture::max_value_count);
        const Matrix<double> frames = detail::read_bvh_frames(tokenizer, joints, static_cast<Index>(frame_count));
        detail::detect_relative_positions(joints, frames);
        capture.positions = detail::compute_world_positions(joints, capture.parents, frames);
        return capture;
    });
}

}  // namespace dorsal::stimuli
