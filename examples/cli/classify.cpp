#include "commands.hpp"
#include "dorsal/report/classification_report.hpp"

namespace dorsal::cli {

Command make_classify_command() {
    return make_command<analysis::ClassificationOptions>(
        {"classify", "Measure how well a label can be decoded from clips",
         "clips.csv --label action --hold-out actor --out results", Devices::any},
        [](const analysis::ClassificationOptions& options, const ExecutionOptions& execution_options) {
            const ExecutionContext context(execution_options);
            const OutputDirectory output_directory(options.output_directory, "classify");
            const auto inputs = analysis::load_inputs(options, context);
            const auto result = analysis::run_analysis(options, inputs, context);
            report::write_report(options, inputs, result, output_directory);
        });
}

}  // namespace dorsal::cli
