#pragma once

#include <optional>

#include "dorsal/stimuli/pose.hpp"

// The joint-angle representation of a figure, in which the built-in actions are defined.

namespace dorsal::stimuli {

/// In radians. A limb at rest hangs straight down.
struct LimbAngles {
    double flexion = 0;            ///< Forward, at the shoulder or hip.
    double abduction = 0;          ///< Outward.
    double distal_flexion = 0;     ///< At the elbow or knee.
    double internal_rotation = 0;  ///< Of the forearm, toward the midline.
};

/// Index 0 is the figure's left side and 1 its right. Positive yaw and roll are to its left.
struct Posture {
    double trunk_pitch = 0;     ///< Of the trunk, forward.
    double trunk_roll = 0;      ///< Of the trunk, sideways.
    double shoulder_yaw = 0;    ///< Of the shoulders, about the trunk.
    double pelvis_yaw = 0;      ///< Of the hips.
    double head_pitch = 0;      ///< Of the head, forward.
    double head_yaw = 0;        ///< Of the head, about the vertical.
    double foot_clearance = 0;  ///< Of the lower foot above the floor, in metres.
    std::array<LimbAngles, 2> arms{};
    std::array<LimbAngles, 2> legs{};

    /// Hand targets relative to the neck, in body heights. A target overrides that arm's angles.
    std::array<std::optional<Point>, 2> hands{};
};

namespace detail {

/// Two-bone inverse kinematics: returns the elbow position that reaches `hand`, bent toward `pole_vector`.
inline Point solve_elbow_position(const Body& body, const Point& shoulder, const Point& hand,
                                  const Point& pole_vector) {
    const double upper_arm_length = body.get_upper_arm_length();
    const double forearm_length = body.get_forearm_length();
    const Point hand_direction = (hand - shoulder).normalized();
    const double hand_distance =
        std::clamp((hand - shoulder).norm(), 0.1 * upper_arm_length, 0.995 * (upper_arm_length + forearm_length));
    const double elbow_projection =
        (upper_arm_length * upper_arm_length - forearm_length * forearm_length + hand_distance * hand_distance) /
        (2 * hand_distance);
    return shoulder + elbow_projection * hand_direction +
           std::sqrt(std::max(upper_arm_length * upper_arm_length - elbow_projection * elbow_projection, 0.0)) *
               (pole_vector - pole_vector.dot(hand_direction) * hand_direction).normalized();
}

}  // namespace detail

/// Converts `posture` to joint positions, with the pelvis above the origin.
inline Pose compute_pose(const Body& body, const Posture& posture) {
    using namespace joint;
    const auto make_limb_direction = [](double pitch, double roll) {
        return Point(std::sin(roll), -std::cos(pitch) * std::cos(roll), std::sin(pitch) * std::cos(roll));
    };
    const Eigen::Matrix3d pelvis_rotation = make_yaw_rotation(posture.pelvis_yaw);
    const Eigen::Matrix3d head_rotation = make_yaw_rotation(posture.pelvis_yaw + posture.head_yaw);
    Pose reference_pose = Pose::Zero();
    const Point spine = -(pelvis_rotation * make_limb_direction(-posture.trunk_pitch, -posture.trunk_roll));
    reference_pose.col(neck) = spine;
    reference_pose.col(head) =
        spine - pelvis_rotation * make_limb_direction(-posture.trunk_pitch - posture.head_pitch, -posture.trunk_roll);
    reference_pose.col(nose) = reference_pose.col(head) +
                               head_rotation * make_limb_direction(1.45 - posture.trunk_pitch - posture.head_pitch, 0);
    const Point left_direction =
        Eigen::AngleAxisd(posture.shoulder_yaw, spine) * spine.cross(pelvis_rotation.col(2)).normalized();
    const Eigen::Matrix3d chest_rotation = make_yaw_rotation(posture.pelvis_yaw + posture.shoulder_yaw);
    for (const Index side : {0, 1}) {
        const double side_sign = side == 0 ? 1 : -1;
        const LimbAngles& arm = posture.arms[side];
        reference_pose.col(shoulder + side) = side_sign * left_direction;
        reference_pose.col(elbow + side) =
            side_sign * left_direction + chest_rotation * make_limb_direction(arm.flexion, side_sign * arm.abduction);
        reference_pose.col(wrist + side) =
            reference_pose.col(elbow + side) +
            chest_rotation * make_limb_direction(arm.flexion + arm.distal_flexion,
                                                 side_sign * (arm.abduction - arm.internal_rotation));
        const LimbAngles& leg = posture.legs[side];
        reference_pose.col(hip + side) = side_sign * pelvis_rotation.col(0);
        reference_pose.col(knee + side) = reference_pose.col(hip + side) +
                                          pelvis_rotation * make_limb_direction(leg.flexion, side_sign * leg.abduction);
        reference_pose.col(ankle + side) =
            reference_pose.col(knee + side) +
            pelvis_rotation * make_limb_direction(leg.flexion - leg.distal_flexion, side_sign * leg.abduction);
        reference_pose.col(toe + side) =
            reference_pose.col(ankle + side) +
            pelvis_rotation * make_limb_direction(1.4 + 0.7 * std::min(leg.flexion - leg.distal_flexion + 0.4, 0.0),
                                                  side_sign * 0.15);
    }
    Pose pose = body.fit_pose(reference_pose);
    for (const Index side : {0, 1}) {
        if (!posture.hands[side]) continue;
        const Point hand = pose.col(neck) + body.height * *posture.hands[side];
        pose.col(elbow + side) = detail::solve_elbow_position(body, pose.col(shoulder + side), hand,
                                                              chest_rotation * Point(side == 0 ? 0.6 : -0.6, -1, -0.3));
        pose.col(wrist + side) =
            pose.col(elbow + side) + body.get_forearm_length() * (hand - pose.col(elbow + side)).normalized();
    }
    pose.row(1).array() += sole_height + posture.foot_clearance - get_min_foot_height(pose);
    return pose;
}

}  // namespace dorsal::stimuli
