#pragma once

#include <string>

namespace dorsal {

struct ExecutionOptions {
    int threads = 0;        ///< 0 for all cores.
    double memory_gib = 0;  ///< 0 for the backend's default.
    std::string device = "cpu";
    bool tf32 = false;
    bool quiet = false;
};

}  // namespace dorsal
