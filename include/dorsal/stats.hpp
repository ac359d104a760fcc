#pragma once

// Classical tests, resampling, and corrections for multiple comparisons.

#include "dorsal/stats/anova.hpp"
#include "dorsal/stats/corrections.hpp"
#include "dorsal/stats/permutation.hpp"
#include "dorsal/stats/signed_rank.hpp"
#include "dorsal/stats/two_factor.hpp"
