#include <thread>

#include "commands.hpp"
#include "dorsal/study/config_generator.hpp"
#include "dorsal/study/run.hpp"
#include "study_engine.hpp"

namespace dorsal::cli {
namespace {

struct StudyOptions {
    std::string file;
    std::string output_directory;
    std::string cache;
    bool checks_only = false;

    OptionTable list_options() {
        return {analysis::make_input_option("file", &file, "The study, as TOML"),
                analysis::make_output_option(output_directory),
                {"cache", &cache, "Where finished steps are kept; by default in --out"},
                {"check", &checks_only, "Only check the study and its files"}};
    }
};

struct InitOptions {
    std::string directory = ".";

    OptionTable list_options() {
        return {{.name = "directory",
                 .value = &directory,
                 .help = "With the stimuli and the recordings",
                 .is_positional = true}};
    }
};

/// Ranks on one node divide its cores, unless the launcher has bound each to its own, and get its GPUs round-robin.
ExecutionOptions make_rank_options(ExecutionOptions execution_options, const study::Communicator& communicator) {
    execution_options.quiet = execution_options.quiet || !communicator.is_root();
    if (execution_options.threads == 0)
        execution_options.threads =
            std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / communicator.get_local_size(), 1,
                       get_default_thread_count());
#ifdef DORSAL_HAS_CUDA
    if (int gpu_count = 0;
        execution_options.device == "cuda" && cudaGetDeviceCount(&gpu_count) == cudaSuccess && gpu_count > 0)
        execution_options.device = format_text("cuda:{}", communicator.get_local_rank() % gpu_count);
#endif
    return execution_options;
}

void run_study_command(const StudyOptions& options, const ExecutionOptions& execution_options) {
    const study::Communicator communicator(study::Communicator::WorldTag{});
    const ExecutionOptions rank_options = make_rank_options(execution_options, communicator);
    const ExecutionContext context(rank_options);
    video::silence_ffmpeg();
    try {
        std::optional<study::Engine> engine;
        communicator.run_collective([&] { engine = make_study_engine(context); });
        const study::RunResult outcome = study::run(options.file, *engine,
                                                    {options.output_directory, options.cache, options.checks_only,
                                                     context.progress, list_commands(), rank_options},
                                                    communicator);
        if (!communicator.is_root()) return;
        context.clear_progress();
        if (options.checks_only) {
            std::cout << options.file << " has no errors.\n";
            return;
        }
        if (outcome.result.is_null()) return;
        for (const Json& note : outcome.result["notes"]) std::cout << note.get<std::string>() << '\n';
        if (outcome.result["simulated"]) std::cout << "The data are simulated.\n";
        if (communicator.size() == 1)
            std::cout << "Steps computed, and not found in the cache: " << outcome.computed_step_count << '\n';
        std::cout << "Wrote " << (Path(options.output_directory) / "report.html").string() << '\n';
    } catch (const study::CollectiveError&) {
        if (communicator.is_root()) throw;  // Only the root rank reports the error.
    }
}

void run_init_command(const InitOptions& options, const ExecutionOptions& /*execution_options*/) {
    const auto [written_files, unused_files] = study::generate_study_config(options.directory);
    for (const Path& file : unused_files) std::cout << "Not used: " << file.string() << '\n';
    for (const Path& file : written_files) std::cout << "Wrote " << file.string() << '\n';
    std::cout << "Check the draft, and then run: dorsal study " << written_files.back() << " --out results\n";
}

}  // namespace

Command make_study_command() {
    return make_command(
        {"study", "Run a whole study from its file; run it again to resume", "study.toml --out results", Devices::any},
        run_study_command);
}

Command make_init_command() {
    return make_command({"init", "Draft a study file from what a directory holds", "my_study"}, run_init_command);
}

}  // namespace dorsal::cli
