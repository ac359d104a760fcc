#pragma once

#include "arguments.hpp"
#include "common/paper.hpp"
#include "common/valid_rdm.hpp"
#include "dorsal/brain/volume.hpp"
#include "dorsal/data/stimulus_set.hpp"
#include "dorsal/data/trial_set.hpp"
#include "dorsal/models/learned_model.hpp"
#include "dorsal/rsa/all.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "dorsal/video/video.hpp"

namespace dorsal::peng2024 {

using namespace papers;

inline constexpr std::array displays{Index{0}, Index{1}};

inline std::string get_display_name(Index display) {
    return std::string(stimuli::display_names[display]);
}

/// The five regions of the hierarchy, in order, and then the controls.
inline const std::vector<std::string> region_names{"V1",      "MT+",      "LOC",     "EBA", "pSTS", "superior-frontal",
                                                   "caudate", "thalamus", "amygdala"};
inline constexpr Index visual_region_count = 5;

struct NetworkLayer {
    std::string name;  ///< Such as "temporal conv3".
    Matrix<double> features;
    Rdm rdm;
};

using Layers = std::vector<NetworkLayer>;

enum class NetworkKind {
    tested,       ///< Each stream's conv1 to fc2, and the fusion's conv5 to fc2.
    independent,  ///< The same, from another seed: the ground truth of simulated recordings.
    alexnet,
};

enum class Analysis { published, valid };

struct Subject {
    const std::vector<Rdm>& get_rdms(Analysis analysis) const {
        return analysis == Analysis::valid ? valid_rdms : rdms;
    }

    Mask brain_mask;
    Matrix<double> betas;                    ///< The mask's voxels x videos, averaged over runs.
    std::vector<Matrix<double>> patterns{};  ///< Videos x voxels for each region, z-scored.
    std::vector<Rdm> rdms{};                 ///< Of `patterns`, as published.
    std::vector<Rdm> valid_rdms{};           ///< By the default distance.
    rsa::TrialLabels labels{};               ///< Of `trial_rows`. Empty for a simulated subject.
    std::vector<Index> trial_rows{};         ///< The volumes of `trials_file` that have a stimulus.
    std::string trials_file{};
};

using Subjects = std::vector<Subject>;

/// The effect in the simulated regions.
enum class SimulatedEffect { hierarchy, none };

/// The stimuli, and the lazily computed networks and recordings. Videos have the same order in all of them.
class ExperimentInputs : public ExperimentContext {
public:
    ExperimentInputs(const Arguments& paper_arguments, const ExecutionContext& execution_context, Seed run_seed);

    const Layers& get_layers(Index display, NetworkKind network_kind = NetworkKind::tested);
    const Subjects& get_subjects(Index display, SimulatedEffect effect = SimulatedEffect::hierarchy);
    Clip make_preview_clip(Index display, Index video) const;
    Json get_settings() const;

    /// Returns each subject's RDM of the region `region_index`.
    std::vector<Rdm> get_region_rdms(Index display, Index region_index, Analysis analysis,
                                     SimulatedEffect effect = SimulatedEffect::hierarchy) {
        std::vector<Rdm> rdms;
        for (const Subject& subject : get_subjects(display, effect))
            rdms.push_back(subject.get_rdms(analysis)[region_index]);
        return rdms;
    }

    rsa::Hierarchy make_hierarchy() const { return rsa::Hierarchy({actions, action_classes}); }
    Rdm make_full_design() const { return rsa::design_rdm(make_hierarchy()); }
    Rdm make_action_design() const { return rsa::design_rdm(actions); }

    const Arguments& arguments;
    Labels actions;
    Labels action_classes;
    std::vector<stimuli::DotStatistics> dot_statistics;  ///< For each video; empty if the manifest lacks these columns.
    Json test_accuracies;                                ///< Of the networks that have been trained.

private:
    using Features = std::vector<std::pair<std::string, Matrix<float>>>;

    /// The features for each display, and the test accuracy of each training phase.
    using ExtractionResult = std::pair<std::vector<Features>, Values>;

    void read_videos(const Manifest& manifest);
    std::vector<std::vector<Clip>> make_stream_inputs(Index display, const LearnedModel& model) const;
    ExtractionResult extract_features(NetworkKind network_kind) const;
    Json get_network_settings() const;
    Subjects simulate_subjects(Index display, SimulatedEffect effect);
    Subjects read_subjects(Index display) const;

    std::string stimuli_digest_;
    std::string training_digest_;
    stimuli::ActionDesign design_;
    std::array<std::vector<video::VideoInfo>, 2> files_;  ///< For each display, if the videos are the user's.
    std::vector<StimulusSet> names_;                      ///< For each display.
    std::map<std::pair<Index, NetworkKind>, Layers> layers_;
    std::map<std::pair<Index, SimulatedEffect>, Subjects> subjects_;
};

inline const NetworkLayer& find_layer(const Layers& layers, const std::string& name) {
    return *std::ranges::find_if(layers, [&](const NetworkLayer& layer) { return layer.name == name; });
}

inline std::vector<std::string> get_layer_names(const Layers& layers) {
    std::vector<std::string> names;
    for (const NetworkLayer& layer : layers) names.push_back(layer.name);
    return names;
}

inline std::vector<Rdm> get_layer_rdms(const Layers& layers) {
    std::vector<Rdm> rdms;
    for (const NetworkLayer& layer : layers) rdms.push_back(layer.rdm);
    return rdms;
}

/// Indices into the tested network's layers: the first layer of each stream, and the layer count.
namespace layer_index {
inline constexpr Index spatial = 0;
inline constexpr Index temporal = 7;
inline constexpr Index fusion = 14;
inline constexpr Index count = 17;

/// Returns the indices of conv1 to conv5 and fc2 in the stream whose first layer is `stream`.
inline std::vector<Index> get_stream_layers(Index stream) {
    return {stream, stream + 1, stream + 2, stream + 3, stream + 4, stream + 6};
}
}  // namespace layer_index

void run_overview(ExperimentInputs& inputs, ExperimentReport& results);
void run_layer_decoding(ExperimentInputs& inputs, ExperimentReport& results);
void run_layer_designs(ExperimentInputs& inputs, ExperimentReport& results);
void run_layer_boundaries(ExperimentInputs& inputs, ExperimentReport& results);
void run_region_decoding(ExperimentInputs& inputs, ExperimentReport& results);
void run_region_designs(ExperimentInputs& inputs, ExperimentReport& results);
void run_alignment(ExperimentInputs& inputs, ExperimentReport& results);
void run_searchlight_maps(ExperimentInputs& inputs, ExperimentReport& results);
void run_rdm_gallery(ExperimentInputs& inputs, ExperimentReport& results);
void run_region_hierarchy(ExperimentInputs& inputs, ExperimentReport& results);
void run_alexnet_alignment(ExperimentInputs& inputs, ExperimentReport& results);
void run_kinematics(ExperimentInputs& inputs, ExperimentReport& results);

}  // namespace dorsal::peng2024
