#pragma once

#include <zlib.h>

#include <cstring>
#include <memory>

#include "dorsal/io/nifti_header.hpp"

// NIfTI-1, NIfTI-2 and Analyze. nifti_clib parses the headers. The voxels are read here, one volume at a time,
// because nifti_clib would load the whole series and replace NaN with 0.

namespace dorsal {
namespace detail {

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

template <class Stored>
void convert_to_double(const std::vector<char>& bytes, std::span<double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        Stored value{};
        std::memcpy(&value, &bytes[i * sizeof(Stored)], sizeof(Stored));
        values[i] = static_cast<double>(value);
    }
}

}  // namespace detail

inline bool is_nifti(const Path& path) {
    const std::string extension = detail::get_image_extension(path);
    return extension == ".nii" || extension == ".hdr" || extension == ".img";
}

/// Reads an image one volume at a time. Error messages include the path.
class NiftiReader {
public:
    explicit NiftiReader(Path path) : path_(std::move(path)) {
        with_error_context(path_.string(), [&] { read_header(); });
    }

    const Geometry& get_geometry() const { return header_.geometry; }
    Index frames() const { return header_.frame_count; }

    /// Returns 0 if the header's time step is not positive, or has no time unit, since it is then often a placeholder.
    double get_seconds_per_frame() const { return header_.seconds_per_frame; }

    /// Reads the next volume into `values`, and applies the header's scaling.
    void read_frame(std::span<double> values) {
        with_error_context(path_.string(), [&] {
            const Index voxel_count = header_.geometry.get_voxel_count();
            read_bytes(voxel_count * header_.bytes_per_voxel);
            if (header_.is_byte_swapped && header_.bytes_per_voxel > 1)
                nifti_swap_Nbytes(voxel_count, header_.bytes_per_voxel, bytes_.data());
            converter_(bytes_, values);
            if (const auto [slope, intercept] = header_.scaling; slope != 1 || intercept != 0) {
                for (double& value : values) value = value * slope + intercept;
            }
            ++next_frame_index_;
            if (next_frame_index_ < header_.frame_count) return;
            gzgetc(file_.get());  // zlib verifies the checksum only at the end of the file.
            check_gzip_status();
        });
    }

private:
    void open_file(const Path& path) {
        if (path == path_) {
            open_input(path);
        } else {
            with_error_context(path.string(), [&] { open_input(path); });
        }
        file_.reset(gzopen(path.c_str(), "rb"));
        if (!file_) fail<FileError>("cannot be read: {}", detail::get_errno_message());
        gzbuffer(file_.get(), 1U << 17U);
    }

    void check_gzip_status() const {
        int status = Z_OK;
        gzerror(file_.get(), &status);
        if (status == Z_BUF_ERROR) fail("the file is truncated: its gzip stream is incomplete");
        if (status != Z_OK) fail("the file is corrupt: it cannot be decompressed (zlib status {})", status);
    }

    /// Reads in chunks, so that a corrupt header cannot cause an allocation much larger than the file's content.
    void read_bytes(Index count) {
        constexpr Index max_chunk_size = Index{1} << 26U;
        for (Index offset = 0; offset < count; offset += max_chunk_size) {
            const auto chunk_size = static_cast<int>(std::min(max_chunk_size, count - offset));
            bytes_.resize(std::max<std::size_t>(bytes_.size(), offset + chunk_size));
            const bool is_complete = gzread(file_.get(), &bytes_[offset], chunk_size) == chunk_size;
            check_gzip_status();
            if (!is_complete) fail("the file is truncated: it ends within a block of {} bytes", count);
        }
    }

    template <class Header>
    Header read_raw_header() {
        gzrewind(file_.get());
        read_bytes(sizeof(Header));
        Header header{};
        std::memcpy(&header, bytes_.data(), sizeof(Header));
        return header;
    }

    void read_header() {
        const bool is_image = detail::get_image_extension(path_) == ".img";
        open_file(is_image ? detail::find_paired_file(path_, ".hdr") : path_);
        const auto stored_length = read_raw_header<std::uint32_t>();
        const std::uint32_t header_length = std::min(stored_length, __builtin_bswap32(stored_length));
        if (header_length != sizeof(nifti_1_header) && header_length != sizeof(nifti_2_header))
            fail("this is not a NIfTI or Analyze image: its header size is {}; expected {} or {}", header_length,
                 sizeof(nifti_1_header), sizeof(nifti_2_header));
        nifti_set_debug_level(0);
        header_ = header_length == sizeof(nifti_1_header)
                      ? detail::parse_image_header(read_raw_header<nifti_1_header>(), path_)
                      : detail::parse_image_header(read_raw_header<nifti_2_header>());
        select_converter();
        const bool is_pair = is_image || detail::get_image_extension(path_) == ".hdr";
        if (is_pair) open_file(is_image ? path_ : detail::find_paired_file(path_, ".img"));
        gzseek(file_.get(), std::max<Index>(header_.data_offset, is_pair ? 0 : header_length + 4), SEEK_SET);
    }

