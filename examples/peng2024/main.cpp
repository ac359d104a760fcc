#include "arguments.hpp"

int main(int argc, char** argv) {
    return dorsal::peng2024::run_program(argc, argv);
}
