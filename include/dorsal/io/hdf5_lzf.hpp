#pragma once

#include <hdf5.h>

#include <cstring>
#include <span>
#include <vector>

// A decoder for LZF, the compression filter that h5py bundles and the HDF5 library lacks.

namespace dorsal::detail {

/// Returns an empty vector if `input` is corrupt.
inline std::vector<unsigned char> decompress_lzf(std::span<const unsigned char> input) {
    std::vector<unsigned char> output;
    while (!input.empty()) {
        const std::size_t control = input[0];
        const std::size_t length_code = control >> 5U;  // 0 starts a literal run, and 7 has an extra length byte.
        const std::size_t token_size = length_code == 0 ? control + 2 : 2 + static_cast<std::size_t>(length_code == 7);
        if (token_size > input.size()) return {};
        const auto operands = input.subspan(1, token_size - 1);
        input = input.subspan(token_size);
        if (length_code == 0) {
            output.insert(output.end(), operands.begin(), operands.end());
            continue;
        }
        const std::size_t length = length_code + 2 + (length_code == 7 ? operands.front() : 0);
        const std::size_t distance = ((control & 31U) << 8U) + operands.back() + 1;
        if (distance > output.size()) return {};
        for (std::size_t i = 0; i < length; ++i) output.push_back(output[output.size() - distance]);
    }
    return output;
}

/// An H5Z_func_t: replaces `*buffer` with its decompressed bytes, and returns their count, or 0 on failure.
inline std::size_t apply_lzf_filter(unsigned flags, std::size_t /*parameter_count*/, const unsigned* /*parameters*/,
                                    std::size_t byte_count, std::size_t* buffer_size, void** buffer) try {
    if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
    const std::vector<unsigned char> bytes = decompress_lzf({static_cast<const unsigned char*>(*buffer), byte_count});
    void* const resized_buffer = bytes.empty() ? nullptr : H5resize_memory(*buffer, bytes.size());
    if (resized_buffer == nullptr) return 0;
    *buffer = std::memcpy(resized_buffer, bytes.data(), bytes.size());
    *buffer_size = bytes.size();
    return bytes.size();
} catch (const std::bad_alloc&) {
    return 0;
}

/// Returns whether HDF5 can decode `filter`, after registering the LZF decoder if that is the one missing.
inline bool load_hdf5_filter(H5Z_filter_t filter) {
    static constexpr H5Z_class2_t lzf_class{.version = H5Z_CLASS_T_VERS,
                                            .id = 32000,
                                            .encoder_present = 0,
                                            .decoder_present = 1,
                                            .name = "lzf",
                                            .can_apply = nullptr,
                                            .set_local = nullptr,
                                            .filter = apply_lzf_filter};
    return H5Zfilter_avail(filter) > 0 || (filter == lzf_class.id && H5Zregister(&lzf_class) >= 0);
}

}  // namespace dorsal::detail
