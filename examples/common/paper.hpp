#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/io/manifest.hpp"
#include "dorsal/io/motions.hpp"
#include "dorsal/study/cache.hpp"
#include "experiment_report.hpp"
#include "paper_arguments.hpp"

// Runs a paper's experiments with one or several seeds.

namespace dorsal::papers {

/// The state that both papers need for a run with one seed.
struct ExperimentContext {
    ExperimentContext(const PaperArguments& arguments, const ExecutionContext& execution_context, Seed run_seed)
        : context(execution_context),
          cache(arguments.cache.empty() ? Path(arguments.out) / "cache" : Path(arguments.cache)),
          seed(run_seed),
          rounds{arguments.get_round_count(), run_seed, execution_context.threads} {}

    const ExecutionContext& context;
    Cache cache;
    Seed seed;
    ResamplingOptions rounds;
};

/// Returns a digest of `manifest` and the files that it lists.
inline std::string hash_manifest_files(const Manifest& manifest) {
    Hasher hasher;
    hasher.update(Hasher::hash_file(manifest.get_path()));
    for (const Path& file : manifest.files()) hasher.update(Hasher::hash_file(file));
    return hasher.finalize();
}

/// Returns a digest of a motion-capture manifest, its files and their skeletons.
inline std::string compute_motions_digest(const Path& manifest_path) {
    Hasher hasher;
    for (const Path& file : stimuli::list_motion_files(manifest_path)) hasher.update(Hasher::hash_file(file));
    return hasher.finalize();
}

template <class Inputs>
struct Experiment {
    std::string name;
    void (*run)(Inputs&, ExperimentReport&);
};

inline void summarise_seeds(const std::string& title, const std::vector<std::vector<Claim>>& runs,
                            const std::string& note, const OutputDirectory& output_directory) {
    report::Page page(format_text("{}, over {} seeds", title, runs.size()), &std::cout);
    if (!note.empty()) page.add_notice(note);
    page.add_paragraph(
        "Each seed has its own stimuli, models and report, in a folder beside this file. Effects are the sound tests' "
        "estimates.");
    report::TextRows rows{{"", "Claim", "Mean effect", "95% interval", "Verdicts"}};
    Json json{{"note", note}};
    for (std::size_t index = 0; index < runs[0].size(); ++index) {
        Values effects;
        std::vector<std::string> verdicts;
        for (const std::vector<Claim>& run : runs) {
            if (std::isfinite(run.at(index).valid_test.estimate)) effects.push_back(run[index].valid_test.estimate);
            verdicts.push_back(run[index].verdict);
        }
        const TestResult seed_test = effects.size() < 2 ? TestResult() : TestResult("", stats::one_sample_t(effects));
        const Labels verdict_labels(verdicts);
        std::vector<std::string> counts;
        for (const auto& run_indices : verdict_labels.members())
            counts.push_back(format_text("{}: {}", verdict_labels.name_of(run_indices[0]), run_indices.size()));
        const Claim& claim = runs[0][index];
        rows.push_back({claim.id, claim.text, report::decimals(seed_test.estimate, 3), report::span(seed_test.interval),
                        join(counts)});
        json["claims"].push_back({{"id", claim.id},
                                  {"claim", claim.text},
                                  {"effects", effects},
                                  {"interval", to_json(seed_test.interval)},
                                  {"verdicts", verdicts}});
    }
    page.print_table(rows, "claims");
    output_directory.write(json, page);
}

template <class Inputs, class Arguments>
void run_paper(const std::string& title, const Arguments& arguments,
               const std::vector<Experiment<Inputs>>& experiments) {
    const ExecutionContext context(arguments.execution);
    context.with_backend([](const auto&) {});
    const OutputDirectory output_directory(arguments.out, "paper");
    const bool has_simulated_stimuli = arguments.videos.empty() && arguments.motions.empty();
    const std::string stimuli_watermark = has_simulated_stimuli ? "simulated stimuli" : "";
    const std::string brain_watermark = arguments.brain.empty() ? "simulated recordings" : "";
    const std::string note = has_simulated_stimuli && !brain_watermark.empty()
                                 ? "The stimuli and the recordings are simulated."
                             : has_simulated_stimuli    ? "The stimuli are simulated."
                             : !brain_watermark.empty() ? "The recordings are simulated."
                                                        : "";
    std::cout << note << (note.empty() ? "" : "\n");
    std::vector<std::vector<Claim>> runs;
    for (Seed seed{arguments.seed}; std::ssize(runs) < arguments.seeds; ++seed.value) {
        Inputs inputs(arguments, context, seed);
        ExperimentReport results(title, stimuli_watermark, brain_watermark);
        for (const auto& [name, run_experiment] : experiments) {
            if (arguments.only.empty() || std::count(arguments.only.begin(), arguments.only.end(), name) > 0)
                run_experiment(inputs, results);
        }
        results.write(arguments.seeds == 1
                          ? output_directory
                          : OutputDirectory(output_directory / format_text("seed_{}", seed.value), "paper"),
                      inputs.get_settings());
        runs.push_back(results.get_claims());
    }
    context.clear_progress();
    if (arguments.seeds > 1) return summarise_seeds(title, runs, note, output_directory);
    for (const Claim& claim : runs[0]) std::cout << claim.id << ". " << claim.text << ": " << claim.verdict << '\n';
    std::cout << "Wrote " << (output_directory / "report.html").string() << '\n';
}

}  // namespace dorsal::papers
