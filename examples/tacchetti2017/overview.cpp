// Figures 1 to 3: the stimuli, the architecture and the two ways of pooling.

#include "experiment_inputs.hpp"

namespace dorsal::tacchetti2017 {
namespace {

/// Twelve templates, coloured by the actor and action that they show, joined to the units that pool them.
report::Markup draw_pooling_figure(const ChannelGroups& groups) {
    report::Markup content;
    for (Index unit = 0; unit < groups.size(); ++unit) {
        const double x = 46 + 96 * static_cast<double>(unit);
        for (const Index template_index : groups.groups()[unit]) {
            const double template_x = 10 + 24 * static_cast<double>(template_index);
            content += report::svg::draw_line(x, 10, template_x, 80, "#566170");
            content += report::svg::draw_circle(template_x, 80, 8, report::svg::get_series_colour(template_index / 4));
        }
        content += report::svg::draw_circle(x, 10, 8, "#1c2430");
    }
    return report::svg::make_drawing(290, 92, content);
}

}  // namespace

void run_overview(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("overview", "Stimuli and models", ExperimentReport::DataSource::models);
    const stimuli::ActionSet& set = inputs.action_set;
    results.add_paragraph(format_text("{} clips: {} actors, {} actions and {} views. Each is {}.", set.clips.size(),
                                      set.actors.categories(), set.actions.categories(), set.views.categories(),
                                      format_shape(set.clips[0].shape)));
    std::vector<report::Panel> samples;
    for (const std::vector<Index>& clips : set.actions.members()) {
        for (const std::string& view : inputs.arguments.views) {
            const std::vector<Index> view_indices = set.views.select(clips).items_with({view});
            const Clip& clip =
                set.clips[clips[view_indices[samples.size() * view_indices.size() / 11 % view_indices.size()]]];
            samples.push_back(
                {format_text("{}, view {}", set.actions.name_of(clips[0]), view),
                 report::make_frames_figure(pad_or_truncate_clip(clip, std::min<Index>(clip.shape.time, 36)), 6, 120)});
        }
    }
    results.add_figure("fig1", report::arrange_panels(samples), "Figure 1. Sample frames.");
    results.add_figure(
        "fig2",
        report::arrange_panels({{"Models 1 to 3", report::make_steps_figure(
                                                      {"3 scales", "Conv1: 72 moving Gabors", "Pool1: space and scale",
                                                       "Conv2: sampled templates", "Pool2: all space and scales",
                                                       "Models 2, 3: groups of templates", "Kernel RLS"})},
                                {"Model 4", report::make_steps_figure({"Conv1: learned, 9 x 9 x 9", "Pool1: space",
                                                                       "Conv2: learned, 3 x 17 x 17",
                                                                       "Pool2: space and channels", "Kernel RLS"})}}),
        "Figure 2. The architectures.");
    const ChannelGroups structured({{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}});
    results.add_figure(
        "fig3",
        report::arrange_panels({{"Model 3: structured", draw_pooling_figure(structured)},
                                {"Model 2: unstructured", draw_pooling_figure(structured.shuffled(inputs.seed))}}),
        "Figure 3. Pooling across templates. Those of one colour show one actor and action, in different views.");
}

}  // namespace dorsal::tacchetti2017
