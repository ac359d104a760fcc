// MEG recordings: read from --brain, or simulated from the stimuli's labels.

#include <set>

#include "dorsal/brain/simulate.hpp"
#include "dorsal/data/stimulus_set.hpp"
#include "dorsal/data/trial_set.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/designs.hpp"
#include "dorsal/store/duplicates.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::tacchetti2017 {
namespace {

/// The simulated signal encodes the view at 150 ms and the action at 470 ms. It does not depend on any model.
std::vector<Subject> simulate_subjects(const stimuli::ActionSet& meg_stimuli, Index sensor_count, Seed seed) {
    const std::vector<double> times = Epochs::times_from(-0.1, 100, 90);
    const std::vector<SimulatedResponse> responses{{rsa::design_rdm(meg_stimuli.views), 0.15, 0.05},
                                                   {rsa::design_rdm(meg_stimuli.actions), 0.47, 0.1}};
    std::vector<Subject> subjects;
    for (Index subject = 0; subject < 8; ++subject) {
        Random subject_random(seed, subject + 1);
        subjects.push_back(
            {Epochs(simulate_epochs(responses, sensor_count, times, 6, Random(seed), subject_random), times),
             {Labels(make_indices(meg_stimuli.actions.size()))}});
    }
    return subjects;
}

std::vector<Subject> read_subjects(const Path& directory) {
    const StimulusSet names = StimulusSet::from_table(Manifest(directory / "stimuli.csv"));
    std::error_code error_code;
    std::vector<Subject> subjects;
    std::vector<Path> files;
    for (const Path& file : std::set<Path>(std::filesystem::directory_iterator(directory / "meg", error_code), {})) {
        if (get_array_format(file) == ArrayFormat::text || file.filename().string().starts_with('.')) continue;
        files.push_back(file);
        Epochs epochs = read_epochs(file);
        const Path table_path = Path(file).replace_extension(".csv");
        const TrialSet trials = read_trial_set({table_path, "stimulus"}, file, {epochs.trials()});
        epochs.retain_trials(trials.rows);
        // The paper averages subjects sensor by sensor.
        if (!subjects.empty() &&
            (!are_times_equal(epochs.times(), subjects[0].epochs.times()) ||
             epochs.get_screening().usable_channels != subjects[0].epochs.get_screening().usable_channels))
            fail("{}: its sample times or usable sensors differ from those of the first subject, {}", file.string(),
                 files[0].string());
        with_error_context(file.string(), [&] { epochs.samples_between(0.42, 0.52); });
        subjects.push_back({std::move(epochs),
                            {with_error_context(table_path.string(),
                                                [&] { return names.match_trial_labels(trials.labels.conditions); }),
                             trials.labels.runs}});
    }
    require_distinct_files(files, "subject");
    if (subjects.size() < 2)
        fail("{}: expected the epochs of at least 2 subjects; got {}", (directory / "meg").string(), subjects.size());
    return subjects;
}

}  // namespace

const std::vector<Subject>& ExperimentInputs::get_subjects() {
    if (subjects_.empty())
        subjects_ =
            arguments.brain.empty() ? simulate_subjects(meg_stimuli, 306, seed) : read_subjects(arguments.brain);
    return subjects_;
}

}  // namespace dorsal::tacchetti2017
