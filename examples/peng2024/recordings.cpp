// fMRI recordings: read from --brain, or simulated from a network that is not under test.

#include <set>

#include "dorsal/brain/simulate.hpp"
#include "dorsal/io.hpp"
#include "dorsal/io/distinct_inputs.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::peng2024 {
namespace {

/// `means` are voxels x videos, averaged over runs, and `trials` are voxels x trials.
void add_region(Subject& subject, const Matrix<double>& means, const Matrix<double>& trials) {
    const std::vector<Index> usable = ChannelScreening::screen_channels(means).usable_channels;
    subject.patterns.push_back(z_score_patterns(select_rows(means, usable).transpose()));
    subject.rdms.push_back(rsa::rdm(subject.patterns.back(), rsa::SpearmanDistance{}));
    subject.valid_rdms.push_back(
        compute_valid_rdm(select_rows(trials, usable).transpose(), subject.labels, subject.rdms.back()));
}

/// Returns the path of NAME.nii.gz or NAME.nii in `directory`, or an empty string if neither exists.
std::string find_image(const Path& directory, const std::string& name) {
    for (const char* extension : {".nii.gz", ".nii"}) {
        if (std::filesystem::exists(directory / (name + extension))) return (directory / (name + extension)).string();
    }
    return "";
}

Subject read_subject(const Path& directory, const StimulusSet& names) {
    const auto require_image = [&](const std::string& name) {
        if (find_image(directory, name).empty())
            fail<FileError>("{}: missing image {}.nii.gz", directory.string(), name);
        return find_image(directory, name);
    };
    const std::string betas_path = require_image("betas");
    Volume trials = read_volume(betas_path);
    const Path table_path = directory / "trials.csv";
    const TrialSet trial_set = read_trial_set({table_path, "stimulus"}, betas_path, {trials.values.rows()});
    trials.values = select_rows(trials.values, trial_set.rows);
    rsa::TrialLabels labels = trial_set.labels;
    labels.conditions =
        with_error_context(table_path.string(), [&] { return names.match_trial_labels(labels.conditions); });
    const Volume means{trials.geometry, category_means(trials.values, labels.conditions)};
    const Mask brain_mask = read_region({require_image("mask")}, betas_path);
    Subject subject{.brain_mask = brain_mask,
                    .betas = brain_mask.extract_channels(means),
                    .labels = labels,
                    .trial_rows = trial_set.rows,
                    .trials_file = betas_path};
    for (const std::string& region : region_names) {
        const Mask mask = read_region(
            {.mask = require_image(region), .localiser = find_image(directory, region + ".localiser")}, betas_path);
        with_error_context(require_image(region),
                           [&] { add_region(subject, mask.extract_channels(means), mask.extract_channels(trials)); });
    }
    return subject;
}

}  // namespace

Subjects ExperimentInputs::read_subjects(Index display) const {
    const Path directory = Path(arguments.brain) / get_display_name(display);
    std::error_code error_code;
    Subjects result;
    std::vector<std::string> beta_files;
    for (const Path& subject_directory :
         std::set<Path>(std::filesystem::directory_iterator(directory, error_code), {})) {
        if (!std::filesystem::is_directory(subject_directory)) continue;
        result.push_back(read_subject(subject_directory, names_[display]));
        beta_files.emplace_back(find_image(subject_directory, "betas"));
    }
    require_distinct_recordings(beta_files, "subject");
    if (result.size() < 3)
        fail("{}: expected a subdirectory for each of at least 3 subjects; got {}", directory.string(), result.size());
    return result;
}

/// With a hierarchy, the five regions encode successively deeper layers; otherwise all encode the deepest. Control
/// regions contain only noise.
Subjects ExperimentInputs::simulate_subjects(Index display, SimulatedEffect effect) {
    std::vector<Rdm> effect_rdms;
    for (const char* layer : {"temporal conv1", "temporal conv2", "temporal conv4", "fusion conv5", "fusion fc2"})
        effect_rdms.push_back(find_layer(get_layers(display, NetworkKind::independent),
                                         effect == SimulatedEffect::hierarchy ? layer : "fusion fc2")
                                  .rdm);
    const SimulatedBrain simulated_brain(std::ssize(region_names));
    Subjects result;
    for (Index subject_index = 0; subject_index < 6; ++subject_index) {
        Random random(seed, 100 * static_cast<Index>(effect) + 10 * display + subject_index);
        result.push_back(
            Subject{Mask::whole(simulated_brain.grid), simulated_brain.simulate_betas(effect_rdms, 1.5, random)});
        Subject& subject = result.back();
        for (const Mask& region : simulated_brain.regions) {
            const Matrix<double> betas = select_rows(subject.betas, region.get_voxels());
            add_region(subject, betas, betas);
        }
    }
    return result;
}

const Subjects& ExperimentInputs::get_subjects(Index display, SimulatedEffect effect) {
    Subjects& result = subjects_[{display, effect}];
    if (result.empty()) result = arguments.brain.empty() ? simulate_subjects(display, effect) : read_subjects(display);
    return result;
}

}  // namespace dorsal::peng2024
