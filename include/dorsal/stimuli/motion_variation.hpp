#pragma once

#include "dorsal/stimuli/actions.hpp"
#include "dorsal/stimuli/motion.hpp"

namespace dorsal::stimuli {

/// Generates one take of a built-in action. `actor_random` determines the actor's handedness, frequency and amplitude,
/// and a bias and an oscillation of every angle. `take_random` determines the initial phase, smaller changes of
/// frequency and amplitude, and a slow drift.
inline Motion generate_motion(Action action, const Body& body, Index frame_count, double rate, Random actor_random,
                              Random take_random) {
    constexpr double two_pi = 2 * std::numbers::pi;
    const bool is_left_handed = actor_random.generate_index(5) == 0;
    double frequency = actor_random.uniform(0.82, 1.18);
    frequency *= take_random.uniform(0.92, 1.08) * get_action_info(action).cadence;
    double amplitude = actor_random.uniform(0.75, 1.15);
    amplitude *= take_random.uniform(0.92, 1.08);
    const double start_phase = take_random.uniform();

    Motion motion{{}, rate};
    for (Index frame = 0; frame < frame_count; ++frame) {
        const double time = static_cast<double>(frame) / rate;
        // Copies, so that every frame draws the same numbers.
        Random actor_frame_random = actor_random;
        Random take_frame_random = take_random;
        const auto draw_drift = [&] {
            const double drift_frequency = take_frame_random.uniform(0.1, 0.5);
            return std::sin(two_pi * (drift_frequency * time + take_frame_random.uniform()));
        };
        const double phase = start_phase + frequency * time + 0.04 * draw_drift();
        const auto perturb_value = [&](double& value, double magnitude) {
            const double bias = actor_frame_random.uniform(-1, 1);
            const double oscillation = std::sin(two_pi * (phase + actor_frame_random.uniform()));
            value += magnitude * (bias + 0.5 * oscillation + 0.6 * draw_drift());
        };
        Posture posture = compute_posture(action, phase, amplitude);
        for (double* angle : {&posture.trunk_pitch, &posture.trunk_roll}) perturb_value(*angle, 0.03);
        for (double* angle : {&posture.shoulder_yaw, &posture.pelvis_yaw, &posture.head_pitch, &posture.head_yaw})
            perturb_value(*angle, 0.08);
        for (const std::size_t side : {0, 1}) {
            LimbAngles& arm = posture.arms[side];
            for (double* angle : {&arm.flexion, &arm.distal_flexion, &arm.internal_rotation})
                perturb_value(*angle, 0.12);
            for (double* angle : {&arm.abduction, &posture.legs[side].flexion}) perturb_value(*angle, 0.035);
            perturb_value(posture.legs[side].abduction, 0.02);
            for (Index axis = 0; posture.hands[side] && axis < 3; ++axis)
                perturb_value((*posture.hands[side])[axis], 0.011);
        }
        const Pose pose = compute_pose(body, posture);
        motion.poses.push_back(is_left_handed ? mirror_pose(pose) : pose);
    }
    return motion;
}

}  // namespace dorsal::stimuli
