#pragma once

// SVG figures and HTML pages: the target dorsal::report.

#include "dorsal/report/curves.hpp"
#include "dorsal/report/evaluation.hpp"
#include "dorsal/report/frames.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/page.hpp"
#include "dorsal/report/profiles.hpp"
#include "dorsal/report/scatter.hpp"
#include "dorsal/report/slices.hpp"
