#pragma once

#include <cmath>
#include <cstdint>

namespace dorsal::video {

/// The transform from stored frames to displayed frames: first transposed, then flipped.
struct Orientation {
    bool transposed = false;
    bool flipped_horizontally = false;
    bool flipped_vertically = false;

    /// Returns the multiple of 90 degrees and the reflection nearest to an FFmpeg display matrix,
    /// which maps (x, y) to (a x + c y, b x + d y).
    static Orientation from_display_matrix(const std::int32_t* matrix) {
        if (matrix == nullptr) return {};
        const double a = matrix[0];
        const double b = matrix[1];
        const double c = matrix[3];
        const double d = matrix[4];
        return std::abs(b) > std::abs(a) ? Orientation{true, c < 0, b < 0} : Orientation{false, a < 0, d < 0};
    }

    /// From the EXIF or TIFF tag Orientation. Values outside 1 to 8 are undefined, and leave the frame as stored.
    static Orientation from_exif(std::int64_t value) {
        if (value < 1 || value > 8) return {};
        const std::int64_t flips = (value - 1) % 4;
        return {value > 4, flips == 1 || flips == 2, flips >= 2};
    }
};

}  // namespace dorsal::video
