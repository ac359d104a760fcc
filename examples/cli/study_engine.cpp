#include "study_engine.hpp"

#include "dorsal/study/extractors.hpp"

namespace dorsal::cli {

study::Engine make_study_engine(const ExecutionContext& context) {
    std::optional<study::Engine> engine;
    context.with_backend([&](const auto& backend) { engine = study::engine_for(backend); });
    return *engine;
}

}  // namespace dorsal::cli
