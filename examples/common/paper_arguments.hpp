#pragma once

#include <vector>

#include "dorsal/analysis/execution_options.hpp"

namespace dorsal::papers {

/// The options common to both papers' programs. A size of 0 selects the default for `scale`.
struct PaperArguments {
    std::string out;
    std::string cache;
    std::string scale = "quick";
    std::vector<std::string> only;
    std::string videos;
    std::string motions;
    std::string brain;
    long frames = 0;
    long takes = 0;
    double width = 0;
    long epochs = 0;
    unsigned long seed = 0;
    long seeds = 1;
    ExecutionOptions execution;

    /// Returns `requested` or, if it is 0, the default for `scale`.
    template <class Number>
    Number resolve_size(Number requested, Number tiny_default, Number quick_default, Number paper_default) const {
        return requested != 0     ? requested
               : scale == "tiny"  ? tiny_default
               : scale == "quick" ? quick_default
                                  : paper_default;
    }

    long get_round_count() const { return resolve_size(0L, 40L, 1000L, 10'000L); }
};

}  // namespace dorsal::papers
