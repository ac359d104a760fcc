#pragma once

#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/store/frame_order.hpp"
#include "dorsal/study/stimuli.hpp"

namespace dorsal::study {

/// A network that has been validated against the stimuli. It is constructed on the first call of `run`.
struct Extractor {
    std::vector<std::string> layers;
    Json key;  ///< Every input of the features except the stimulus.

    /// Returns a matrix for each layer, with a row for each index in `stimuli`.
    std::function<std::vector<Matrix<float>>(Range stimuli, FrameOrder)> run;
    std::function<void()> release = [] {};  ///< Frees the network's memory.
    std::vector<std::string> notes{};       ///< For the report.
};

/// The type-erased backend operations that a study uses. `engine_for` constructs it.
struct Engine {
    SearchlightBackend searchlight;
    Json arithmetic_mode;  ///< "cpu", "gpu" or "tf32". It affects rounding, so it is part of cache keys.
    std::function<Extractor(const ModelEntry&, const Stimuli&, const StudyContext&)> make_extractor;
};

}  // namespace dorsal::study
