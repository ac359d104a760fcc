#include "arguments.hpp"
#include "common/paper_options.hpp"

namespace dorsal::tacchetti2017 {

int run_program(int argc, char** argv) {
    CLI::App app("The experiments of Tacchetti, Isik and Poggio (2017).", "tacchetti2017");
    Arguments arguments;
    papers::add_paper_options(app, arguments, get_experiment_names());
    app.add_option("--templates", arguments.templates, "In each fold")->check(CLI::Range(0, 100'000).description(""));
    app.option_defaults()->group("Models");
    app.add_option("--models", arguments.models, "Claims about the others are left out")
        ->check(CLI::IsMember({"1", "2", "3", "4", "recurrent"}));
    app.add_option("--views", arguments.views, "The two views that are classified")->expected(2);
    app.add_option("--optimiser", arguments.optimiser, "For the learned models")->check(CLI::IsMember({"sgd", "adam"}));
    app.option_defaults()->group("Other readings of models 1 to 3");
    app.add_option("--time", arguments.time, "What becomes of the frames")
        ->check(CLI::IsMember({"concatenate", "max", "mean"}));
    app.add_option("--envelope", arguments.envelope, "The Gabors' course in time")
        ->check(CLI::IsMember({"adelson-bergen", "printed", "gaussian"}));
    app.add_option("--wavelength", arguments.wavelength, "The Gabors', over their sigma");
    app.add_option("--conv1", arguments.conv1, "Its dot product")->check(CLI::IsMember({"normalised", "plain"}));
    CLI::Option* conv2_option =
        app.add_option("--conv2", arguments.conv2, "Its dot product")->check(CLI::IsMember({"normalised", "plain"}));
    app.add_option("--radial-width", arguments.radial_width, "Give conv2 HMAX's Gaussian response; its own width is 1")
        ->excludes(conv2_option);
    app.add_flag("--sparse", arguments.sparse, "Keep only the strongest channel in each cell of a template");
    app.add_flag("--no-conv1-padding", arguments.no_conv1_padding, "Use only the places where all Gabors fit");
    app.add_flag("--conv2-padding", arguments.conv2_padding, "Pad with zeros, so that templates fit everywhere");
    app.add_flag("--separate-bands", arguments.separate_bands, "Keep the two bands of scales apart; this pads conv2");
    app.callback([&] { run_experiments(arguments); });
    return cli::run_program(app, argc, argv);
}

}  // namespace dorsal::tacchetti2017
