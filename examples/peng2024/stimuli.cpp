// The videos of both displays: rendered, or read from --videos.

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/io/motions.hpp"
#include "dorsal/models/learned_file.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::peng2024 {
namespace {

/// The analyses assume AlexNet's eight layers.
void require_alexnet(const std::string& file) {
    const Architecture architecture = inspect_learned_file(file).model.architecture;
    if (architecture != Architecture::alexnet && architecture != Architecture::original_alexnet)
        fail("{}: --alexnet requires AlexNet weights; got the architecture {}", file,
             architecture_names[static_cast<int>(architecture)]);
}

}  // namespace

/// Rows of the two displays with the same `stimulus` show the same movement.
void ExperimentInputs::read_videos(const Manifest& manifest) {
    manifest.column("stimulus");
    const Labels display_labels = manifest.labels("display");
    std::array<std::vector<Index>, 2> rows;
    for (const Index display : displays) {
        rows[display] = with_error_context(manifest.get_path().string(),
                                           [&] { return display_labels.items_with({get_display_name(display)}); });
        const StimulusSet display_stimuli = StimulusSet::from_table(manifest, rows[display]);
        if (display == 0) names_.push_back(display_stimuli);
        std::vector<Index> order = with_error_context(manifest.get_path().string(), [&] {
            return names_[0].find_row_indices(display_stimuli.size(), display_stimuli.names());
        });
        for (Index& row : order) row = rows[display][row];
        rows[display] = order;
    }
    names_.push_back(StimulusSet::from_table(manifest, rows[1]));
    actions = manifest.labels("action").select(rows[0]).drop_unused_categories();
    action_classes = manifest.labels("class").select(rows[0]).drop_unused_categories();
    if (manifest.has_column("dot_speed")) {
        const Values speeds = manifest.numbers("dot_speed");
        const Values scatters = manifest.numbers("dot_scatter");
        for (const Index row : rows[1]) dot_statistics.push_back({speeds[row], scatters[row]});
    }
    analysis::require_distinct_clips(manifest);
    const auto infos = analysis::probe_manifest(manifest, context);
    for (const Index display : displays) {
        for (const Index row : rows[display]) files_[display].push_back(infos[row]);
    }
    stimuli_digest_ = hash_manifest_files(manifest);
}

ExperimentInputs::ExperimentInputs(const Arguments& paper_arguments, const ExecutionContext& execution_context,
                                   Seed run_seed)
    : ExperimentContext(paper_arguments, execution_context, run_seed), arguments(paper_arguments) {
    design_ = {.actors = 4,
               .views = {45},
               .shape = {3, arguments.resolve_size(arguments.frames, 20L, 90L, 90L), 128, 128},
               .seed = seed,
               .actions = stimuli::get_peng_actions()};
    if (!arguments.brain.empty() && arguments.videos.empty())
        fail("--brain requires --videos, the manifest of the videos that the subjects saw");
    if (!arguments.videos.empty()) {
        read_videos(Manifest(arguments.videos));
    } else {
        if (!arguments.motions.empty()) {
            design_.trials = stimuli::read_motion_trials(arguments.motions);
            design_.is_balanced = true;
            stimuli_digest_ = compute_motions_digest(arguments.motions);
        }
        const stimuli::ActionSet set = stimuli::action_set(design_);
        actions = set.actions;
        action_classes = set.kinds;
        for (const auto& scene : set.scene_factories)
            dot_statistics.push_back(stimuli::compute_dot_statistics(scene()));
    }
    with_error_context("the stimuli", [&] {
        std::vector<std::size_t> video_counts;
        for (const auto& video_indices : actions.members()) video_counts.push_back(video_indices.size());
        if (video_counts[0] < 3 || std::ranges::min(video_counts) != std::ranges::max(video_counts))
            fail("every action must have the same number of videos, at least 3; got {} for the actions {}",
                 join(video_counts), join(actions.names()));
        if (action_classes.categories() < 2 || action_classes.categories() == actions.categories())
            fail("expected at least 2 classes, one of them with at least 2 actions; got {} classes and {} actions",
                 action_classes.categories(), actions.categories());
        make_hierarchy();
    });
    stimuli_digest_ += format_text(" {} {}", design_.shape.time, seed.value);
    if (!arguments.training.empty()) training_digest_ = hash_manifest_files(Manifest(arguments.training));
    if (!arguments.alexnet.empty()) require_alexnet(arguments.alexnet);
    for (const std::string& file : {arguments.vgg, arguments.alexnet})
        training_digest_ += file.empty() ? " none" : Hasher::hash_file(file);
    for (const Index display : displays) {
        if (!arguments.brain.empty()) get_subjects(display);  // Validates the recordings before training.
    }
}

Clip ExperimentInputs::make_preview_clip(Index display, Index video) const {
    if (!files_[display].empty()) return video::open_clip(files_[display][video], design_.shape, 0);
    stimuli::ActionDesign design = design_;
    design.display = static_cast<stimuli::Display>(display);
    return stimuli::action_set(design).clips[video];
}

}  // namespace dorsal::peng2024
