#pragma once

#include "dorsal/stimuli/pose.hpp"

namespace dorsal::stimuli {

/// Poses at a constant frame rate.
struct Motion {
    std::vector<Pose> poses;
    double rate = 30;       ///< Poses per second.
    Index first_frame = 0;  ///< The file's index of `poses[0]`: 1 if a rest pose was dropped.

    /// Returns the seconds from the first pose to the last.
    double get_duration() const { return static_cast<double>(std::ssize(poses) - 1) / rate; }

    /// Interpolates linearly between poses.
    Pose at(double time) const {
        const double position = std::clamp(time, 0.0, get_duration()) * rate;
        const auto previous_index = static_cast<std::size_t>(position);
        const Pose& next_pose = poses[std::min(previous_index + 1, poses.size() - 1)];
        return poses.at(previous_index) +
               (position - static_cast<double>(previous_index)) * (next_pose - poses[previous_index]);
    }

    /// Trims and resamples: `frame_count` poses at `new_rate`, from `start` seconds on.
    Motion resample_segment(double start, Index frame_count, double new_rate) const {
        const double end = start + static_cast<double>(frame_count - 1) / new_rate;
        if (frame_count < 1 || !(new_rate > 0) || !(start >= 0 && end <= get_duration() + 1e-9))
            fail("cannot resample the segment from {:g} to {:g} s at rate {:g}: the motion lasts {:g} s", start, end,
                 new_rate, get_duration());
        Motion segment{{}, new_rate};
        for (Index frame = 0; frame < frame_count; ++frame)
            segment.poses.push_back(at(start + static_cast<double>(frame) / new_rate));
        return segment;
    }
};

/// Moves the pelvis above the origin in every pose, and rotates the motion so that the hips face forward on average.
inline Motion remove_root_motion(Motion motion) {
    Point left_direction = Point::Zero();
    for (const Pose& pose : motion.poses) left_direction += pose.col(joint::hip) - pose.col(joint::hip + 1);
    const Eigen::Matrix3d yaw_rotation = make_yaw_rotation(std::atan2(left_direction.z(), left_direction.x()));
    for (Pose& pose : motion.poses)
        pose = yaw_rotation * (pose.colwise() - Point(pose(0, joint::pelvis), 0, pose(2, joint::pelvis)));
    return motion;
}

/// Retargets `motion` to `body`, in metres and with the feet on the floor. Only the bone directions are preserved, so
/// the result is independent of the performer's proportions and of the file's units and skeleton.
inline Motion retarget_motion(Motion motion, const Body& body) {
    using namespace joint;
    double total_leg_length = 0;
    for (const Pose& pose : motion.poses)
        total_leg_length += (pose.col(hip) - pose.col(knee)).norm() + (pose.col(knee) - pose.col(ankle)).norm();
    if (!(total_leg_length > 0)) fail("the figure's leg length must be positive; got {:g}", total_leg_length);
    const double scale = body.get_leg_length() * static_cast<double>(motion.poses.size()) / total_leg_length;
    std::vector<double> foot_heights;
    for (Pose& pose : motion.poses) {
        pose = body.fit_pose(pose).colwise() + Point(scale * pose.col(pelvis));
        foot_heights.push_back(get_min_foot_height(pose));
    }
    // The 10th percentile, because the minimum may be a tracking error.
    const auto floor_height = foot_heights.begin() + std::ssize(foot_heights) / 10;
    std::nth_element(foot_heights.begin(), floor_height, foot_heights.end());
    for (Pose& pose : motion.poses) pose.row(1).array() += sole_height - *floor_height;
    return motion;
}

}  // namespace dorsal::stimuli
