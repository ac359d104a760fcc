#pragma once

#include <CLI/CLI.hpp>
#include <iostream>

#include "dorsal/analysis/command.hpp"
#include "dorsal/core/version.hpp"

// Command-line handling common to all programs.

namespace dorsal::cli {

inline void add_execution_options(CLI::App& command, ExecutionOptions& options, Devices devices) {
    command.option_defaults()->group("Resources");
    command.add_option("--threads", options.threads, "Threads to use; 0 for all cores")
        ->check(CLI::Range(0, 4096).description(""));
    if (devices == Devices::any) {
        command
            .add_option("--memory", options.memory_gib,
                        "Memory budget in GiB, which batches shrink to fit; 0 for up to 4.5, or most of a GPU")
            ->check(CLI::Range(0.0, 1e6).description(""));
        command.add_option("--device", options.device, "cpu, cuda, or cuda:N for another GPU");
        command.add_flag("--tf32", options.tf32, "On a GPU, trade float32 accuracy for speed");
    }
    command.add_flag("--quiet", options.quiet, "Show no progress");
}

/// Parses the command line and runs its callbacks. Returns the exit status: 2 for a usage error, 1 for other failures.
inline int run_program(CLI::App& app, int argc, char** argv) {
    try {
        app.set_version_flag("--version", "dorsal " + std::string(version));
        app.parse(argc, argv);
        return 0;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    } catch (const std::bad_alloc&) {
        std::cerr << app.get_name() << ": out of memory\n";
    } catch (const std::exception& error) {
        std::cerr << app.get_name() << ": " << error.what() << '\n';
    }
    return 1;
}

}  // namespace dorsal::cli
