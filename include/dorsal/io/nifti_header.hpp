#pragma once

#include "dorsal/io/analyze.hpp"
#include "dorsal/io/variable.hpp"

// The headers of NIfTI-1, NIfTI-2 and Analyze images, and the names of their files.

namespace dorsal::detail {

using NiftiImage = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

/// Returns the lowercase extension before any ".gz".
inline std::string get_image_extension(const Path& path) {
    return get_lowercase_extension(get_lowercase_extension(path) == ".gz" ? path.stem() : path);
}

/// Returns the file beside `path` that has its stem and the lowercase `extension`, in either case and compressed or
/// not. If none exists, returns the uncompressed name in the case of `path`'s extension.
inline Path find_paired_file(const Path& path, const std::string& extension) {
    const Path uncompressed_path = get_lowercase_extension(path) == ".gz" ? Path(path).replace_extension() : path;
    std::array extensions{extension, extension};
    const bool is_lowercase = uncompressed_path.extension() == get_image_extension(path);
    for (char& character : extensions[is_lowercase ? 1 : 0])
        character = static_cast<char>(std::toupper(static_cast<unsigned char>(character)));
    for (const std::string& cased_extension : extensions) {
        for (const char* suffix : {"", ".gz", ".GZ"}) {
            Path candidate = Path(uncompressed_path).replace_extension(cased_extension + suffix);
            if (std::error_code ignored; std::filesystem::exists(std::filesystem::symlink_status(candidate, ignored)))
                return candidate;
        }
    }
    return Path(uncompressed_path).replace_extension(extensions[0]);
}

struct ImageHeader {
    Geometry geometry{};
    Index frame_count = 0;
    double seconds_per_frame = 0;
    int datatype = DT_UNKNOWN;
    int bytes_per_voxel = 0;
    bool is_byte_swapped = false;
    Index data_offset = 0;
    VoxelScaling scaling{};
};

/// Returns 0 unless `time_step` is positive and `time_units` is a unit of time.
inline double convert_to_seconds(double time_step, int time_units) {
    const double seconds_per_unit = time_units == NIFTI_UNITS_SEC    ? 1
                                    : time_units == NIFTI_UNITS_MSEC ? 1e-3
                                    : time_units == NIFTI_UNITS_USEC ? 1e-6
                                                                     : 0;
    if (!std::isfinite(time_step) || time_step <= 0) return 0;
    return std::round(time_step * seconds_per_unit * 1e6) / 1e6;  // Removes the float32 rounding error.
}

/// Uses the sform if sform_code > 0, and otherwise the qform, which has only the voxel sizes if qform_code is 0.
inline Geometry make_nifti_geometry(const nifti_image& image, const Geometry::Cell& size, int nifti_version) {
    using AffineView = Eigen::Map<const Geometry::Affine>;
    const double millimetres_per_unit = image.xyz_units == NIFTI_UNITS_METER    ? 1e3
                                        : image.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                                                : 1;
    return {size, millimetres_per_unit * AffineView(image.sform_code > 0 ? image.sto_xyz.m[0] : image.qto_xyz.m[0]),
            Geometry::Header{nifti_version,
                             image.qform_code,
                             image.sform_code,
                             image.xyz_units,
                             {image.dx, image.dy, image.dz},
                             {image.quatern_b, image.quatern_c, image.quatern_d, image.qoffset_x, image.qoffset_y,
                              image.qoffset_z, image.qfac},
                             AffineView(image.sto_xyz.m[0])}};
}

/// `time_step` is the stored pixdim[4], because nifti_clib replaces 0 with 1 in `image`.
inline ImageHeader make_image_header(const NiftiImage& image, int nifti_version, double time_step,
                                     bool is_byte_swapped) {
    if (!image) fail("the NIfTI header is corrupt");
    if (image->intent_code >= 3000 && image->intent_code < 3100)
        fail("this is a CIFTI file, not a volume; save its data as an array");
    const auto get_extent = [&](int axis) { return axis <= image->dim[0] ? Index{image->dim[axis]} : 1; };
    validate_element_count({get_extent(1), get_extent(2), get_extent(3)}, "a volume");
    return {.geometry = make_nifti_geometry(*image, {get_extent(1), get_extent(2), get_extent(3)}, nifti_version),
            .frame_count =
                validate_element_count({get_extent(4), get_extent(5), get_extent(6), get_extent(7)}, "the series"),
            .seconds_per_frame = convert_to_seconds(time_step, image->time_units),
            .datatype = image->datatype,
            .bytes_per_voxel = image->nbyper,
            .is_byte_swapped = is_byte_swapped,
            .data_offset = image->iname_offset,
            .scaling = image->scl_slope != 0 ? VoxelScaling{image->scl_slope, image->scl_inter} : VoxelScaling{}};
}

inline ImageHeader parse_image_header(nifti_2_header raw_header) {
    const bool is_byte_swapped = raw_header.sizeof_hdr != sizeof(raw_header);
    if (is_byte_swapped) swap_nifti_header(&raw_header, 2);
    return make_image_header({nifti_convert_n2hdr2nim(raw_header, nullptr), nifti_image_free}, 2, raw_header.pixdim[4],
                             is_byte_swapped);
}

/// Parses NIfTI-1 or Analyze. `path` locates the .mat file of an Analyze image.
inline ImageHeader parse_image_header(nifti_1_header raw_header, const Path& path) {
    const bool is_analyze = NIFTI_VERSION(raw_header) == 0;
    const bool is_byte_swapped = raw_header.sizeof_hdr != sizeof(raw_header);
    if (is_byte_swapped) swap_nifti_header(&raw_header, is_analyze ? 0 : 1);
    // FreeSurfer stores a vertex count that exceeds the range of dim[1] in glmin.
    const bool is_long_vector =
        raw_header.dim[1] == -1 && raw_header.dim[2] == 1 && raw_header.dim[3] == 1 && raw_header.glmin > 0;
    if (is_long_vector) raw_header.dim[1] = 1;
    ImageHeader header = make_image_header({nifti_convert_n1hdr2nim(raw_header, nullptr), nifti_image_free}, 1,
                                           raw_header.pixdim[4], is_byte_swapped);
    if (is_long_vector) header.geometry.size[0] = raw_header.glmin;
    if (!is_analyze) return header;
    header.scaling = get_analyze_scaling(raw_header);
    header.geometry = {header.geometry.size,
                       read_analyze_affine(raw_header, is_byte_swapped, find_paired_file(path, ".mat"))};
    return header;
}

}  // namespace dorsal::detail
