#pragma once

#include "dorsal/analysis/model_options.hpp"
#include "dorsal/report/json.hpp"

namespace dorsal::report {

inline Json serialise_preparation(const Preparation& preparation) {
    return {{"longest_side", preparation.longest_side}, {"frame_rate", preparation.frame_rate}};
}

inline Json serialise_stcnn_options(const analysis::StcnnOptions& options, std::uint64_t seed) {
    return {{"name", "stcnn"},
            {"templates", options.template_count},
            {"pooling", options.pooling},
            {"placement", options.placement},
            {"match", options.match},
            {"view", options.view_column},
            {"seed", seed}};
}

}  // namespace dorsal::report
