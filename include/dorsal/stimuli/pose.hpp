#pragma once

#include <Eigen/Geometry>
#include <array>

#include "dorsal/core/matrix.hpp"
#include "dorsal/core/random.hpp"

namespace dorsal::stimuli {

/// Metres: x to the figure's left, y up, z forward.
using Point = Eigen::Vector3d;

/// Red, green and blue, from 0 to 1.
using Colour = Eigen::Array3d;

/// The column indices of a `Pose`. For a paired joint, the constant is the left one, and the right one follows it.
namespace joint {
inline constexpr Index head = 0;
inline constexpr Index shoulder = 1;
inline constexpr Index elbow = 3;
inline constexpr Index wrist = 5;
inline constexpr Index hip = 7;
inline constexpr Index knee = 9;
inline constexpr Index ankle = 11;
inline constexpr Index lights = 13;  ///< The number of joints above, which are the conventional point lights.
inline constexpr Index toe = 13;
inline constexpr Index neck = 15;
inline constexpr Index pelvis = 16;
inline constexpr Index nose = 17;
inline constexpr Index count = 18;
}  // namespace joint

using Pose = Eigen::Matrix<double, 3, joint::count, Eigen::DontAlign>;

inline constexpr double degree = std::numbers::pi / 180;

/// Returns the rotation about the vertical axis by `angle` radians to the figure's left.
inline Eigen::Matrix3d make_yaw_rotation(double angle) {
    return Eigen::AngleAxisd(angle, Point::UnitY()).toRotationMatrix();
}

/// Returns `pose` with left and right exchanged.
inline Pose mirror_pose(Pose pose) {
    pose.row(0) *= -1;
    for (Index left = joint::shoulder; left < joint::neck; left += 2) pose.col(left).swap(pose.col(left + 1));
    return pose;
}

/// An actor's proportions and clothes.
struct Body {
    double height = 1.75;
    double leg_fraction = 0.5;  ///< Of the height.
    double girth = 1;
    Colour skin{0.85, 0.68, 0.55};
    Colour hair{0.35, 0.25, 0.18};
    Colour shirt{0.4, 0.6, 0.85};
    Colour trousers{0.45, 0.42, 0.4};
    Colour shoes{0.85, 0.85, 0.85};
    bool has_long_sleeves = false;
    bool has_shorts = false;
    double stripe_contrast = 0;  ///< The shirt's contrast.

    static Body random(Random& random) {
        const auto draw_colour = [&](double min_brightness, double max_brightness, double saturation) {
            Colour rgb = Colour::Constant(random.uniform(min_brightness, max_brightness));
            for (double& component : rgb)
                component = std::min(component * (1 + random.uniform(-saturation, saturation)), 1.0);
            return rgb;
        };
        return {random.uniform(1.58, 1.9),
                random.uniform(0.47, 0.53),
                random.uniform(0.85, 1.3),
                random.uniform(0.55, 1) * Colour(0.98, 0.78, 0.64),
                random.uniform(0.3, 0.8) * Colour(1, 0.78, 0.5),
                draw_colour(0.4, 0.9, 0.6),
                draw_colour(0.3, 0.75, 0.35),
                draw_colour(0.5, 0.95, 0.1),
                random.generate_index(2) == 0,
                random.generate_index(4) == 0,
                random.generate_index(3) == 0 ? 0.35 : 0};
    }

    double get_upper_arm_length() const { return 0.17 * height; }
    double get_forearm_length() const { return 0.18 * height; }
    double get_leg_length() const { return leg_fraction * height; }

    /// Returns a pose with the bone directions of `reference_pose`, this body's lengths, and the pelvis at the origin.
    Pose fit_pose(const Pose& reference_pose) const {
        using namespace joint;
        Pose pose = Pose::Zero();
        const auto get_direction = [&](Index from, Index to) {
            return Point(reference_pose.col(to) - reference_pose.col(from)).normalized();
        };
        const auto set_bone = [&](Index from, Index to, double length) {
            pose.col(to) = pose.col(from) + length * get_direction(from, to);
        };
        set_bone(pelvis, neck, (0.795 - leg_fraction) * height);
        set_bone(neck, head, 0.115 * height);
        set_bone(head, nose, 0.055 * height);
        for (const Index side : {0, 1}) {
            pose.col(shoulder + side) =
                pose.col(neck) + (0.07 + 0.035 * girth) * height * get_direction(shoulder + 1 - side, shoulder + side);
            set_bone(shoulder + side, elbow + side, get_upper_arm_length());
            set_bone(elbow + side, wrist + side, get_forearm_length());
            pose.col(hip + side) = 0.05 * height * get_direction(hip + 1 - side, hip + side);
            set_bone(hip + side, knee + side, get_leg_length() / 2);
            set_bone(knee + side, ankle + side, get_leg_length() / 2);
            set_bone(ankle + side, toe + side, 0.08 * height);
        }
        return pose;
    }
};

/// The height above the floor, in metres, of a standing figure's lowest joint.
inline constexpr double sole_height = 0.05;

inline double get_min_foot_height(const Pose& pose) {
    return pose.row(1).segment(joint::ankle, 4).minCoeff();
}

}  // namespace dorsal::stimuli
