#pragma once

#include <functional>
#include <memory>

#include "dorsal/analysis/execution_options.hpp"
#include "dorsal/analysis/option.hpp"

namespace dorsal {

enum class Devices { cpu, any };

struct CommandDescription {
    std::string name;
    std::string summary;
    std::string example;  ///< The arguments of a typical call.
    Devices devices = Devices::cpu;
};

/// An analysis from files to files, which the command line and a study's [[steps]] both run.
struct Command {
    CommandDescription description;
    OptionTable options;  ///< Points into a struct that `run` owns.
    std::function<void(const ExecutionOptions&)> run;
};

using CommandFactory = Command (*)();

/// `Options` has a method `list_options()`, which returns its table.
template <class Options>
Command make_command(CommandDescription description, void (*run)(const Options&, const ExecutionOptions&)) {
    const auto options = std::make_shared<Options>();
    return {std::move(description), options->list_options(),
            [options, run](const ExecutionOptions& execution_options) { run(*options, execution_options); }};
}

}  // namespace dorsal
