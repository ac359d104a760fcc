// Figures 1 to 3: the network, the stimuli, the design and the procedure.

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_overview(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("overview", "Networks and stimuli", ExperimentReport::DataSource::models);
    results.add_figure(
        "fig1",
        report::arrange_panels(
            {{"Spatial stream",
              report::make_steps_figure({"The sixth of ten frames", "Conv1 to Conv5", "FC1, FC2, FC3"})},
             {"Temporal stream",
              report::make_steps_figure({"Ten fields of optical flow", "Conv1 to Conv5", "FC1, FC2, FC3"})},
             {"Fusion", report::make_steps_figure({"Both streams' Conv5", "Conv5, 7 x 7", "FC1, FC2, FC3"})}}),
        "Figure 1. The networks.");
    std::vector<report::Panel> samples;
    for (const std::vector<Index>& videos : inputs.actions.members()) {
        const Index video = videos[samples.size() / 2 % videos.size()];
        for (const Index display : displays) {
            const Clip clip = inputs.make_preview_clip(display, video);
            samples.push_back(
                {inputs.actions.name_of(video),
                 report::make_frames_figure(pad_or_truncate_clip(clip, std::min<Index>(clip.shape.time, 64)), 4, 110)});
        }
    }
    samples.push_back({"Full design", report::rdm_figure(inputs.make_full_design(), inputs.actions, 220)});
    results.add_figure(
        "fig2", report::arrange_panels(samples),
        "Figure 2. The videos, and the design RDM: 0 within an action, 0.5 within a class and 1 between classes.");
    results.add_figure("fig3",
                       report::make_steps_figure({"A beta for each trial and voxel", "Average over runs",
                                                  "Z-score each video's pattern", "RDM: 1 - Spearman's rho",
                                                  "Compare with each layer's RDM"}),
                       "Figure 3. The procedure.");
    inputs.get_layers(0);
    results.record_value("test_accuracies", inputs.test_accuracies);
    const Json& accuracies = inputs.test_accuracies.front();
    results.add_paragraph(format_text(
        "On the training set's held-out actors, the spatial stream scores {}, the temporal {} and their fusion {}.",
        report::format_percent(accuracies[0]), report::format_percent(accuracies[1]),
        report::format_percent(accuracies[2])));
    results.add_claim("3", "People name the actions' classes almost without error", {}, {});
}

}  // namespace dorsal::peng2024
