#include "commands.hpp"
#include "dorsal/report/time_course_report.hpp"

namespace dorsal::cli {
namespace {

void run_timecourse_command(const analysis::TimeCourseOptions& options, const ExecutionOptions& execution_options) {
    const ExecutionContext context(execution_options);
    const OutputDirectory output_directory(options.output_directory, "timecourse");
    const auto inputs = analysis::load_inputs(options);
    report::write_report(options, inputs, analysis::run_analysis(options, inputs, context), output_directory);
}

}  // namespace

Command make_timecourse_command() {
    return make_command({"timecourse", "Compare model RDMs with MEG, EEG or spikes over time",
                         "sub*.npz --trials sub*.csv --models models.npz --window 0.01 --out curves"},
                        run_timecourse_command);
}

}  // namespace dorsal::cli
