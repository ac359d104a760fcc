#include "arguments.hpp"
#include "common/paper_options.hpp"

namespace dorsal::peng2024 {

int run_program(int argc, char** argv) {
    CLI::App app("The experiments of Peng et al. (2024).", "peng2024");
    Arguments arguments;
    papers::add_paper_options(app, arguments, get_experiment_names());
    app.add_option("--size", arguments.size, "The networks' frames, in pixels a side")
        ->check(CLI::Range(0, 4096).description(""));
    app.option_defaults()->group("Networks");
    app.add_option("--training", arguments.training,
                   "A manifest of videos to train on, with columns file, actor and action");
    app.add_option("--vgg", arguments.vgg,
                   "ImageNet VGG-16 weights to start the spatial stream from; with them, training is as published");
    app.add_option("--alexnet", arguments.alexnet,
                   "ImageNet AlexNet weights; without them, one is trained like the streams");
    app.add_option("--flow", arguments.flow, "By default dis, or the first at the paper's scale")
        ->check(CLI::IsMember({"lucas-kanade", "farneback", "dis"}));
    app.add_option("--pooling", arguments.pooling, "Of each channel over space")
        ->check(CLI::IsMember({"max", "mean", "median"}));
    app.add_flag("--time-shift", arguments.time_shift, "Take each pair's least dissimilarity over shifts in time");
    app.callback([&] { run_experiments(arguments); });
    return cli::run_program(app, argc, argv);
}

}  // namespace dorsal::peng2024
