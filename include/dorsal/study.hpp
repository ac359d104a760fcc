#pragma once

// Runs a complete study from a TOML file. Link the target dorsal::study.

#include "dorsal/study/config_generator.hpp"
#include "dorsal/study/extractors.hpp"
#include "dorsal/study/run.hpp"
