#include "commands.hpp"
#include "dorsal/report/extraction_report.hpp"

namespace dorsal::cli {

Command make_extract_command() {
    return make_command<analysis::ExtractionOptions>(
        {"extract", "Compute a row of model features for each clip or image",
         "clips.csv --model stcnn --out features.npy", Devices::any},
        [](const analysis::ExtractionOptions& options, const ExecutionOptions& execution_options) {
            const ExecutionContext context(execution_options);
            const auto inputs = analysis::load_inputs(options, context);
            const auto result = analysis::run_analysis(options, inputs, context);
            report::write_report(options, inputs, result);
        });
}

}  // namespace dorsal::cli
