#pragma once

#include "dorsal/io/nifti.hpp"

namespace dorsal {
namespace detail {

/// Returns the header, followed by the four zero bytes that indicate no extensions.
inline std::string encode_nifti_header(const Geometry& geometry, Index frame_count, double seconds_per_frame) {
    const std::array<std::int64_t, 8> extents{
        frame_count > 1 ? 4 : 3, geometry.size[0], geometry.size[1], geometry.size[2], frame_count, 1, 1, 1};
    const NiftiImage image_pointer(nifti_make_new_nim(extents.data(), DT_FLOAT32, 0), nifti_image_free);
    const auto spacing = geometry.to_world.colwise().norm();
    const Geometry::Header header = geometry.header.value_or(Geometry::Header{1,
                                                                              0,
                                                                              NIFTI_XFORM_ALIGNED_ANAT,
                                                                              NIFTI_UNITS_MM,
                                                                              {spacing[0], spacing[1], spacing[2]},
                                                                              {0, 0, 0, 0, 0, 0, 1},
                                                                              geometry.to_world});
    const bool is_nifti2 = header.version == 2 || *std::ranges::max_element(extents) > INT16_MAX;
    nifti_image& image = *image_pointer;
    image.ndim = extents[0];
    image.nifti_type = is_nifti2 ? NIFTI_FTYPE_NIFTI2_1 : NIFTI_FTYPE_NIFTI1_1;
    image.iname_offset = (is_nifti2 ? Index{sizeof(nifti_2_header)} : Index{sizeof(nifti_1_header)}) + 4;
    image.qform_code = header.qform_code;
    image.sform_code = header.sform_code;
    image.xyz_units = header.units;
    image.time_units = seconds_per_frame > 0 ? NIFTI_UNITS_SEC : NIFTI_UNITS_UNKNOWN;
    image.dt = seconds_per_frame > 0 ? seconds_per_frame : 1;
    std::tie(image.dx, image.dy, image.dz) = std::tuple_cat(header.spacing);
    std::tie(image.quatern_b, image.quatern_c, image.quatern_d, image.qoffset_x, image.qoffset_y, image.qoffset_z,
             image.qfac) = std::tuple_cat(header.quaternion);
    Eigen::Map<Geometry::Affine>{image.sto_xyz.m[0]} = header.sform;
    const auto encode_header = [&]<class Header>(int (*convert)(const nifti_image*, Header*), std::string_view magic) {
        Header raw_header{};
        if (convert(&image, &raw_header) != 0)
            fail("the voxel grid {} does not fit a NIfTI header", join(geometry.size, " x "));
        std::copy(magic.begin(), magic.end(), raw_header.magic);
        if (raw_header.pixdim[0] == 0) raw_header.pixdim[0] = 1;
        return std::string(reinterpret_cast<const char*>(&raw_header), sizeof(raw_header)) + std::string(4, '\0');
    };
    return is_nifti2 ? encode_header(nifti_convert_nim2n2hdr, {"n+2\0\r\n\032\n", 8})
                     : encode_header(nifti_convert_nim2n1hdr, {"n+1\0", 4});
}

/// On each call of `fill_frame(frame, values)`, `values` contains the previous frame, or zeros for the first.
inline OutputFile make_nifti_file(const Path& path, const Geometry& geometry, Index frame_count,
                                  double seconds_per_frame, std::function<void(Index, std::span<float>)> fill_frame) {
    if (get_image_extension(path) != ".nii") fail("{}: an image's extension must be .nii or .nii.gz", path.string());
    const char* mode = get_lowercase_extension(path) == ".gz" ? "wb1" : "wbT";
    return {path,
            {},
            [=, fill_frame = std::move(fill_frame),
             header = encode_nifti_header(geometry, frame_count, seconds_per_frame)](const Path& temporary_path) {
                GzipFile file(gzopen(temporary_path.c_str(), mode), gzclose);
                // Measured values have no repeated byte sequences, so run-length encoding compresses as well, and
                // faster.
                if (file) gzsetparams(file.get(), 1, Z_RLE);
                bool is_written = file && gzfwrite(header.data(), header.size(), 1, file.get()) == 1;
                std::vector<float> values(geometry.get_voxel_count());
                for (Index frame = 0; is_written && frame < frame_count; ++frame) {
                    fill_frame(frame, values);
                    is_written = gzfwrite(values.data(), sizeof(float), values.size(), file.get()) == values.size();
                }
                if (!is_written || gzclose(file.release()) != Z_OK) fail<FileError>("{}", get_errno_message());
            }};
}

}  // namespace detail

/// Returns an output file for write_atomically: float32 on the grid of `mask`, with `fill_value` outside the mask.
inline OutputFile make_nifti_file(const Path& path, const Mask& mask, Matrix<double> channels_by_frames,
                                  double fill_value = 0) {
    if (channels_by_frames.rows() != mask.size())
        fail("the mask has {} voxels, but the map has {}", mask.size(), channels_by_frames.rows());
    const Index frame_count = channels_by_frames.cols();
    const auto shared_values = std::make_shared<Matrix<double>>(std::move(channels_by_frames));
    return detail::make_nifti_file(path, mask.get_geometry(), frame_count, 0,
                                   [=, voxels = mask.get_voxels()](Index frame, std::span<float> values) {
                                       if (frame == 0) std::ranges::fill(values, static_cast<float>(fill_value));
                                       for (Index channel = 0; channel < shared_values->rows(); ++channel)
                                           values[voxels[channel]] =
                                               static_cast<float>((*shared_values)(channel, frame));
                                   });
}

inline void write_volume(const Path& path, const Volume& volume) {
    if (volume.values.cols() != volume.geometry.get_voxel_count())
        fail("the grid has {} voxels, but a frame has {}", volume.geometry.get_voxel_count(), volume.values.cols());
    write_atomically({detail::make_nifti_file(path, volume.geometry, volume.values.rows(), volume.seconds_per_frame,
                                              [&](Index frame, std::span<float> values) {
                                                  std::copy_n(&volume.values(frame, 0), values.size(), values.begin());
                                              })});
}

}  // namespace dorsal
