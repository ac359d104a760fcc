// The videos: rendered, or read from --videos.

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/io/motions.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::tacchetti2017 {
namespace {

/// Resizes the videos to `shape`, resamples them to `frame_rate` (if 0, it is set to the most common rate), and
/// truncates or pads them to `shape.time` frames.
stimuli::ActionSet read_videos(const Manifest& manifest, const Shape& shape, double& frame_rate,
                               const ExecutionContext& context) {
    stimuli::ActionSet set{{}, {}, manifest.labels("action"), {}};
    analysis::require_distinct_clips(manifest);
    const auto infos = analysis::probe_manifest(manifest, context);
    if (frame_rate == 0) frame_rate = video::most_common_rate(infos);
    for (const video::VideoInfo& info : infos)
        set.clips.push_back(pad_or_truncate_clip(video::open_clip(info, shape, frame_rate), shape.time));
    return set;
}

/// Models 3 and 4 learn the actions of their training videos, which would leak into the RDM of the MEG stimuli.
void require_separate_videos(const Manifest& training_manifest, const Manifest& meg_manifest) {
    std::vector<Path> files = training_manifest.files();
    files.append_range(meg_manifest.files());
    with_error_context("the stimuli of --brain must not be among --videos",
                       [&] { require_distinct_files(files, "clip"); });
}

}  // namespace

void ExperimentInputs::make_stimuli() {
    stimuli::ActionDesign design{.actors = arguments.resolve_size(0L, 3L, 5L, 5L),
                                 .takes = arguments.resolve_size(arguments.takes, 1L, 2L, 26L),
                                 .seed = seed};
    design.shape.time = arguments.resolve_size(arguments.frames, 12L, 60L, 60L);
    if (arguments.scale == "tiny") {
        design.views = {0.0, 90.0};
        design.shape.height = 76;
    }
    double frame_rate = 0;
    if (!arguments.videos.empty()) {
        const Manifest manifest(arguments.videos);
        const Labels actors = manifest.labels("actor");
        const Labels views = manifest.labels("view");
        action_set = read_videos(manifest, design.shape, frame_rate, context);
        action_set.actors = actors;
        action_set.views = views;
        stimuli_digest_ = hash_manifest_files(manifest);
    } else {
        if (!arguments.motions.empty()) {
            design.trials = stimuli::read_motion_trials(arguments.motions);
            design.is_balanced = true;
            stimuli_digest_ = compute_motions_digest(arguments.motions);
        }
        action_set = stimuli::action_set(design);
        frame_rate = design.frame_rate;
    }
    stimuli_digest_ += format_text(" {}, {} clips", format_shape(design.shape), action_set.clips.size());
    if (arguments.brain.empty()) {
        design.views = {0, 90};
        design.first_take = design.takes;
        design.takes = 1;
        meg_stimuli = stimuli::action_set(design);
        stimuli_digest_ += format_text(", seen from take {}", design.first_take);
    } else {
        const Manifest manifest(Path(arguments.brain) / "stimuli.csv");
        meg_stimuli = read_videos(manifest, design.shape, frame_rate, context);
        if (!arguments.videos.empty()) require_separate_videos(Manifest(arguments.videos), manifest);
        stimuli_digest_ += hash_manifest_files(manifest);
    }
}

ExperimentInputs::ExperimentInputs(const Arguments& paper_arguments, const ExecutionContext& execution_context,
                                   Seed run_seed)
    : ExperimentContext(paper_arguments, execution_context, run_seed), arguments(paper_arguments) {
    make_stimuli();
    if (arguments.views[0] == arguments.views[1])
        fail("the two --views must differ; got \"{}\" twice", arguments.views[0]);
    with_error_context("the stimuli", [&] {
        classified_indices_ = action_set.views.items_with(arguments.views);
        folds = hold_out(action_set.actors);
        if (folds.size() < 3) fail("expected at least 3 actors; got {}", folds.size());
        if (action_set.actors.crossed_with(action_set.actions)
                .crossed_with(action_set.views)
                .select(classified_indices_)
                .count_present_categories() != 2 * action_set.actors.categories() * action_set.actions.categories())
            fail("every actor must have a clip of every action in both views, {}", join(arguments.views, " and "));
    });
    for (const Index clip : classified_indices_) feature_clips_.push_back(action_set.clips[clip]);
    feature_clips_.insert(feature_clips_.end(), meg_stimuli.clips.begin(), meg_stimuli.clips.end());
    if (!arguments.brain.empty()) get_subjects();  // Validates the recordings before the models run.
}

}  // namespace dorsal::tacchetti2017
