#pragma once

#include <string_view>

#include "dorsal/core/labels.hpp"
#include "dorsal/stimuli/posture.hpp"

// The actions of both papers, as formulas. They are synthetic, not motion capture.

namespace dorsal::stimuli {

enum class Action { drink, eat, jump, run, walk, bounce_ball, play_violin, golf_swing, dance, greet, show_directions };

struct ActionInfo {
    std::string_view name;
    std::string_view kind;  ///< Its class, in Peng 2024's terms.
    double cadence;         ///< Cycles per second.
};

constexpr ActionInfo get_action_info(Action action) {
    constexpr std::array<ActionInfo, 11> action_table{{{"drink", "instrumental", 0.45},
                                                       {"eat", "instrumental", 0.7},
                                                       {"jump", "locomotory", 1},
                                                       {"run", "locomotory", 1.35},
                                                       {"walk", "locomotory", 0.92},
                                                       {"bounce ball", "instrumental", 1.4},
                                                       {"play violin", "instrumental", 0.65},
                                                       {"golf swing", "instrumental", 0.36},
                                                       {"dance", "social", 0.5},
                                                       {"greet", "social", 0.4},
                                                       {"show directions", "social", 0.38}}};
    return action_table[static_cast<std::size_t>(action)];
}

inline std::vector<Action> get_tacchetti_actions() {
    using enum Action;
    return {drink, eat, jump, run, walk};
}

inline std::vector<Action> get_peng_actions() {
    using enum Action;
    return {jump, run, walk, bounce_ball, play_violin, golf_swing, dance, greet, show_directions};
}

inline std::vector<Action> get_all_actions() {
    std::vector<Action> actions = get_peng_actions();
    actions.insert(actions.begin(), {Action::drink, Action::eat});
    return actions;
}

/// Each name is an action's, or "tacchetti", "peng" or "all".
inline std::vector<Action> parse_actions(const std::vector<std::string>& names) {
    std::vector<std::vector<Action>> choices{get_tacchetti_actions(), get_peng_actions(), get_all_actions()};
    std::vector<std::string_view> valid_names{"tacchetti", "peng", "all"};
    for (const Action action : get_all_actions()) {
        choices.push_back({action});
        valid_names.push_back(get_action_info(action).name);
    }
    std::vector<Action> selected_actions;
    for (const std::string& name : names) {
        for (const Action action : choices[find_index(name, valid_names, "action")]) {
            if (std::ranges::find(selected_actions, action) == selected_actions.end())
                selected_actions.push_back(action);
        }
    }
    return selected_actions;
}

namespace detail {

struct Gait {
    double hip_swing;
    double knee_bend;
    double elbow_bend;
    double trunk_pitch;
    double flight_height;
};

inline Posture make_gait_posture(const Gait& gait, double angle, double amplitude) {
    Posture posture{.trunk_pitch = gait.trunk_pitch,
                    .shoulder_yaw = 0.4 * gait.hip_swing * std::sin(angle),
                    .pelvis_yaw = -0.15 * gait.hip_swing * std::sin(angle),
                    .foot_clearance = gait.flight_height * amplitude * std::pow(std::sin(angle), 2)};
    for (std::size_t side = 0; side < 2; ++side) {
        const double swing = gait.hip_swing * amplitude * std::sin(angle);
        const double recovery =
            std::pow((1 + std::cos(angle + 0.5)) / 2, 2);  // The knee bends as the leg comes forward.
        posture.legs[side] = {.flexion = swing + 0.25 * gait.knee_bend * recovery + gait.trunk_pitch / 2,
                              .distal_flexion = 0.1 + gait.trunk_pitch + gait.knee_bend * amplitude * recovery};
        posture.arms[side] = {.flexion = -swing - gait.trunk_pitch,
                              .abduction = 0.12,
                              .distal_flexion = gait.elbow_bend - 0.4 * swing,
                              .internal_rotation = 0.25 * gait.elbow_bend};
        angle += std::numbers::pi;
    }
    return posture;
}

inline Posture make_jump_posture(double angle, double amplitude) {
    const double crouch = amplitude * std::max(-std::sin(angle), 0.0);
    const double rise = amplitude * std::max(std::sin(angle), 0.0);
    Posture posture{.trunk_pitch = 0.4 * crouch, .foot_clearance = 0.22 * rise};
    posture.legs.fill({.flexion = 0.05 + 0.75 * crouch, .abduction = 0.04, .distal_flexion = 0.1 + 1.35 * crouch});
    posture.arms.fill(
        {.flexion = 0.5 * rise - 0.6 * crouch, .abduction = 0.15 + 0.1 * rise, .distal_flexion = 0.35 + 0.5 * rise});
    return posture;
}

/// A relaxed standing posture, with the knees flexed by `crouch` and the legs abducted by `stance` radians.
inline Posture make_standing_posture(double crouch = 0.05, double stance = 0.05) {
    Posture posture;
    posture.legs.fill({.flexion = 0.55 * crouch, .abduction = stance, .distal_flexion = crouch});
    posture.arms.fill({.abduction = 0.12, .distal_flexion = 0.25});
    return posture;
}

/// Rises smoothly from 0 to 1 as the fractional part of the cycle goes from `from` to `to`.
inline double smoothstep(double angle, double from, double to) {
    const double cycles = angle / (2 * std::numbers::pi);
    const double fraction = std::clamp((cycles - std::floor(cycles) - from) / (to - from), 0.0, 1.0);
    return fraction * fraction * (3 - 2 * fraction);
}

inline Point interpolate_points(const Point& from, const Point& to, double fraction) {
    return from + fraction * (to - from);
}

/// One slow lift to the mouth, held while the head tips back.
inline Posture make_drink_posture(double angle, double amplitude) {
    const double elevation = smoothstep(angle, 0, 0.25) - smoothstep(angle, 0.7, 0.95);
    const double head_tilt = amplitude * (smoothstep(angle, 0.2, 0.5) - smoothstep(angle, 0.55, 0.75));
    Posture posture = make_standing_posture();
    posture.hands[1] =
        interpolate_points({-0.08, -0.15, 0.17}, {-0.02, 0.08 + 0.06 * head_tilt, 0.11 - 0.05 * head_tilt}, elevation);
    posture.head_pitch = -0.45 * head_tilt;
    posture.trunk_pitch = -0.07 * head_tilt;
    return posture;
}

/// The right hand moves quickly between a plate in the left hand and the mouth, while the head pitches forward.
inline Posture make_eat_posture(double angle, double amplitude) {
    const double elevation = (1 + std::sin(angle)) / 2;
    Posture posture = make_standing_posture();
    posture.hands = {Point(0.04, -0.15, 0.15),
                     interpolate_points({-0.01, -0.11, 0.16}, {-0.01, 0.05, 0.12}, elevation)};
    posture.head_pitch = 0.15 + 0.25 * amplitude * elevation;
    posture.trunk_pitch = 0.06;
    return posture;
}

inline Posture make_bounce_ball_posture(double angle, double amplitude) {
    const double push = amplitude * (std::sin(angle) + 0.25 * std::sin(2 * angle));
    Posture posture = make_standing_posture(0.6 + 0.1 * push, 0.14);
    posture.legs[0].flexion += 0.15;
    posture.trunk_pitch = 0.35 + 0.04 * push;
    posture.trunk_roll = -0.06;
    posture.arms[0] = {.flexion = 0.3, .abduction = 0.45, .distal_flexion = 1.1, .internal_rotation = 0.7};
    posture.hands[1] = Point(-0.17, -0.2 - 0.075 * push, 0.15);
    return posture;
}

/// The left hand holds the neck out, and the right draws the bow across.
inline Posture make_violin_posture(double angle, double amplitude) {
    Posture posture = make_standing_posture(0.08, 0.09);
    posture.trunk_roll = 0.05 * amplitude * std::sin(angle + 1);
    posture.shoulder_yaw = 0.15 + 0.08 * std::sin(angle);
    posture.head_pitch = 0.25;
    posture.head_yaw = 0.7;
    posture.hands = {
        Point(0.19, 0.01, 0.19 + 0.005 * std::sin(8 * angle)),
        interpolate_points({0.02, 0.04, 0.13}, {-0.24, -0.12, 0.2}, (1 + amplitude * std::sin(angle)) / 2.2)};
    return posture;
}

/// A slow backswing, a quick strike, a held finish, and back to the ball.
inline Posture make_golf_swing_posture(double angle, double amplitude) {
    const double follow_through = smoothstep(angle, 0.45, 0.6) - smoothstep(angle, 0.75, 1);
    const double swing = amplitude * (-2 * smoothstep(angle, 0.05, 0.38) + 4.2 * smoothstep(angle, 0.4, 0.58) -
                                      2.2 * smoothstep(angle, 0.75, 1));
    Posture posture = make_standing_posture(0.35 - 0.25 * follow_through, 0.14);
    posture.legs[1].distal_flexion += 0.5 * follow_through;
    posture.trunk_pitch = 0.5 - 0.45 * follow_through;
    posture.shoulder_yaw = 0.45 * swing;
    posture.pelvis_yaw = 0.12 * swing + 0.5 * follow_through;
    posture.head_pitch = 0.3 - 0.3 * follow_through;
    posture.head_yaw = 0.8 * follow_through - 0.12 * swing;
    const double hand_distance = 0.31 - 0.02 * swing * swing;
    posture.hands.fill(hand_distance * Point(std::sin(swing), -0.93 * std::cos(swing), 0.2 + 0.2 * std::cos(swing)));
    return posture;
}

/// Steps from side to side on four beats, turning, with each arm thrown up in turn.
inline Posture make_dance_posture(double angle, double amplitude) {
    Posture posture = make_standing_posture(0.3 + 0.22 * amplitude * std::cos(4 * angle), 0.1);
    posture.pelvis_yaw = 0.6 * amplitude * std::sin(angle);
    posture.shoulder_yaw = 0.3 * std::sin(2 * angle);
    posture.trunk_roll = 0.17 * amplitude * std::sin(2 * angle + 0.5);
    for (const std::size_t side : {0, 1}) {
        const double side_sign = side == 0 ? 1 : -1;
        const double step = amplitude * std::max(side_sign * std::sin(2 * angle), 0.0);
        posture.legs[side] = {posture.legs[side].flexion + 0.45 * step, 0.1 + 0.2 * step,
                              posture.legs[side].distal_flexion + 0.7 * step};
        const double elevation = 0.3 - amplitude * side_sign * std::sin(2 * angle + 0.5) * 0.95;
        const double hand_distance = 0.27 + 0.04 * std::cos(4 * angle);
        posture.hands[side] =
            Point(side_sign * (0.08 + hand_distance * std::cos(elevation)), hand_distance * std::sin(elevation), 0.09);
    }
    return posture;
}

/// Waves a raised hand, with a nod.
inline Posture make_greet_posture(double angle, double amplitude) {
    const double elevation = smoothstep(angle, 0, 0.17) - smoothstep(angle, 0.8, 1);
    Posture posture = make_standing_posture();
    posture.hands[1] = interpolate_points({-0.14, -0.33, 0.04},
                                          {-0.23 + 0.075 * amplitude * std::sin(5 * angle), 0.17, 0.1}, elevation);
    posture.hands[1]->z() += 0.5 * elevation * (1 - elevation);
    posture.trunk_roll = 0.05 * elevation;
    posture.head_pitch = 0.3 * (smoothstep(angle, 0.1, 0.25) - smoothstep(angle, 0.25, 0.4));
    return posture;
}

/// The right arm points ahead and then sideways, with the head following it, while the left hand waves.
inline Posture make_directions_posture(double angle, double amplitude) {
    const double elevation = smoothstep(angle, 0, 0.15) - smoothstep(angle, 0.85, 1);
    const double bearing = 0.2 + 1.3 * amplitude * (smoothstep(angle, 0.25, 0.45) - smoothstep(angle, 0.85, 1));
    Posture posture = make_standing_posture(0.05, 0.08);
    posture.shoulder_yaw = -0.3 * bearing;
    posture.head_yaw = -0.8 * bearing;
    const double gesture_weight = smoothstep(angle, 0.35, 0.5) - smoothstep(angle, 0.8, 1);
    posture.hands = {
        interpolate_points({0.14, -0.33, 0.04}, {0.02 + 0.08 * std::sin(4 * angle), -0.08, 0.2}, gesture_weight),
        interpolate_points({-0.12, -0.2, 0.17}, {-0.1 - 0.4 * std::sin(bearing), 0.02, 0.4 * std::cos(bearing)},
                           elevation)};
    return posture;
}

inline Posture make_run_posture(double angle, double amplitude) {
    return make_gait_posture(
        {.hip_swing = 0.5, .knee_bend = 1.4, .elbow_bend = 1.5, .trunk_pitch = 0.15, .flight_height = 0.1}, angle,
        amplitude);
}

inline Posture make_walk_posture(double angle, double amplitude) {
    return make_gait_posture(
        {.hip_swing = 0.35, .knee_bend = 0.85, .elbow_bend = 0.3, .trunk_pitch = 0.03, .flight_height = 0}, angle,
        amplitude);
}

}  // namespace detail

/// `phase` is in cycles of the action.
inline Posture compute_posture(Action action, double phase, double amplitude) {
    using namespace detail;
    constexpr std::array posture_functions{make_drink_posture,  make_eat_posture,        make_jump_posture,
                                           make_run_posture,    make_walk_posture,       make_bounce_ball_posture,
                                           make_violin_posture, make_golf_swing_posture, make_dance_posture,
                                           make_greet_posture,  make_directions_posture};
    return posture_functions[static_cast<std::size_t>(action)](2 * std::numbers::pi * phase, amplitude);
}

}  // namespace dorsal::stimuli
