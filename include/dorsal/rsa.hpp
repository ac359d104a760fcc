#pragma once

// The core of representational similarity analysis. dorsal/rsa/all.hpp has the rest.

#include "dorsal/rsa/bootstrap.hpp"
#include "dorsal/rsa/distances.hpp"
#include "dorsal/rsa/permutation.hpp"
