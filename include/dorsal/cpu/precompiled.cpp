// The target dorsal::precompiled adds this file to a program, so that its other files need not instantiate these
// templates.

#define DORSAL_INSTANCE template
#include "dorsal/core/format.hpp"
#include "dorsal/cpu/backend.hpp"
#include "dorsal/cpu/learning.hpp"
#include "dorsal/cpu/products.hpp"
#include "dorsal/cpu/tridiagonal.hpp"
