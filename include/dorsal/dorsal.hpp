#pragma once

// All of the target dorsal::dorsal. Smaller headers compile faster.

#include "dorsal/brain.hpp"
#include "dorsal/core/version.hpp"
#include "dorsal/decode/rls.hpp"
#include "dorsal/layers/tensors.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/models/layer_features.hpp"
#include "dorsal/models/recipes.hpp"
#include "dorsal/models/stcnn_extractor.hpp"
#include "dorsal/models/stcnn_file.hpp"
#include "dorsal/rsa/all.hpp"
#include "dorsal/stats.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "dorsal/store/npy.hpp"
#include "dorsal/train.hpp"
