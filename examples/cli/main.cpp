#include "run_dorsal.hpp"

int main(int argc, char** argv) {
    return dorsal::cli::run_dorsal(argc, argv);
}
