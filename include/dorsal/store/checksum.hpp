#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <span>

#include "dorsal/store/files.hpp"

namespace dorsal {

/// CRC-64/XZ, which is the same on every machine.
using Checksum = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~std::uint64_t{0}, ~std::uint64_t{0}, true, true>;

template <class T>
std::uint64_t compute_checksum(std::span<const T> values) {
    Checksum checksum;
    checksum.process_bytes(values.data(), values.size_bytes());
    return checksum.checksum();
}

inline std::uint64_t compute_file_checksum(const Path& path) {
    Checksum checksum;
    read_blocks(path, [&](std::string_view block) { checksum.process_bytes(block.data(), block.size()); });
    return checksum.checksum();
}

}  // namespace dorsal
