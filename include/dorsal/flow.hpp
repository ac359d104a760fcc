#pragma once

// Optical flow, and video files as inputs of learned models: the targets dorsal::flow and dorsal::video.

#include "dorsal/video/stream_inputs.hpp"
