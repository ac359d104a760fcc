#include "commands.hpp"
#include "dorsal/report/decoding_report.hpp"

namespace dorsal::cli {
namespace {

void run_decode_command(const analysis::DecodeOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "decode");
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory);
}

}  // namespace

Command make_decode_command() {
    return make_command({"decode", "Measure how well a label can be decoded from brain data",
                         "betas.nii.gz --mask roi.nii.gz --trials trials.csv --label condition --out results"},
                        run_decode_command);
}

}  // namespace dorsal::cli
