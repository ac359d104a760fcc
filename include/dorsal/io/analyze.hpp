#pragma once

#include <matio.h>
#include <nifti2_io.h>

#include <bit>
#include <cstring>
#include <memory>

#include "dorsal/brain/volume.hpp"
#include "dorsal/store/files.hpp"

// SPM's conventions for Analyze 7.5, which nibabel follows too and nifti_clib ignores.

namespace dorsal::detail {

/// Maps a stored voxel value to `value * slope + intercept`.
struct VoxelScaling {
    double slope = 1;
    double intercept = 0;
};

/// SPM stores its scale factor in the fields that NIfTI later named scl_slope and scl_inter. Without one, it maps the
/// range of the stored values to the calibrated range.
inline VoxelScaling get_analyze_scaling(const nifti_1_header& header) {
    if (std::isnormal(header.scl_slope))
        return {header.scl_slope, std::isfinite(header.scl_inter) ? header.scl_inter : 0};
    const double stored_range = static_cast<double>(header.glmax) - header.glmin;
    const double calibrated_range = static_cast<double>(header.cal_max) - header.cal_min;
    if (stored_range == 0 || !std::isnormal(calibrated_range)) return {};
    const double slope = calibrated_range / stored_range;
    return {slope, header.cal_min - slope * header.glmin};
}

/// Returns the 0-based cell at the world's origin: the field `originator`, or the grid's centre if that is not set.
inline Eigen::Array3d get_analyze_origin(const nifti_1_header& header, bool is_byte_swapped) {
    std::array<std::int16_t, 3> originator{};
    std::memcpy(originator.data(), std::bit_cast<nifti_analyze75>(header).originator, sizeof(originator));
    if (is_byte_swapped) nifti_swap_2bytes(std::ssize(originator), originator.data());
    const Eigen::Array3d origin(originator[0], originator[1], originator[2]);
    const Eigen::Array3d extents(header.dim[1], header.dim[2], header.dim[3]);
    const bool is_set = (origin != 0).any() && (origin > -extents).all() && (origin < 2 * extents).all();
    if (is_set) return origin - 1;
    return (extents - 1) / 2;
}

/// Reads the affine that SPM saves beside a reoriented image: `mat`, or else `M`, which omits the flip of the x axis.
/// Returns std::nullopt if the file is absent or has neither.
inline std::optional<Geometry::Affine> read_spm_affine(const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) return std::nullopt;
    if (std::filesystem::file_size(path, ignored) == 0) return std::nullopt;
    open_input(path);
    const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
    if (!file) fail("this is not a MAT file; SPM stores the image's affine under this name");
    for (const std::string_view name : {"mat", "M"}) {
        const std::unique_ptr<matvar_t, void (*)(matvar_t*)> variable(
            Mat_VarRead(file.get(), std::string(name).c_str()), Mat_VarFree);
        if (!variable) continue;
        if (variable->class_type != MAT_C_DOUBLE || variable->isComplex != 0 || variable->data == nullptr ||
            variable->nbytes < sizeof(Eigen::Matrix4d) || variable->dims[0] != 4 || variable->dims[1] != 4)
            fail("the variable `{}` must be a 4 x 4 matrix of doubles", name);
        Geometry::Affine affine =
            Eigen::Map<const Eigen::Matrix4d>(static_cast<const double*>(variable->data)).topRows<3>();
        if (name == "M") affine.row(0) *= -1;
        const Eigen::Vector3d first_voxel_position = affine.rowwise().sum();  // MATLAB's cell (1, 1, 1).
        affine.col(3) = first_voxel_position;
        return affine;
    }
    return std::nullopt;
}

/// Returns the affine in `mat_path` if there is one, and otherwise the header's, whose first axis points left.
inline Geometry::Affine read_analyze_affine(const nifti_1_header& header, bool is_byte_swapped, const Path& mat_path) {
    if (const auto affine = with_error_context(mat_path.string(), [&] { return read_spm_affine(mat_path); }))
        return *affine;
    const Eigen::Array3d origin = get_analyze_origin(header, is_byte_swapped);
    Geometry::Affine affine = Geometry::Affine::Zero();
    for (Index axis = 0; axis < 3; ++axis) {
        const double spacing = std::isnormal(header.pixdim[axis + 1]) ? std::abs(header.pixdim[axis + 1]) : 1;
        affine(axis, axis) = axis == 0 ? -spacing : spacing;
        affine(axis, 3) = -origin[axis] * affine(axis, axis);
    }
    return affine;
}

}  // namespace dorsal::detail
