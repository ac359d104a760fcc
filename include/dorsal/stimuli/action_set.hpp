#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/stimuli/motion_variation.hpp"
#include "dorsal/stimuli/render.hpp"

namespace dorsal::stimuli {

/// A recorded motion and its labels.
struct Trial {
    std::string name;
    Motion motion;
    std::string actor;
    std::string action;
    std::string kind{};             ///< The action's class.
    std::optional<double> event{};  ///< A time in seconds that every clip must include, such as a jump's apex.
};

/// By default, the design of Tacchetti 2017's data set, with one take for each cell.
struct ActionDesign {
    Index actors = 5;
    std::vector<double> views{0, 45, 90, 135, 180};
    Index takes = 1;
    Shape shape{.channels = 1, .time = 60, .height = 128, .width = 76};
    Seed seed{};
    std::vector<Action> actions = get_tacchetti_actions();
    std::vector<Trial> trials{};  ///< If given, they replace `actors` and `actions`. Takes cycle through them.
    Display display = Display::avatar;
    double frame_rate = 30;
    double view_height_metres = Camera{}.view_height_metres;
    double elevation = 0;
    double view_jitter = 0;  ///< Each clip's azimuth gets a uniform offset in +/- this many degrees.
    Index first_take = 0;    ///< Designs that differ only in this give other clips of the same actors.
    /// If false, an actor and action with more `trials` than `takes` gets one take for each trial. If true, all get
    /// exactly `takes`, and further trials are unused.
    bool is_balanced = false;
};

struct ActionSet {
    std::vector<Clip> clips;
    Labels actors;
    Labels actions;
    Labels views;
    Labels kinds{};                                         ///< The action classes.
    std::vector<std::function<Scene()>> scene_factories{};  ///< Each returns the scene that its clip renders.
};

namespace detail {

/// One combination of actor and action.
struct DesignCell {
    Index actor_index;
    std::string actor;
    std::string action;
    std::string kind;
    std::function<Motion(const Body&, Index take, Random&)> make_motion;
    Index trial_count = 0;  ///< 0 for a synthetic action.
};

inline std::vector<DesignCell> make_synthetic_cells(const ActionDesign& design) {
    std::vector<DesignCell> cells;
    for (Index actor = 0; actor < design.actors; ++actor) {
        for (const Action action : design.actions) {
            const Random actor_random(Seed{Random(design.seed, -1 - actor).generate_bits()},
                                      static_cast<Index>(action));
            cells.push_back({actor, format_text("actor {}", actor + 1), std::string(get_action_info(action).name),
                             std::string(get_action_info(action).kind),
                             [=, frame_count = design.shape.time, rate = design.frame_rate](const Body& body, Index,
                                                                                            Random& take_random) {
                                 return generate_motion(action, body, frame_count, rate, actor_random, take_random);
                             }});
        }
    }
    return cells;
}

/// All clips have the same duration, because a trial's duration would be a confound for its action.
inline std::vector<DesignCell> make_recorded_cells(const ActionDesign& design) {
    const double clip_duration = static_cast<double>(design.shape.time - 1) / design.frame_rate;
    std::vector<std::string> actor_names;
    std::vector<std::string> action_names;
    for (const Trial& trial : design.trials) {
        if (trial.motion.get_duration() < clip_duration)
            fail("{}: the motion lasts {:g} s, but each clip requires {:g} s", trial.name, trial.motion.get_duration(),
                 clip_duration);
        actor_names.push_back(trial.actor);
        action_names.push_back(trial.action);
    }
    const Labels actors(actor_names);
    std::vector<DesignCell> cells;
    for (const std::vector<Index>& trial_indices : actors.crossed_with(Labels(action_names)).members()) {
        const auto cell_trials = std::make_shared<std::vector<Trial>>();
        for (const Index trial_index : trial_indices) cell_trials->push_back(design.trials[trial_index]);
        const Trial& first_trial = cell_trials->front();
        cells.push_back({actors[trial_indices[0]], first_trial.actor, first_trial.action, first_trial.kind,
                         [=, frame_count = design.shape.time, rate = design.frame_rate](const Body& body, Index take,
                                                                                        Random& random) {
                             const Trial& trial = (*cell_trials)[take % std::ssize(*cell_trials)];
                             const double max_start = trial.motion.get_duration() - clip_duration;
                             const double start = trial.event ? *trial.event - clip_duration * random.uniform(0.2, 0.8)
                                                              : random.uniform(0, max_start);
                             return remove_root_motion(
                                 retarget_motion(trial.motion, body)
                                     .resample_segment(std::clamp(start, 0.0, max_start), frame_count, rate));
                         },
                         std::ssize(trial_indices)});
    }
    return cells;
}

}  // namespace detail

/// Renders each actor's actions from every view. Bodies and clothes depend only on the actor, and the background and
/// the horizontal position are random, so only motion carries information about the action.
inline ActionSet action_set(const ActionDesign& design = {}) {
    if (!(design.frame_rate > 0 && design.view_height_metres > 0))
        fail("the frame rate and the camera's view height must be positive; got {:g} and {:g}", design.frame_rate,
             design.view_height_metres);
    ActionSet set;
    std::array<std::vector<std::string>, 4> labels;
    const std::vector<detail::DesignCell> cells =
        design.trials.empty() ? detail::make_synthetic_cells(design) : detail::make_recorded_cells(design);
    if (cells.empty() || design.views.empty() || design.takes < 1)
        fail(
            "an action set requires at least one actor, action, view and take; got {} actor-action pairs, {} views and "
            "{} takes",
            cells.size(), design.views.size(), design.takes);
    for (Index cell_index = 0; cell_index < std::ssize(cells); ++cell_index) {
        const auto cell = std::make_shared<const detail::DesignCell>(cells[cell_index]);
        const Index take_count = design.is_balanced ? design.takes : std::max(design.takes, cell->trial_count);
        for (Index clip_index = 0; clip_index < std::ssize(design.views) * take_count; ++clip_index) {
            const double view = design.views[clip_index / take_count];
            const Index take = design.first_take + clip_index % take_count;
            const Seed cell_seed{Random(design.seed, cell_index).generate_bits()};
            const Random clip_random(Seed{Random(cell_seed, clip_index / take_count).generate_bits()}, take);
            const Camera camera{
                .azimuth = view, .view_height_metres = design.view_height_metres, .elevation = design.elevation};
            set.scene_factories.emplace_back(
                [cell, clip_random, take, camera, seed = design.seed, jitter = design.view_jitter] {
                    Random body_random(seed, -1 - cell->actor_index);
                    Random random = clip_random;
                    Scene scene{Body::random(body_random), {}, camera};
                    scene.camera.azimuth += random.uniform(-jitter, jitter);
                    scene.camera.shift = random.uniform(-0.06, 0.06);
                    scene.camera.background = static_cast<float>(random.uniform(0.06, 0.14));
                    scene.motion = cell->make_motion(scene.body, take, random);
                    return scene;
                });
            set.clips.push_back(make_rendered_clip(
                format_text("{}, {}, {:g}\u00b0, take {}", cell->actor, cell->action, view, take + 1),
                set.scene_factories.back(), design.display, design.shape));
            labels[0].push_back(cell->actor);
            labels[1].push_back(cell->action);
            labels[2].push_back(format_text("{:g}", view));
            labels[3].push_back(cell->kind);
        }
    }
    set.actors = Labels(labels[0]);
    set.actions = Labels(labels[1]);
    set.views = Labels(labels[2]);
    set.kinds = Labels(labels[3]);
    return set;
}

}  // namespace dorsal::stimuli
