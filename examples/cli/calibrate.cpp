#include "commands.hpp"
#include "dorsal/report/calibration_report.hpp"

namespace dorsal::cli {
namespace {

void run_calibrate_command(const analysis::CalibrateOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "calibrate");
    report::write_report(options, analysis::run_analysis(options, context), output_directory);
}

}  // namespace

Command make_calibrate_command() {
    return make_command({"calibrate", "Measure the default tests' error rates and power on simulated studies",
                         "--stimuli 50 --subjects 8 --out calibration"},
                        run_calibrate_command);
}

}  // namespace dorsal::cli
