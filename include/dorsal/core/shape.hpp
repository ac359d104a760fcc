#pragma once

#include <array>
#include <initializer_list>
#include <ostream>

#include "dorsal/core/error.hpp"
#include "dorsal/core/index.hpp"

namespace dorsal {

/// A count or extent that is known only at run time, like std::dynamic_extent.
inline constexpr Index dynamic = -1;

/// In a Region: the full extent of that axis.
inline constexpr Index whole = -2;

/// The extents of one clip. The memory layout is time x height x width x channels.
struct Shape {
    Index channels = 1;
    Index time = dynamic;
    Index height = dynamic;
    Index width = dynamic;

    constexpr bool is_known() const { return channels >= 0 && time >= 0 && height >= 0 && width >= 0; }
    constexpr Index get_frame_size() const { return height * width * channels; }
    constexpr Index size() const { return time * get_frame_size(); }
    constexpr bool operator==(const Shape&) const = default;
};

inline std::string format_shape(const Shape& shape) {
    const auto format_extent = [](Index extent) { return extent == dynamic ? "?" : std::to_string(extent); };
    return format_text("{} frames x {} rows x {} columns x {} {}", format_extent(shape.time),
                       format_extent(shape.height), format_extent(shape.width), format_extent(shape.channels),
                       shape.channels == 1 ? "channel" : "channels");
}

inline std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
    return stream << format_shape(shape);
}

/// A filter's extent: `space` x `space` cells by `time` frames.
struct Window {
    Index space = 1;
    Index time = 1;

    constexpr Index count_cells() const { return time * space * space; }
    constexpr bool operator==(const Window&) const = default;
};

struct Stride {
    Index space = 1;
    Index time = 1;

    constexpr bool operator==(const Stride&) const = default;
};

/// The extent of one pooling window. The stride is `channels` along channels (no overlap), and 1 along `scales`.
struct Region {
    Index space = 1;
    Index time = 1;
    Index scales = 1;
    Index channels = 1;
};

/// `same` (zeros) and `replicate` (edge values) add (n - 1) / 2 cells before and n / 2 after, for a window of n.
enum class Pad { none, same, replicate };

/// Identifies a feature map among those passed between two layers.
struct MapLabel {
    Index branch = 0;  ///< The index of the branch of the Parallel or Streams that produced the map.
    Index scale = 0;   ///< The cell spacing is 2^scale times that at scale 0.

    constexpr bool operator==(const MapLabel&) const = default;
};

struct MapShape {
    Shape shape{};
    MapLabel label{};
};

/// The shapes of the feature maps passed between two layers. An empty list means that they are known only at run time.
class Shapes {
public:
    static constexpr Index capacity = 48;

    constexpr Shapes() = default;

    /// One input for each branch, at scale 0.
    constexpr Shapes(std::initializer_list<Shape> inputs) {
        for (const Shape& shape : inputs) push_back({shape, {.branch = size_}});
    }

    [[gnu::noinline]] constexpr void push_back(const MapShape& map) {
        if (size_ == capacity) fail("a model may pass at most {} feature maps from one layer to the next", capacity);
        maps_[size_] = map;
        ++size_;
    }

    /// Returns the index of the map with `label`, or size() if there is none.
    constexpr Index find(MapLabel label) const {
        Index index = 0;
        while (index < size_ && maps_[index].label != label) ++index;
        return index;
    }

    /// Returns the total element count of all maps.
    constexpr Index values() const {
        Index total = 0;
        for (Index index = 0; index < size_; ++index) total += maps_[index].shape.size();
        return total;
    }

    constexpr Index size() const { return size_; }
    constexpr bool empty() const { return size_ == 0; }
    constexpr MapShape& operator[](Index index) { return maps_[index]; }
    constexpr const MapShape& operator[](Index index) const { return maps_[index]; }
    constexpr MapShape* begin() { return maps_.data(); }
    constexpr MapShape* end() { return maps_.data() + size_; }
    constexpr const MapShape* begin() const { return maps_.data(); }
    constexpr const MapShape* end() const { return maps_.data() + size_; }

private:
    std::array<MapShape, capacity> maps_{};
    Index size_ = 0;
};

}  // namespace dorsal
