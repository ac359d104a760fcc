#include "experiment_inputs.hpp"

namespace dorsal::peng2024 {
namespace {

std::vector<Experiment<ExperimentInputs>> make_experiments() {
    return {{"overview", run_overview},
            {"layer-decoding", run_layer_decoding},
            {"layer-designs", run_layer_designs},
            {"layer-boundaries", run_layer_boundaries},
            {"region-decoding", run_region_decoding},
            {"region-designs", run_region_designs},
            {"alignment", run_alignment},
            {"searchlight", run_searchlight_maps},
            {"rdms", run_rdm_gallery},
            {"region-hierarchy", run_region_hierarchy},
            {"alexnet", run_alexnet_alignment},
            {"kinematics", run_kinematics}};
}

}  // namespace

std::vector<std::string> get_experiment_names() {
    std::vector<std::string> names;
    for (const Experiment<ExperimentInputs>& experiment : make_experiments()) names.push_back(experiment.name);
    return names;
}

void run_experiments(const Arguments& arguments) {
    run_paper("Peng et al. (2024)", arguments, make_experiments());
}

}  // namespace dorsal::peng2024
