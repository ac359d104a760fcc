#pragma once

#include <iostream>

#include "dorsal/analysis/render.hpp"
#include "dorsal/report/stimulus_set_writer.hpp"

namespace dorsal::report {

/// Draws and encodes the videos on the threads of `context`, then writes their manifest.
inline void write_report(const analysis::RenderOptions& options, const analysis::RenderInputs& inputs,
                         const analysis::RenderResult& result, const ExecutionContext& context) {
    video::silence_ffmpeg();
    write_stimulus_set(options.output_directory, result.action_set, options.frame_rate, context.threads,
                       context.progress);
    std::cout << format_text("Wrote {}{} videos and {}\n", result.action_set.clips.size(),
                             inputs.design.trials.empty() ? " simulated" : "", inputs.output_manifest.string());
}

}  // namespace dorsal::report
