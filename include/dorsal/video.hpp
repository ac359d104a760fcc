#pragma once

// Video and image files as clips: the target dorsal::video.

#include "dorsal/video/video.hpp"
