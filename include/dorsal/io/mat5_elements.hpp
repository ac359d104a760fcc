#pragma once

#include <zlib.h>

#include <bit>

#include "dorsal/io/mat_layout.hpp"
#include "dorsal/store/bytes.hpp"
#include "dorsal/store/files.hpp"

// A scan of the top-level elements of a MATLAB version 5 to 7 file, for what matio does not report: truncation, and the
// names of opaque objects such as string arrays.

namespace dorsal::detail {

/// Returns the name of the variable that the bytes `prefix` begin, if it is an opaque object; otherwise an empty
/// string.
inline std::string parse_mat5_object_name(const std::vector<char>& prefix, bool is_big_endian) {
    constexpr std::uint32_t compressed_type = 15;
    constexpr std::uint32_t opaque_class = 17;
    const auto get_word = [&](const std::vector<char>& bytes, std::size_t index) {
        std::uint32_t word = 0;
        std::copy_n(&bytes[4 * index], 4, reinterpret_cast<char*>(&word));
        return is_big_endian ? std::byteswap(word) : word;
    };
    std::vector<char> matrix = prefix;
    matrix.resize(128);
    if (get_word(matrix, 0) == compressed_type) {
        uLongf size = matrix.size();
        // Only a prefix is decompressed, so the status is normally an error. matio reports real corruption.
        uncompress(reinterpret_cast<Bytef*>(matrix.data()), &size, reinterpret_cast<const Bytef*>(prefix.data() + 8),
                   prefix.size() - 8);
    }
    // The words are the matrix tag (2), the array flags with their tag (4), and the name's tag (1 if short, else 2).
    if ((get_word(matrix, 4) & 0xFFU) != opaque_class) return "";
    const std::string_view text(matrix.data(), matrix.size());
    const std::uint32_t short_length = get_word(matrix, 6) >> 16U;
    return std::string(short_length > 0 ? text.substr(28, short_length) : text.substr(32, get_word(matrix, 7)));
}

/// Returns a description of each top-level opaque object. Throws if a variable extends beyond the end of the file.
inline std::vector<Variable> scan_mat5_elements(const Path& path) {
    constexpr Index tag_size = 8;
    constexpr Index max_prefix_size = 1024;
    std::ifstream in = open_input(path);
    const bool is_big_endian = read_raw<char>(in, 128)[126] == 'M';
    std::vector<Variable> objects;
    while (count_remaining_bytes(in) > 0) {
        const std::streampos start = in.tellg();
        const std::uint32_t stored_length = read_raw<std::uint32_t>(in, 2)[1];
        const Index length = is_big_endian ? std::byteswap(stored_length) : stored_length;
        if (length > count_remaining_bytes(in))
            fail("the file is truncated: a variable needs {} bytes, but {} remain", length, count_remaining_bytes(in));
        in.seekg(start);
        const std::string name =
            parse_mat5_object_name(read_raw<char>(in, std::min(tag_size + length, max_prefix_size)), is_big_endian);
        if (!name.empty()) objects.push_back(Variable::from_undecodable(name, mat_object_description));
        in.seekg(start + std::streamoff{tag_size + length});
    }
    return objects;
}

}  // namespace dorsal::detail
