#pragma once

#include <bit>
#include <istream>
#include <ostream>
#include <span>
#include <vector>

#include "dorsal/core/error.hpp"
#include "dorsal/core/huge_pages.hpp"

namespace dorsal::detail {

static_assert(std::endian::native == std::endian::little, "dorsal's files are little-endian");

template <class T>
void write_raw(std::ostream& out, std::span<const T> values) {
    out.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
}

inline Index count_remaining_bytes(std::istream& in) {
    const auto position = in.tellg();
    const Index remaining_bytes = in.seekg(0, std::ios::end).tellg() - position;
    in.seekg(position);
    return remaining_bytes;
}

/// Checks the file's length first, so that a corrupt header cannot cause an allocation larger than the file.
template <class T>
std::vector<T> read_raw(std::istream& in, Index count) {
    const Index remaining_bytes = count_remaining_bytes(in);
    if (count < 0 || count > remaining_bytes / Index{sizeof(T)})
        fail("the file is truncated: expected {} x {} bytes, but {} remain", count, sizeof(T), remaining_bytes);
    std::vector<T> values = allocate_vector<T>(count);
    if (!in.read(reinterpret_cast<char*>(values.data()), count * Index{sizeof(T)}))
        fail<FileError>("the file cannot be read");
    return values;
}

inline Index count_elements(const std::vector<Index>& extents) {
    Index count = 1;
    for (const Index extent : extents) {
        if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
            fail("invalid shape {} in header: extents must be >= 0 and their product must fit in int64",
                 join(extents, " x "));
    }
    return count;
}

}  // namespace dorsal::detail
