#pragma once

#include "dorsal/store/files.hpp"

namespace dorsal {

/// Throws if writing `output` would fail, or would overwrite one of `inputs`.
inline void validate_output_path(const Path& output, const std::vector<Path>& inputs) {
    require_writable(output);
    std::error_code ignored_error;
    for (const Path& input : inputs) {
        if (std::filesystem::equivalent(output, input, ignored_error))
            fail("{}: this output would overwrite an input file; specify another --out", output.string());
    }
}

}  // namespace dorsal
