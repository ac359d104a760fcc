#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dorsal/core/error.hpp"

// The tags of TIFF files and of PNG files' EXIF chunks, which FFmpeg 5 does not report.

namespace dorsal::video::detail {

/// Reads an unsigned integer of `byte_count` bytes. Throws if it extends past `bytes`.
inline std::uint32_t read_unsigned(std::span<const std::uint8_t> bytes, std::size_t offset, std::size_t byte_count,
                                   bool is_big_endian) {
    if (offset + byte_count > bytes.size())
        fail("the file is truncated or corrupt: a tag field ends at byte {} of {}", offset + byte_count, bytes.size());
    std::uint32_t value = 0;
    for (std::size_t index = 0; index < byte_count; ++index)
        value = value << 8U | bytes[offset + (is_big_endian ? index : byte_count - 1 - index)];
    return value;
}

/// An image file directory of TIFF 6.0, section 2. EXIF data has the same layout.
class TiffDirectory {
public:
    static constexpr std::uint32_t subfile_type_tag = 254;
    static constexpr std::uint32_t orientation_tag = 274;
    static constexpr std::uint32_t extra_samples_tag = 338;
    static constexpr std::uint32_t sample_format_tag = 339;

    /// The first directory of `bytes`, which start with the TIFF header.
    explicit TiffDirectory(std::span<std::uint8_t> bytes)
        : bytes_(bytes), is_big_endian_(!bytes.empty() && bytes[0] == 'M'), offset_(read_field(4, 4)) {}

    /// Returns the first value of a tag of type SHORT or LONG.
    std::optional<std::uint32_t> find_value(std::uint32_t tag) const {
        constexpr std::uint32_t short_type = 3;
        for (std::size_t entry = offset_ + 2; entry < get_end_offset(); entry += entry_size) {
            if (read_field(entry, 2) == tag)
                return read_field(entry + 8, read_field(entry + 2, 2) == short_type ? 2 : 4);
        }
        return std::nullopt;
    }

    /// Whether the next directory holds an image other than a thumbnail.
    bool has_next_page() const {
        TiffDirectory next_directory = *this;
        next_directory.offset_ = read_field(get_end_offset(), 4);
        return next_directory.offset_ != 0 && (next_directory.find_value(subfile_type_tag).value_or(0) & 1U) == 0;
    }

    /// Removes, in place, the entries that do not affect decoding. With AV_EF_EXPLODE, which makes corrupt strips an
    /// error, FFmpeg also rejects every tag that it does not know.
    void remove_metadata_entries() {
        // Size, depth, compression, colour model, strips, planes, fax options, predictor, palette, tiles, sub-images,
        // ink set, JPEG tables, subsampling and DNG version.
        constexpr std::array<std::uint32_t, 25> decoding_tags{256, 257, 258, 259, 262, 266,   273,  277, 278,
                                                              279, 284, 292, 293, 317, 320,   322,  323, 324,
                                                              325, 330, 332, 347, 530, 33422, 50706};
        const bool has_unsigned_samples = find_value(sample_format_tag).value_or(1) == 1;
        std::vector<std::uint8_t> retained_entries;
        for (std::size_t entry = offset_ + 2; entry < get_end_offset(); entry += entry_size) {
            const std::uint32_t tag = read_field(entry, 2);
            if (std::ranges::contains(decoding_tags, tag) || (tag == sample_format_tag && !has_unsigned_samples))
                retained_entries.append_range(bytes_.subspan(entry, entry_size));
        }
        const std::size_t retained_count = retained_entries.size() / entry_size;
        retained_entries.resize(retained_entries.size() + 4);  // The offset of the next directory: none.
        std::ranges::copy(retained_entries, bytes_.subspan(offset_ + 2).begin());
        bytes_[offset_ + (is_big_endian_ ? 1 : 0)] = static_cast<std::uint8_t>(retained_count);
        bytes_[offset_ + (is_big_endian_ ? 0 : 1)] = static_cast<std::uint8_t>(retained_count >> 8U);
    }

private:
    static constexpr std::size_t entry_size = 12;

    std::uint32_t read_field(std::size_t offset, std::size_t byte_count) const {
        return read_unsigned(bytes_, offset, byte_count, is_big_endian_);
    }

    /// Returns the end of the entries, where the next directory's offset is stored. Throws if that is past the file's
    /// end.
    std::size_t get_end_offset() const {
        const std::size_t end_offset = offset_ + 2 + entry_size * read_field(offset_, 2);
        read_field(end_offset, 4);
        return end_offset;
    }

    std::span<std::uint8_t> bytes_;
    bool is_big_endian_;
    std::size_t offset_;
};

inline bool starts_with_bytes(std::span<const std::uint8_t> bytes, std::string_view prefix) {
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).starts_with(prefix);
}

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

/// Returns the Orientation tag in the eXIf chunk of a PNG file.
inline std::optional<std::uint32_t> find_png_orientation(std::span<std::uint8_t> file) {
    constexpr std::size_t chunk_overhead = 12;  // Length, type and CRC.
    for (std::size_t offset = png_signature.size(); offset + chunk_overhead <= file.size();) {
        const std::size_t length = read_unsigned(file, offset, 4, true);
        if (offset + chunk_overhead + length > file.size()) break;
        if (starts_with_bytes(file.subspan(offset + 4), "eXIf")) {
            std::span<std::uint8_t> exif = file.subspan(offset + 8, length);
            // Some writers keep the prefix of a JPEG file's segment.
            if (length >= 6 && starts_with_bytes(exif, "Exif")) exif = exif.subspan(6);
            return TiffDirectory(exif).find_value(TiffDirectory::orientation_tag);
        }
        offset += chunk_overhead + length;
    }
    return std::nullopt;
}

}  // namespace dorsal::video::detail
