#pragma once

#include "dorsal/brain/epochs.hpp"
#include "dorsal/brain/simulate.hpp"
#include "dorsal/core/version.hpp"
#include "dorsal/io/arrays.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/report/stimulus_set_writer.hpp"
#include "dorsal/rsa/designs.hpp"

namespace dorsal::study {

/// Writes a small data set with a typical directory layout: rendered videos, and shuffled fMRI and MEG trials for each
/// subject. Atlas region 1 and the MEG at 120 ms encode the view; region 2 and the MEG at 350 ms encode the action.
/// Writes nothing if `output_directory` already contains this data set.
inline void write_simulated_data(const Path& output_directory, Index subject_count, Seed seed,
                                 int threads = get_default_thread_count()) {
    const std::string description =
        format_text("Simulated data: {} subjects, seed {}, dorsal {}.\n", subject_count, seed.value, version);
    const Path marker_path = output_directory / "README.txt";
    std::ostringstream previous_description;
    previous_description << std::ifstream(marker_path).rdbuf();
    if (previous_description.str() == description) return;
    std::filesystem::remove(marker_path);
    const stimuli::ActionSet set =
        stimuli::action_set({.actors = 4, .views = {0, 90}, .shape = {3, 24, 80, 64}, .seed = seed});
    const std::vector<std::string> names = write_stimulus_set(output_directory / "stimuli", set, 30, threads);
    const std::vector effect_rdms{rsa::design_rdm(set.views), rsa::design_rdm(set.actions)};
    const SimulatedBrain simulated_brain(2);
    const Mask brain_mask = Mask::whole(simulated_brain.grid);
    Matrix<double> atlas = Matrix<double>::Zero(brain_mask.size(), 1);
    for (const Index region : {0, 1}) {
        for (const Index voxel : simulated_brain.regions[region].get_voxels())
            atlas(voxel, 0) = static_cast<double>(region + 1);
    }
    write_atomically(
        {make_nifti_file(output_directory / "atlas.nii.gz", brain_mask, atlas),
         make_nifti_file(output_directory / "brain.nii.gz", brain_mask, Matrix<double>::Ones(brain_mask.size(), 1))});
    const std::vector<double> times = Epochs::times_from(-0.1, 50, 35);
    for (Index subject = 1; subject <= subject_count; ++subject) {
        Random random(seed, subject);
        const std::vector<Index> order = random.permutation(std::ssize(names));
        const std::vector trial_rdms{effect_rdms[0].select(order), effect_rdms[1].select(order)};
        std::vector<std::vector<std::string>> trials{{"stimulus"}};
        for (const Index stimulus : order) trials.push_back({names[stimulus]});
        const Path subject_directory = output_directory / format_text("sub-{:02}", subject);
        const Array meg = simulate_epochs({{trial_rdms[0], 0.12, 0.04}, {trial_rdms[1], 0.35, 0.08}}, 32, times, 2,
                                          Random(seed, -subject), random);
        write_atomically({make_csv_file(subject_directory / "trials.csv", trials),
                          make_nifti_file(subject_directory / "betas.nii.gz", brain_mask,
                                          simulated_brain.simulate_betas(trial_rdms, 2.5, random)),
                          make_variables_file(subject_directory / "meg.npz",
                                              {{"data", meg}, {"times", {{std::ssize(times)}, times}}})});
    }
    for (Index stale_subject = subject_count + 1; stale_subject <= 99; ++stale_subject)
        std::filesystem::remove_all(output_directory / format_text("sub-{:02}", stale_subject));
    write_atomically({text_file(marker_path, description)});
}

}  // namespace dorsal::study
