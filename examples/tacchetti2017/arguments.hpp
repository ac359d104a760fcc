#pragma once

#include "common/paper_arguments.hpp"

namespace dorsal::tacchetti2017 {

struct Arguments : papers::PaperArguments {
    std::vector<std::string> views{"0", "90"};
    std::vector<std::string> models{"1", "2", "3", "4", "recurrent"};
    long templates = 0;
    std::string optimiser = "sgd";
    std::string time = "concatenate";
    std::string envelope = "adelson-bergen";
    double wavelength = 0.7071067811865476;
    std::string conv1 = "normalised";
    std::string conv2 = "normalised";
    double radial_width = 0;
    bool no_conv1_padding = false;
    bool conv2_padding = false;
    bool separate_bands = false;
    bool sparse = false;
};

std::vector<std::string> get_experiment_names();
void run_experiments(const Arguments& arguments);
int run_program(int argc, char** argv);

}  // namespace dorsal::tacchetti2017
