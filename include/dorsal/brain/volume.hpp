#pragma once

#include <Eigen/LU>
#include <array>
#include <cstdint>
#include <optional>

#include "dorsal/core/matrix.hpp"

namespace dorsal {

/// A voxel grid and its affine transform to world coordinates. The first axis varies fastest in a voxel index.
struct Geometry {
    using Affine = Eigen::Matrix<double, 3, 4, Eigen::RowMajor | Eigen::DontAlign>;
    using Cell = std::array<Index, 3>;

    /// The spatial fields of the source NIfTI header, which output maps reproduce.
    struct Header {
        int version;
        int qform_code;
        int sform_code;
        int units;
        std::array<double, 3> spacing;
        std::array<double, 7> quaternion;  ///< b, c and d, the three offsets, and qfac.
        Affine sform;
    };

    Cell size{};
    Affine to_world = Affine::Identity();  ///< From a cell to millimetres.
    std::optional<Header> header{};

    static Geometry make_regular(const Cell& size, const std::array<double, 3>& spacing = {1, 1, 1}) {
        Geometry grid{size};
        for (Index axis = 0; axis < 3; ++axis) grid.to_world(axis, axis) = spacing[axis];
        return grid;
    }

    Index get_voxel_count() const { return size[0] * size[1] * size[2]; }
    Cell get_cell(Index voxel) const { return {voxel % size[0], voxel / size[0] % size[1], voxel / size[0] / size[1]}; }

    /// Returns -1 if `cell` is outside the grid.
    Index get_voxel_index(const Cell& cell) const {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (cell[axis] < 0 || cell[axis] >= size[axis]) return -1;
        }
        return cell[0] + size[0] * (cell[1] + size[1] * cell[2]);
    }

    Eigen::Vector3d position(const Cell& cell) const {
        Eigen::Vector3d world_position = to_world.col(3);
        for (Index axis = 0; axis < 3; ++axis) world_position += static_cast<double>(cell[axis]) * to_world.col(axis);
        return world_position;
    }

    /// Returns the matrix that converts a displacement from millimetres to voxels.
    Eigen::Matrix3d compute_world_to_cell() const {
        const Eigen::Matrix3d axes = to_world.leftCols<3>();
        if (!std::isnormal(axes.determinant()))
            fail("the affine transform in the image's header is singular: the voxel volume is {:g}",
                 axes.determinant());
        return axes.inverse();
    }

    /// Throws unless both grids have the same size and voxel positions, to within 1% of a voxel. It never resamples.
    void require_same_grid(const Geometry& other, const std::string& other_name) const {
        if (size != other.size)
            fail("the grid size is {}, but that of {} is {}; resample one to the other", join(size, " x "), other_name,
                 join(other.size, " x "));
        double max_displacement = 0;
        for (const Index corner : {0, 1, 2, 3, 4, 5, 6, 7}) {
            const Cell cell{corner % 2 * size[0], corner / 2 % 2 * size[1], corner / 4 * size[2]};
            max_displacement = std::max(max_displacement, (position(cell) - other.position(cell)).norm());
        }
        if (!(max_displacement <= 0.01 * to_world.leftCols<3>().colwise().norm().minCoeff()))
            fail("the grid is displaced by up to {:g} mm from that of {}; resample one to the other", max_displacement,
                 other_name);
    }
};

/// One image or a series of them.
struct Volume {
    Geometry geometry;
    Matrix<double> values;         ///< Frames x voxels.
    double seconds_per_frame = 0;  ///< 0 if unknown.

    std::span<const double> get_single_frame() const {
        if (values.rows() != 1) fail("expected one volume; got {}", values.rows());
        return get_row_span(values, 0);
    }
};

/// A subset of a grid's voxels, in ascending order of index. They are the channels of an analysis.
class Mask {
public:
    Mask(Geometry geometry, std::vector<Index> voxels) : geometry_(std::move(geometry)), voxels_(std::move(voxels)) {
        if (voxels_.empty()) fail("the mask is empty");
        std::ranges::sort(voxels_);
        voxels_.erase(std::ranges::unique(voxels_).begin(), voxels_.end());
        if (voxels_.front() < 0 || voxels_.back() >= geometry_.get_voxel_count())
            fail("mask voxel indices must be from 0 to {}; got {} to {}", geometry_.get_voxel_count() - 1,
                 voxels_.front(), voxels_.back());
    }

    static Mask whole(const Geometry& geometry) { return {geometry, make_indices(geometry.get_voxel_count())}; }

