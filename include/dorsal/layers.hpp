#pragma once

// Composing models and running them on the CPU.

#include "dorsal/layers/border.hpp"
#include "dorsal/layers/channel_pool.hpp"
#include "dorsal/layers/concat_channels.hpp"
#include "dorsal/layers/conv3d.hpp"
#include "dorsal/layers/extract.hpp"
#include "dorsal/layers/gabor_bank.hpp"
#include "dorsal/layers/masked_match.hpp"
#include "dorsal/layers/max_pool.hpp"
#include "dorsal/layers/pool.hpp"
#include "dorsal/layers/pyramid.hpp"
#include "dorsal/layers/template_match.hpp"
