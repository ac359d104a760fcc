#include "bind_command.hpp"
#include "commands.hpp"
#include "device_commands.hpp"
#include "parser.hpp"
#include "run_dorsal.hpp"
#include "study_commands.hpp"

namespace dorsal::cli {
namespace {

void add_study_commands(CLI::App& app, ExecutionOptions& execution_options) {
    const auto study = add_command<StudyArguments>(
        app, "study", "Run a whole study from its file; run it again to resume", execution_options);
    study.options.add_option("file", study.arguments.file, "The study, as TOML")->required();
    study.options.add_option("--out", study.arguments.output_directory, output_directory_help)->required();
    study.options.add_option("--cache", study.arguments.cache, "Where finished steps are kept; by default in --out");
    study.options.add_flag("--check", study.arguments.check, "Only check the study and its files");
    finish_command(study.options, execution_options, Devices::any, "study.toml --out results");

    const auto init =
        add_command<InitArguments>(app, "init", "Draft a study file from what a folder holds", execution_options);
    init.options.add_option("folder", init.arguments.directory, "With the stimuli and the recordings");
}

void add_devices_command(CLI::App& app, ExecutionOptions& execution_options) {
    const auto [options, arguments] = add_command<DevicesArguments>(
        app, "devices", "List the devices, or check a GPU against the CPU", execution_options);
    CLI::Option* check = options.add_flag("--check", arguments.check, "Compare each operation with the CPU's");
    options.add_option("--device", arguments.device, "The device to check: cuda, or cuda:N")->needs(check);
    finish_command(options, execution_options, Devices::cpu, "--check");
}

}  // namespace

int run_dorsal(int argc, char** argv) {
    CLI::App app("Compare models of video with the brain.", "dorsal");
    app.require_subcommand(0, 1);
    app.footer("Run `dorsal COMMAND --help` for a command's options.");
    ExecutionOptions execution_options;
    add_study_commands(app, execution_options);
    for (const CommandFactory factory : list_commands()) bind_command(app, factory(), execution_options);
    add_rsa_commands(app, execution_options);
    add_brain_commands(app, execution_options);
    add_devices_command(app, execution_options);
    if (argc > 1) return run_program(app, argc, argv);
    std::cerr << app.help();
    return 2;
}

}  // namespace dorsal::cli