    void select_converter() {
        switch (header_.datatype) {
            case DT_FLOAT64:
                converter_ = detail::convert_to_double<double>;
                break;
            case DT_FLOAT32:
                converter_ = detail::convert_to_double<float>;
                break;
            case DT_INT64:
                converter_ = detail::convert_to_double<std::int64_t>;
                break;
            case DT_INT32:
                converter_ = detail::convert_to_double<std::int32_t>;
                break;
            case DT_INT16:
                converter_ = detail::convert_to_double<std::int16_t>;
                break;
            case DT_INT8:
                converter_ = detail::convert_to_double<std::int8_t>;
                break;
            case DT_UINT64:
                converter_ = detail::convert_to_double<std::uint64_t>;
                break;
            case DT_UINT32:
                converter_ = detail::convert_to_double<std::uint32_t>;
                break;
            case DT_UINT16:
                converter_ = detail::convert_to_double<std::uint16_t>;
                break;
            case DT_UINT8:
                converter_ = detail::convert_to_double<std::uint8_t>;
                break;
            default:
                fail("the voxels have the unsupported type {}; save them as real numbers of up to 64 bits",
                     nifti_datatype_string(header_.datatype));
        }
    }

    Path path_;
    detail::GzipFile file_{nullptr, gzclose};
    detail::ImageHeader header_;
    Index next_frame_index_ = 0;
    void (*converter_)(const std::vector<char>&, std::span<double>) = nullptr;
    std::vector<char> bytes_;
};

inline Volume read_volume(const Path& path) {
    NiftiReader reader(path);
    with_error_context(path.string(), [&] {
        detail::validate_element_count({reader.frames(), reader.get_geometry().get_voxel_count()}, "the series");
    });
    Volume volume{reader.get_geometry(), Matrix<double>(reader.frames(), reader.get_geometry().get_voxel_count()),
                  reader.get_seconds_per_frame()};
    for (Index frame = 0; frame < reader.frames(); ++frame)
        reader.read_frame({&volume.values(frame, 0), static_cast<std::size_t>(volume.values.cols())});
    return volume;
}

inline Mask read_mask(const Path& path) {
    const Volume image = read_volume(path);
    return with_error_context(path.string(), [&] { return Mask::from_nonzero(image); });
}

/// Returns channels x volumes for the voxels of `mask`. `files` may be one series, one file per trial, or any mixture.
inline Matrix<double> read_voxels(const std::vector<Path>& files, const Mask& mask,
                                  const std::string& mask_name = "the mask") {
    Index frame_count = 0;
    for (const Path& file : files) {
        const NiftiReader reader(file);
        with_error_context(file.string(), [&] {
            reader.get_geometry().require_same_grid(mask.get_geometry(), mask_name);
            frame_count += reader.frames();
            detail::validate_element_count({mask.size(), frame_count}, "the masked series");
        });
    }
    constexpr Index batch_size = 8;  // 8 doubles fill a cache line of the result.
    Matrix<double> channels_by_volumes = allocate_matrix<double>(mask.size(), frame_count);
    Matrix<double> batch_values(batch_size, mask.size());
    std::vector<double> values(mask.get_geometry().get_voxel_count());
    Index frame = 0;
    for (const Path& file : files) {
        NiftiReader reader(file);
        for (Index remaining_count = reader.frames(); remaining_count > 0; --remaining_count) {
            reader.read_frame(values);
            const Index row = frame % batch_size;
            ++frame;
            for (Index channel = 0; channel < mask.size(); ++channel)
                batch_values(row, channel) = values[mask.get_voxels()[channel]];
            if (row == batch_size - 1 || frame == frame_count)
                channels_by_volumes.middleCols(frame - row - 1, row + 1) = batch_values.topRows(row + 1).transpose();
        }
    }
    return channels_by_volumes;
}

}  // namespace dorsal
