#include "experiment_inputs.hpp"

namespace dorsal::tacchetti2017 {
namespace {

std::vector<Experiment<ExperimentInputs>> make_experiments() {
    return {{"overview", run_overview}, {"same-view", run_same_view}, {"across-views", run_across_views},
            {"meg", run_meg},           {"recurrent", run_recurrent}, {"meg-over-time", run_meg_over_time}};
}

}  // namespace

std::vector<std::string> get_experiment_names() {
    std::vector<std::string> names;
    for (const Experiment<ExperimentInputs>& experiment : make_experiments()) names.push_back(experiment.name);
    return names;
}

void run_experiments(const Arguments& arguments) {
    const std::vector<std::string>& models = arguments.models;
    for (const std::string& name : arguments.only) {
        const std::vector<std::string> required_models = name == "recurrent" ? std::vector<std::string>{"recurrent"}
                                                         : name == "meg-over-time"
                                                             ? std::vector<std::string>{"4"}
                                                             : std::vector<std::string>{"1", "2", "3", "4"};
        if (name != "overview" && std::find_first_of(models.begin(), models.end(), required_models.begin(),
                                                     required_models.end()) == models.end())
            fail("the experiment {} requires {} in --models; got {}", name, join(required_models, " or "),
                 join(models));
    }
    run_paper("Tacchetti, Isik and Poggio (2017)", arguments, make_experiments());
}

}  // namespace dorsal::tacchetti2017
