#pragma once

// The learned layers, and training them on the CPU.

#include "dorsal/layers.hpp"
#include "dorsal/layers/activations.hpp"
#include "dorsal/layers/batch_norm.hpp"
#include "dorsal/layers/lstm.hpp"
#include "dorsal/train/gradient_check.hpp"
#include "dorsal/train/train.hpp"
