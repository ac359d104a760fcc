#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/brain/calibration.hpp"
#include "dorsal/rsa/calibration.hpp"
#include "dorsal/rsa/comparator_registry.hpp"

namespace dorsal::analysis {

struct CalibrateOptions {
    std::string output_directory;
    bool calibrates_maps = false;
    std::string method = "spearman";
    Index study_count = 1000;
    Index stimulus_count = 36;
    Index subject_count = 10;
    double noise = 2;
    Index round_count = 200;
    std::uint64_t seed = 0;

    OptionTable list_options() {
        return {make_output_option(output_directory),
                {"maps", &calibrates_maps, "Calibrate the corrections for maps and time courses instead"},
                {"studies", &study_count, "Simulations behind each figure"},
                {"stimuli", &stimulus_count, "Stimuli in a study"},
                {.name = "subjects",
                 .value = &subject_count,
                 .help = "Subjects in a study",
                 .min_value = 2,
                 .max_value = 10'000},
                {"noise", &noise, "Variance of the measurement noise, where a source of structure has 1"},
                make_method_option(method),
                {"rounds", &round_count, "Rounds of each bootstrap and permutation test"},
                {"seed", &seed, "Seed for every random choice"}};
    }
};

inline rsa::Calibration run_analysis(const CalibrateOptions& options, const ExecutionContext& context) {
    const ResamplingOptions simulations{options.study_count, Seed{options.seed}, context.threads, context.progress};
    const rsa::SimulatedDesign design{options.stimulus_count, options.subject_count, options.noise, options.round_count,
                                      rsa::parse_comparator(options.method).comparator};
    if (!options.calibrates_maps) return rsa::calibrate(design, simulations);
    return {calibrate_maps({options.subject_count, options.round_count}, simulations), {}};
}

}  // namespace dorsal::analysis
