#pragma once

// All RSA headers. dorsal/rsa.hpp includes only the core, and compiles faster.

#include "dorsal/rsa/accumulator.hpp"
#include "dorsal/rsa/calibration.hpp"
#include "dorsal/rsa/combine.hpp"
#include "dorsal/rsa/comparator_registry.hpp"
#include "dorsal/rsa/designs.hpp"
#include "dorsal/rsa/distance_registry.hpp"
#include "dorsal/rsa/layers.hpp"
#include "dorsal/rsa/mds.hpp"
#include "dorsal/rsa/partial.hpp"
#include "dorsal/rsa/published_procedures.hpp"
