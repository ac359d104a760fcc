#include "commands.hpp"
#include "dorsal/report/comparison_report.hpp"

namespace dorsal::cli {
namespace {

void run_compare_command(const analysis::CompareOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "compare");
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory);
}

}  // namespace

Command make_compare_command() {
    return make_command({"compare", "Score model RDMs against subjects' RDMs",
                         "--models rdm.npy --data subjects.npy --method spearman --out results"},
                        run_compare_command);
}

}  // namespace dorsal::cli
