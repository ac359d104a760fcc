#include "dorsal/report/glm.hpp"

#include "commands.hpp"

namespace dorsal::cli {
namespace {

void run_glm(const analysis::GlmAnalysisOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "glm");
    const analysis::GlmInputs inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory);
}

}  // namespace

Command make_glm_command() {
    return make_command({"glm", "Estimate a response pattern for each trial of fMRI runs",
                         "run*.nii.gz --events run*_events.tsv --mask brain.nii.gz --out betas"},
                        run_glm);
}

}  // namespace dorsal::cli
