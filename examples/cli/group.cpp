#include "commands.hpp"
#include "dorsal/report/group_report.hpp"

namespace dorsal::cli {
namespace {

void run_group_command(const analysis::GroupAnalysisOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "group");
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory);
}

}  // namespace

Command make_group_command() {
    return make_command({"group", "Test subjects' maps or time courses, with correction",
                         "sub*/scores.nii.gz --mask brain.nii.gz --out group"},
                        run_group_command);
}

}  // namespace dorsal::cli
