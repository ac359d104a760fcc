#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/stimuli/motion.hpp"

namespace dorsal::stimuli {

/// Motion capture as stored in a file: arbitrary joints, units and axes.
struct Capture {
    static constexpr Index max_joint_count = 1000;
    static constexpr Index max_value_count = Index{1} << 28U;

    Matrix<double> positions;  ///< Frames x (joints, 3).
    double rate = 0;
    std::vector<std::string> names{};  ///< With `parents`, for a skeleton. Each joint is at the start of its bone.
    std::vector<Index> parents{};      ///< -1 for the root.

    Index joints() const { return positions.cols() / 3; }
    Point at(Index frame, Index joint) const { return positions.row(frame).segment<3>(3 * joint); }
};

/// The capture's joint index for each of a pose's first 13 joints, or 15 with the toes.
using JointIndices = std::vector<Index>;

/// For arrays of joint positions: "point-lights" is the order of `Pose`, and "kinect" the 20 joints of Microsoft's SDK.
inline JointIndices parse_joint_order(const std::string& name) {
    const std::array<JointIndices, 3> joint_orders{make_indices(joint::lights),
                                                   {3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18},
                                                   {19, 0, 1, 7, 8, 9, 10, 4, 5, 13, 14, 15, 16}};
    return joint_orders[find_index(name, {"point-lights", "kinect", "msr-action3d"}, "order of joints")];
}

namespace detail {

/// Returns the lowercase letters and digits of each name, without its namespace or the rig's prefix, such as
/// "mixamorig1" or "Bip01". The prefix is whatever precedes "head" in the name of the head joint.
inline std::vector<std::string> normalise_joint_names(const std::vector<std::string>& names) {
    std::vector<std::string> normalised_names(names.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
        for (const unsigned char character : names[index].substr(names[index].rfind(':') + 1)) {
            if (std::isalnum(character) != 0) normalised_names[index] += static_cast<char>(std::tolower(character));
        }
    }
    constexpr std::string_view head_name = "head";
    const auto head =
        std::ranges::find_if(normalised_names, [&](const auto& name) { return name.ends_with(head_name); });
    if (head == normalised_names.end() || std::ranges::contains(normalised_names, head_name)) return normalised_names;
    const std::string prefix = head->substr(0, head->size() - head_name.size());
    for (std::string& name : normalised_names) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    return normalised_names;
}

}  // namespace detail

/// Finds the head, wrists and ankles by name, and the other joints through their parent links.
inline JointIndices find_skeleton_joints(const Capture& capture) {
    const std::vector<std::string> names = detail::normalise_joint_names(capture.names);
    const auto find_joint = [&](const std::string& side, std::initializer_list<std::string> base_names) {
        for (Index joint_index = 0; joint_index < std::ssize(names); ++joint_index) {
            for (const std::string& base_name : base_names) {
                for (const std::string& affix : {side, side.substr(0, 1)}) {
                    if (names[joint_index] == affix + base_name || names[joint_index] == base_name + affix)
                        return joint_index;
                }
            }
        }
        fail("no joint name matches {}{}{}; the joints are: {}", side, side.empty() ? "" : " ",
             join(base_names, " or "), join(capture.names));
    };
    const auto find_parent = [&](Index joint_index) {
        do {
            joint_index = capture.parents[joint_index];
            if (joint_index < 0) fail("a limb of the skeleton has fewer than 3 joints");
        } while (names[joint_index].find("twist") != std::string::npos ||
                 names[joint_index].find("roll") != std::string::npos);
        return joint_index;
    };
    JointIndices joint_indices(joint::neck);
    joint_indices[joint::head] = find_joint("", {"head"});
    for (const Index side : {0, 1}) {
        const std::string side_name = side == 0 ? "left" : "right";
        for (const Index end_joint : {joint::wrist + side, joint::ankle + side}) {
            joint_indices[end_joint] = end_joint < joint::hip ? find_joint(side_name, {"hand", "wrist"})
                                                              : find_joint(side_name, {"foot", "ankle"});
            joint_indices[end_joint - 2] = find_parent(joint_indices[end_joint]);
            joint_indices[end_joint - 4] = find_parent(joint_indices[end_joint - 2]);
        }
        joint_indices[joint::toe + side] =
            std::ranges::find(capture.parents, joint_indices[joint::ankle + side]) - capture.parents.begin();
    }
    if (std::max(joint_indices[joint::toe], joint_indices[joint::toe + 1]) == capture.joints())
        joint_indices.resize(joint::lights);
    return joint_indices;
}

namespace detail {

/// Interpolates linearly over the frames in which a joint is untracked: not finite, or exactly at the origin.
inline void fill_gaps(std::vector<Pose>& poses, Index joint_index) {
    Index last_tracked = -1;
    for (Index frame = 0; frame <= std::ssize(poses); ++frame) {
        const bool is_past_end = frame == std::ssize(poses);
        if (!is_past_end && (!poses[frame].col(joint_index).allFinite() || poses[frame].col(joint_index).isZero(0)))
            continue;
        if (is_past_end && last_tracked < 0)
            fail("joint {} of the figure is not tracked in any frame", joint_index + 1);
        const Point from = poses[last_tracked < 0 ? frame : last_tracked].col(joint_index);
        const Point to = poses[is_past_end ? last_tracked : frame].col(joint_index);
        for (Index gap = last_tracked + 1; gap < frame; ++gap)
            poses[gap].col(joint_index) = from + static_cast<double>(gap - last_tracked) /
                                                     static_cast<double>(frame - last_tracked) * (to - from);
        last_tracked = frame;
    }
}

/// Detects the T-pose that converters often prepend, by an implausibly large displacement to the second frame.
inline bool starts_with_rest_pose(const std::vector<Pose>& poses) {
    const auto compute_displacement = [&](std::size_t frame) {
        return (poses[frame + 1] - poses[frame]).colwise().norm().maxCoeff();
    };
    return poses.size() > 2 && compute_displacement(0) > 10 * compute_displacement(1) &&
           compute_displacement(0) > (poses[1].col(joint::hip) - poses[1].col(joint::knee)).norm();
}

}  // namespace detail

/// Converts `capture` to poses in its original units, rotated so that the figure's vertical axis is y.
inline Motion convert_to_motion(const Capture& capture, JointIndices joint_indices = {}) {
    using namespace joint;
    if (joint_indices.empty()) joint_indices = find_skeleton_joints(capture);
    if (std::ssize(joint_indices) != lights && std::ssize(joint_indices) != neck)
        fail("a figure must have 13 joints, or 15 with toes; got {}", joint_indices.size());
    if (std::ranges::any_of(joint_indices,
                            [&](Index joint_index) { return joint_index < 0 || joint_index >= capture.joints(); }))
        fail("the joint order has an index that is out of range for the capture's {} joints", capture.joints());
    if (!(capture.rate > 0 && capture.rate <= 100'000))
        fail("the frame rate must be above 0 and at most 100000; got {:g}", capture.rate);
    if (capture.positions.rows() == 0) fail("the capture has no frames");
    Motion motion{std::vector<Pose>(capture.positions.rows(), Pose::Zero()), capture.rate};
    for (Index joint_index = 0; joint_index < std::ssize(joint_indices); ++joint_index) {
        for (Index frame = 0; frame < capture.positions.rows(); ++frame)
            motion.poses[frame].col(joint_index) = capture.at(frame, joint_indices[joint_index]);
        detail::fill_gaps(motion.poses, joint_index);
    }
    motion.first_frame = detail::starts_with_rest_pose(motion.poses) ? 1 : 0;
    motion.poses.erase(motion.poses.begin(), motion.poses.begin() + motion.first_frame);
    Point up_direction = Point::Zero();
    for (Pose& pose : motion.poses) {
        pose.col(neck) = pose.middleCols<2>(shoulder).rowwise().mean();
        pose.col(pelvis) = pose.middleCols<2>(hip).rowwise().mean();
        const Point neck_to_head = pose.col(head) - pose.col(neck);
        pose.col(nose) =
            pose.col(head) + Point(pose.col(shoulder) - pose.col(shoulder + 1)).normalized().cross(neck_to_head);
        for (Index side = 0; side < 2 && std::ssize(joint_indices) == lights; ++side) {
            const Point shin = pose.col(knee + side) - pose.col(ankle + side);
            pose.col(toe + side) =
                pose.col(ankle + side) + Point(pose.col(hip) - pose.col(hip + 1)).normalized().cross(shin) / 3;
        }
        up_direction += pose.col(neck) - pose.middleCols<2>(ankle).rowwise().mean();
    }
    if (!up_direction.allFinite()) fail("the joint positions are too large: their sum overflows");
    Index axis = 0;
    up_direction.cwiseAbs().maxCoeff(&axis);
    Eigen::Matrix3d upright_rotation = Eigen::Matrix3d::Zero();
    upright_rotation(1, axis) = up_direction[axis] < 0 ? -1 : 1;
    upright_rotation(0, (axis + 2) % 3) = 1;
    upright_rotation.row(2) = upright_rotation.row(0).cross(upright_rotation.row(1));
    for (Pose& pose : motion.poses) pose = upright_rotation * pose;
    return motion;
}

}  // namespace dorsal::stimuli
