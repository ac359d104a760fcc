#include "commands.hpp"
#include "dorsal/report/rdm_report.hpp"

namespace dorsal::cli {
namespace {

void run_rdm_command(const analysis::RdmAnalysisOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    for (const std::string& output : {options.output_file, options.figure_file, options.mds_file}) {
        if (!output.empty()) require_writable(output);
    }
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context));
}

}  // namespace

Command make_rdm_command() {
    return make_command({"rdm", "Compute a dissimilarity matrix from patterns",
                         "features.npy --distance correlation --out rdm.npy", Devices::any},
                        run_rdm_command);
}

}  // namespace dorsal::cli
