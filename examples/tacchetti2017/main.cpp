#include "arguments.hpp"

int main(int argc, char** argv) {
    return dorsal::tacchetti2017::run_program(argc, argv);
}
