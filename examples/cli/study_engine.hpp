#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/study/engine.hpp"

namespace dorsal::cli {

/// Defined in a separate source file, so that it compiles in the unity group that instantiates the networks.
study::Engine make_study_engine(const ExecutionContext& context);

}  // namespace dorsal::cli
