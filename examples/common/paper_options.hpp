#pragma once

#include "paper_arguments.hpp"
#include "program.hpp"

namespace dorsal::papers {

inline void add_paper_options(CLI::App& app, PaperArguments& arguments, const std::vector<std::string>& experiments) {
    const auto make_range_validator = [](double max_value) { return CLI::Range(0.0, max_value).description(""); };
    app.option_defaults()->always_capture_default();
    app.add_option("--out", arguments.out, "Folder for report.html, result.json and the figures")->required();
    app.add_option("--scale", arguments.scale,
                   "tiny only shows that it runs, quick takes minutes, and paper is as published")
        ->check(CLI::IsMember({"tiny", "quick", "paper"}));
    app.add_option("--only", arguments.only, "Run just these experiments")
        ->check(CLI::IsMember(experiments))
        ->default_str("");
    app.add_option("--seed", arguments.seed, "Seed for the stimuli, the models and the tests");
    app.add_option("--seeds", arguments.seeds, "Repeat with this many seeds, and give each effect's interval over them")
        ->check(CLI::Range(1, 1000).description(""));
    app.add_option("--cache", arguments.cache,
                   "Where finished work is kept, so that a run resumes; by default in --out");
    app.option_defaults()->group("Your own data; the manual gives the layouts");
    CLI::Option* videos_option =
        app.add_option("--videos", arguments.videos, "A manifest of videos, in place of rendered ones");
    app.add_option("--motions", arguments.motions, "A manifest of motion capture to render, in place of formulas")
        ->excludes(videos_option);
    app.add_option("--brain", arguments.brain, "A folder of recordings, in place of simulated ones");
    cli::add_execution_options(app, arguments.execution, Devices::any);
    app.option_defaults()->group("Sizes, where 0 is the scale's own");
    app.add_option("--frames", arguments.frames, "In each clip")->check(make_range_validator(4096));
    app.add_option("--takes", arguments.takes, "Rendered training clips for each actor, action and view")
        ->check(make_range_validator(1000));
    app.add_option("--width", arguments.width, "Scales the learned networks' filters and units")
        ->check(make_range_validator(4));
    app.add_option("--epochs", arguments.epochs, "Of training, at most")->check(make_range_validator(1e6));
}

}  // namespace dorsal::papers