    /// Selects the voxels that are neither 0 nor NaN. Throws if their values differ and include a magnitude below 0.5:
    /// the extent of an interpolated mask or a probability map depends on a threshold.
    static Mask from_nonzero(const Volume& image) {
        Mask mask = select_voxels(image, [](double value) { return value != 0 && !std::isnan(value); });
        const Eigen::ArrayXd magnitudes = mask.extract_channels(image).array().abs();
        if (magnitudes.minCoeff() < 0.5 && magnitudes.minCoeff() < magnitudes.maxCoeff())
            fail(
                "the mask is not binary: its nonzero magnitudes range from {:g} to {:g}, as in an interpolated mask or "
                "a probability map; threshold it to 0 and 1, or pass it as --localiser with --top",
                magnitudes.minCoeff(), magnitudes.maxCoeff());
        return mask;
    }

    /// Selects the voxels whose value in `atlas` rounds to one of `regions`. Throws if `atlas` is not integer-valued.
    static Mask of_regions(const Volume& atlas, const std::vector<Index>& regions) {
        const auto matches_region = [](double value, Index region) {
            return std::abs(value - static_cast<double>(region)) < 0.5;
        };
        const std::span<const double> values = atlas.get_single_frame();
        require_integer_values(values);
        for (const Index region : regions) {
            if (std::ranges::none_of(values, [&](double value) { return matches_region(value, region); }))
                fail("the atlas has no region {}", region);
        }
        return select_voxels(atlas, [&](double value) {
            return std::ranges::any_of(regions, [&](Index region) { return matches_region(value, region); });
        });
    }

    /// Selects the `fraction` of this mask's voxels, rounded up, with the highest `localiser` values. NaN is excluded.
    Mask top_share(const Volume& localiser, double fraction) const {
        if (!(fraction > 0 && fraction <= 1))
            fail("the fraction of voxels must be above 0 and at most 1; got {:g}", fraction);
        localiser.geometry.require_same_grid(geometry_, "the mask");
        const std::span<const double> values = localiser.get_single_frame();
        std::vector<Index> top_voxels = voxels_;
        std::erase_if(top_voxels, [&](Index voxel) { return std::isnan(values[voxel]); });
        std::ranges::stable_sort(top_voxels, [&](Index a, Index b) { return values[a] > values[b]; });
        top_voxels.resize(
            static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(top_voxels.size()) * (1 - 1e-12))));
        return {geometry_, std::move(top_voxels)};
    }

    const Geometry& get_geometry() const { return geometry_; }
    const std::vector<Index>& get_voxels() const { return voxels_; }
    Index size() const { return std::ssize(voxels_); }

    /// Returns the world position of `channel` in millimetres, rounded to one decimal.
    std::vector<double> get_position_mm(Index channel) const {
        const Eigen::Array3d world_position =
            (10 * geometry_.position(geometry_.get_cell(voxels_[channel]))).array().round() / 10;
        return {world_position.begin(), world_position.end()};
    }

    /// Returns the mask's voxels of `series`, as channels x frames.
    Matrix<double> extract_channels(const Volume& series) const {
        series.geometry.require_same_grid(geometry_, "the mask");
        return Matrix<double>::NullaryExpr(size(), series.values.rows(), [&](Index channel, Index frame) {
            return series.values(frame, voxels_[channel]);
        });
    }

    /// Voxels outside the mask are set to `fill_value`.
    Volume make_volume(const Matrix<double>& channels_by_frames, double fill_value = 0) const {
        if (channels_by_frames.rows() != size())
            fail("the mask has {} voxels, but the map has {}", size(), channels_by_frames.rows());
        Volume volume{geometry_,
                      Matrix<double>::Constant(channels_by_frames.cols(), geometry_.get_voxel_count(), fill_value)};
        for (Index channel = 0; channel < size(); ++channel)
            volume.values.col(voxels_[channel]) = channels_by_frames.row(channel);
        return volume;
    }

private:
    /// Tolerates the quantisation error of an atlas that is stored as scaled 8-bit or 16-bit integers.
    static void require_integer_values(std::span<const double> values) {
        double max_magnitude = 0;
        for (const double value : values) max_magnitude = std::fmax(max_magnitude, std::abs(value));
        const double quantisation_step = max_magnitude / (max_magnitude <= UINT8_MAX ? UINT8_MAX : INT16_MAX);
        const double tolerance = std::min(quantisation_step / 2 + 1e-3, 0.4);
        for (const double value : values) {
            if (std::abs(value - std::round(value)) > tolerance)
                fail("an atlas must contain integers; got {:g}. Resample it with nearest-neighbour interpolation",
                     value);
        }
    }

    template <class Predicate>
    static Mask select_voxels(const Volume& image, const Predicate& is_selected) {
        std::vector<Index> voxels = make_indices(image.geometry.get_voxel_count());
        std::erase_if(voxels,
                      [&, values = image.get_single_frame()](Index voxel) { return !is_selected(values[voxel]); });
        return {image.geometry, std::move(voxels)};
    }

    Geometry geometry_;
    std::vector<Index> voxels_;
};

}  // namespace dorsal
