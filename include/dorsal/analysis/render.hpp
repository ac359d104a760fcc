#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/analysis/model_options.hpp"
#include "dorsal/io/motions.hpp"
#include "dorsal/stimuli/action_set.hpp"

// A set of avatar or point-light clips, from built-in actions or motion capture.

namespace dorsal::analysis {

struct RenderOptions {
    std::string output_directory;
    std::string motions;
    std::vector<std::string> actions{"tacchetti"};
    Index actor_count = 5;
    std::string display = "avatar";
    std::vector<double> views{0, 90};
    double elevation = 0;
    Index take_count = 1;
    std::vector<Index> size{256, 320};  ///< Width and height.
    Index frame_count = 60;
    double frame_rate = 30;
    bool is_grey = false;
    std::uint64_t seed = 0;

    OptionTable list_options() {
        return {make_output_option(output_directory, "Directory for the videos and manifest.csv"),
                {.name = "motions",
                 .value = &motions,
                 .help = "A manifest of motion capture, with columns file, actor and action",
                 .role = OptionRole::input_path,
                 .excludes = {"actions", "actors"}},
                {"actions", &actions, "Built-in ones by name, or tacchetti, peng or all"},
                make_bounded_option("actors", &actor_count, "For built-in actions", 1, 1000),
                {.name = "display",
                 .value = &display,
                 .help = "How a figure is drawn",
                 .choices = {stimuli::display_names.begin(), stimuli::display_names.end()}},
                {"views", &views, "In degrees: 0 faces the figure, and 90 sees it heading right"},
                make_bounded_option("elevation", &elevation, "In degrees, looking down", -90, 90),
                make_bounded_option("takes", &take_count, "Clips for each actor, action and view", 1, 1000),
                {.name = "size",
                 .value = &size,
                 .help = "Pixels across and down, both even",
                 .min_value = 16,
                 .max_value = 4096,
                 .value_count = 2},
                make_bounded_option("frames", &frame_count, "In each clip", 1, 100'000),
                make_bounded_option("fps", &frame_rate, "Frames a second", 1, 1000),
                {"grey", &is_grey, "Without colour"},
                make_random_seed_option(seed)};
    }
};

struct RenderInputs {
    stimuli::ActionDesign design;
    Path output_manifest;
};

struct RenderResult {
    stimuli::ActionSet action_set;  ///< Its frames are drawn as they are read.
};

inline RenderInputs load_inputs(const RenderOptions& options) {
    stimuli::ActionDesign design{
        options.actor_count, options.views,
        options.take_count,  {options.is_grey ? 1 : 3, options.frame_count, options.size.at(1), options.size.at(0)},
        Seed{options.seed},  stimuli::parse_actions(options.actions)};
    if (!options.motions.empty()) design.trials = stimuli::read_motion_trials(options.motions);
    design.display = static_cast<stimuli::Display>(find_index(options.display, stimuli::display_names, "display"));
    design.frame_rate = options.frame_rate;
    design.elevation = options.elevation;
    const Path manifest = Path(options.output_directory) / "manifest.csv";
    if (std::filesystem::exists(manifest))
        fail("{}: the output directory already has a manifest; delete it, or specify another --out", manifest.string());
    return {std::move(design), manifest};
}

inline RenderResult run_analysis(const RenderOptions&, const RenderInputs& inputs, const ExecutionContext&) {
    return {stimuli::action_set(inputs.design)};
}

}  // namespace dorsal::analysis
