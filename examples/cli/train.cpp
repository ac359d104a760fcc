#include "commands.hpp"
#include "dorsal/report/training_report.hpp"

namespace dorsal::cli {

Command make_train_command() {
    return make_command<analysis::TrainOptions>(
        {"train", "Train a network to classify clips; run it again to resume",
         "clips.csv --label action --model two-stream --width 0.25 --size 96 --hold-out actor --test ann --out net",
         Devices::any},
        [](const analysis::TrainOptions& options, const ExecutionOptions& execution_options) {
            const ExecutionContext context(execution_options);
            const OutputDirectory output_directory(options.output_directory, "train");
            const auto inputs = analysis::load_inputs(options, context);
            const auto result = analysis::run_analysis(options, inputs, context, report::print_epoch);
            report::write_report(options, inputs, result, output_directory);
        });
}

}  // namespace dorsal::cli
