#pragma once

#include "dorsal/rsa/rdm.hpp"

namespace dorsal::test {

/// Returns the values of `rdm` as a vector, which Catch2 can compare and print.
inline std::vector<double> copy_pairs(const Rdm& rdm) {
    return {rdm.values().begin(), rdm.values().end()};
}

}  // namespace dorsal::test
