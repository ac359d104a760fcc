#pragma once

#include "common/paper_arguments.hpp"

namespace dorsal::peng2024 {

struct Arguments : papers::PaperArguments {
    std::string training;
    std::string vgg;
    std::string alexnet;
    std::string flow;
    std::string pooling = "max";
    bool time_shift = false;
    long size = 0;
};

std::vector<std::string> get_experiment_names();
void run_experiments(const Arguments& arguments);
int run_program(int argc, char** argv);

}  // namespace dorsal::peng2024
