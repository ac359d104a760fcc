#pragma once

// Volumes, the single-trial GLM, epochs, decoding, searchlights and group inference.

#include "dorsal/brain/calibration.hpp"
#include "dorsal/brain/decoding_searchlight.hpp"
#include "dorsal/brain/glm.hpp"
#include "dorsal/brain/latency.hpp"
#include "dorsal/brain/time_course.hpp"
