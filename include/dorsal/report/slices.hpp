#pragma once

#include "dorsal/brain/volume.hpp"
#include "dorsal/report/heatmaps.hpp"

namespace dorsal::report {
namespace detail {

/// From -1 to 1: light blue, deep blue, dark red, yellow. Both ends are bright, to stand out from grey.
inline Rgb get_overlay_colour(double level) {
    return level < 0 ? interpolate_colour({{{20, 60, 160}, {40, 150, 230}, {190, 240, 255}}}, -level)
                     : interpolate_colour({{{140, 25, 20}, {240, 120, 20}, {255, 245, 130}}}, level);
}

/// Returns the value of the voxel nearest to a world position, or NaN outside the grid.
class NearestVoxelSampler {
public:
    explicit NearestVoxelSampler(const Volume& volume)
        : volume_(volume), world_to_cell_(volume.geometry.compute_world_to_cell()) {}

    double operator()(const Eigen::Vector3d& position) const {
        const Eigen::Vector3d cell = world_to_cell_.lazyProduct(position - volume_.geometry.to_world.col(3));
        const Index voxel =
            volume_.geometry.get_voxel_index({std::lround(cell[0]), std::lround(cell[1]), std::lround(cell[2])});
        return voxel < 0 ? not_a_number : volume_.values(0, voxel);
    }

private:
    const Volume& volume_;
    Eigen::Matrix3d world_to_cell_;
};

/// Returns the minimum and maximum corners of the world-space bounding box of the voxels that are not NaN.
inline std::array<Eigen::Array3d, 2> compute_bounding_box(const Volume& volume) {
    std::array<Eigen::Array3d, 2> corners{Eigen::Array3d::Constant(HUGE_VAL), Eigen::Array3d::Constant(-HUGE_VAL)};
    const Eigen::Array3d half_voxel = volume.geometry.to_world.leftCols<3>().cwiseAbs().rowwise().sum() / 2;
    for (Index voxel = 0; voxel < volume.values.cols(); ++voxel) {
        if (std::isnan(volume.values(0, voxel))) continue;
        const Eigen::Array3d position = volume.geometry.position(volume.geometry.get_cell(voxel));
        corners = {corners[0].min(position - half_voxel), corners[1].max(position + half_voxel)};
    }
    return corners;
}

/// Returns the value that maps to white: the 99th percentile, so that a few bright vessels do not darken the image.
inline double compute_white_level(const Volume& anatomy) {
    std::vector<double> values(anatomy.values.data(), anatomy.values.data() + anatomy.values.cols());
    std::erase_if(values, [](double value) { return !(value > 0); });
    if (values.empty()) return 1;
    const auto percentile = values.begin() + std::ssize(values) * 99 / 100;
    std::nth_element(values.begin(), percentile, values.end());
    return *percentile;
}

}  // namespace detail

/// Draws slices of `map` over `anatomy`, which may have another grid in the same space. Without `anatomy`, the mask is
/// drawn in grey. NaN is transparent. Slices are axial, in neurological orientation, unless the mask is a thin slab
/// along another axis. One slice passes through the peak.
inline Markup make_slices_figure(const Mask& mask, const Vector<double>& map,
                                 const std::optional<Volume>& anatomy = {}) {
    constexpr Index column_count = 6;
    constexpr Index side = 150;
    const Volume overlay = mask.make_volume(map, not_a_number);
    const Volume mask_volume = mask.make_volume(Vector<double>::Ones(mask.size()), not_a_number);
    const auto [low, high] = detail::compute_bounding_box(mask_volume);
    Index normal_axis = 2;
    if (Index thinnest_axis = 0; 4 * (high - low).minCoeff(&thinnest_axis) < (high - low)[2])
        normal_axis = thinnest_axis;
    const Index horizontal_axis = normal_axis == 0 ? 1 : 0;
    const Index vertical_axis = normal_axis == 2 ? 1 : 2;
    const auto [view_low, view_high] = anatomy ? detail::compute_bounding_box(*anatomy) : std::array{low, high};
    const double pixel_size =
        std::max((view_high - view_low)[horizontal_axis], (view_high - view_low)[vertical_axis]) / side;
    const Index height = std::max<Index>(std::lround((view_high - view_low)[vertical_axis] / pixel_size), 1);

    Index peak = 0;
    const double max_magnitude =
        map.unaryExpr([](double value) { return std::isnan(value) ? 0 : std::abs(value); }).maxCoeff(&peak);
    const double thickness = mask.get_geometry().to_world.row(normal_axis).head<3>().cwiseAbs().sum();
    const double depth = (high - low)[normal_axis];
    const double slice_spacing = thickness * std::ceil(depth / thickness / (2 * column_count) - 1e-6);
    const double peak_coordinate =
        mask.get_geometry().position(mask.get_geometry().get_cell(mask.get_voxels()[peak]))[normal_axis];

    const detail::NearestVoxelSampler sample_overlay(overlay);
    const detail::NearestVoxelSampler sample_background(anatomy ? *anatomy : mask_volume);
    const double white_value = anatomy ? detail::compute_white_level(*anatomy) : 3;
    Markup content;
    Index slice_count = 0;
    Eigen::Vector3d position;
    for (position[normal_axis] =
             peak_coordinate - slice_spacing * std::floor((peak_coordinate - low[normal_axis]) / slice_spacing);
         position[normal_axis] < high[normal_axis]; position[normal_axis] += slice_spacing) {
        std::vector<unsigned char> pixels;
        for (Index pixel_index = 0; pixel_index < height * side; ++pixel_index) {
            const Index row = pixel_index / side;
            position[horizontal_axis] = (view_low + view_high)[horizontal_axis] / 2 +
                                        pixel_size * (static_cast<double>(pixel_index % side) + 0.5 - side / 2.0);
            position[vertical_axis] = view_high[vertical_axis] - pixel_size * (static_cast<double>(row) + 0.5);
            const auto grey =
                static_cast<unsigned char>(255 * std::fmin(std::fmax(sample_background(position) / white_value, 0), 1));
            const double value = sample_overlay(position);
            const detail::Rgb colour = std::isnan(value)
                                           ? detail::Rgb{grey, grey, grey}
                                           : detail::get_overlay_colour(max_magnitude > 0 ? value / max_magnitude : 0);
            pixels.insert(pixels.end(), colour.begin(), colour.end());
        }
        const Index grid_row = slice_count / column_count;
        const svg::Box box{static_cast<double>(slice_count % column_count * side),
                           static_cast<double>(grid_row * (height + 18) + 8), side, static_cast<double>(height)};
        content += svg::draw_image(box, pixels, height, side);
        content +=
            svg::draw_text(box.x + side / 2.0, box.y + box.height + 9,
                           format_text("{} = {} mm", "xyz"[normal_axis], std::lround(position[normal_axis])), "middle");
        ++slice_count;
    }
    content += svg::draw_text(4, 16, normal_axis == 0 ? "P" : "L", "start", 0, "#fff");
    const svg::Box grid_box{0, 8, static_cast<double>(std::min(slice_count, column_count) * side),
                            static_cast<double>(ceil_div(slice_count, column_count) * (height + 18) - 18)};
    const bool is_signed = (map.array() < 0).any();
    if (max_magnitude > 0)
        content += detail::draw_colour_bar(grid_box, is_signed ? -max_magnitude : 0, max_magnitude, [&](double level) {
            return detail::get_overlay_colour(is_signed ? 2 * level - 1 : level);
        });
    return svg::make_drawing(grid_box.width + 90, grid_box.height + 28, content);
}

}  // namespace dorsal::report
