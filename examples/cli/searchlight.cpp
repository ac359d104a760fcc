#include "commands.hpp"
#include "dorsal/report/searchlight_report.hpp"

namespace dorsal::cli {
namespace {

void run_searchlight_command(const analysis::SearchlightAnalysisOptions& options,
                             const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "searchlight");
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory,
                         context.threads);
}

}  // namespace

Command make_searchlight_command() {
    return make_command({"searchlight", "Map RSA or decoding over every neighbourhood",
                         "betas.nii.gz --mask brain.nii.gz --models models.npy --radius 3vox --out maps", Devices::any},
                        run_searchlight_command);
}

}  // namespace dorsal::cli
