#include "commands.hpp"
#include "dorsal/report/rendering_report.hpp"

namespace dorsal::cli {

Command make_render_command() {
    return make_command<analysis::RenderOptions>(
        {"render", "Draw avatars or point lights as videos, with a manifest",
         "--actions peng --actors 4 --display points --views 45 --out stimuli"},
        [](const analysis::RenderOptions& options, const ExecutionOptions& execution_options) {
            const ExecutionContext context(execution_options);
            const auto inputs = analysis::load_inputs(options);
            const auto result = analysis::run_analysis(options, inputs, context);
            report::write_report(options, inputs, result, context);
        });
}

}  // namespace dorsal::cli
