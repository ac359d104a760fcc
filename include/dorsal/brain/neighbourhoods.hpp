#pragma once

#include <charconv>
#include <functional>
#include <memory>

#include "dorsal/brain/volume.hpp"

namespace dorsal {

/// The channels around each centre, generated on demand. They define searchlight spheres and cluster adjacency.
struct Neighbourhoods {
    Index centres;
    Index channels;

    /// Appends a centre's channels. It is called from several threads at once.
    std::function<void(Index centre, std::vector<Index>& channel_indices)> append_channels;

    std::vector<Index> operator[](Index centre) const {
        std::vector<Index> channel_indices;
        append_channels(centre, channel_indices);
        return channel_indices;
    }
};

struct Radius {
    enum class Unit { voxels, millimetres };

    double length;
    Unit unit = Unit::voxels;

    /// Parses text such as "3vox" or "6mm".
    static Radius parse(const std::string& text) {
        double length = 0;
        const auto [suffix, error] = std::from_chars(text.data(), text.data() + text.size(), length);
        const std::string_view unit(*suffix == ' ' ? suffix + 1 : suffix);
        if (error != std::errc() || (unit != "mm" && unit != "vox" && unit != "voxels"))
            fail("a radius must be a number with a unit, such as 3vox or 6mm; got \"{}\"", text);
        return {length, unit == "mm" ? Unit::millimetres : Unit::voxels};
    }
};

/// Returns, for each voxel of `mask`, the mask's voxels within `radius` of it: up to 123 for a radius of 3 voxels.
inline Neighbourhoods spheres(const Mask& mask, Radius radius) {
    constexpr std::size_t max_voxel_count = 100'000;
    if (!(radius.length >= 0) || std::isinf(radius.length))
        fail("a radius must be finite and >= 0; got {:g}", radius.length);
    const Geometry& grid = mask.get_geometry();
    const Geometry metric_grid = radius.unit == Radius::Unit::voxels ? Geometry::make_regular(grid.size) : grid;
    const double max_distance = radius.length * (1 + 1e-6);  // Voxel sizes are stored in float32.
    Geometry::Cell half_extent{};
    Geometry padded;
    for (Index axis = 0; axis < 3; ++axis) {
        half_extent[axis] =
            static_cast<Index>(std::min(max_distance * metric_grid.compute_world_to_cell().row(axis).norm(),
                                        static_cast<double>(grid.size[axis] - 1)));
        padded.size[axis] = grid.size[axis] + 2 * half_extent[axis];
    }
    // In a grid padded by `half_extent`, a sphere is a fixed list of offsets.
    const auto get_padded_index = [=](const Geometry::Cell& cell) {
        return padded.get_voxel_index({cell[0] + half_extent[0], cell[1] + half_extent[1], cell[2] + half_extent[2]});
    };
    std::vector<Index> offsets;
    const Geometry box{{2 * half_extent[0] + 1, 2 * half_extent[1] + 1, 2 * half_extent[2] + 1}};
    for (Index voxel = 0; voxel < box.get_voxel_count(); ++voxel) {
        const Geometry::Cell cell = box.get_cell(voxel);
        if ((metric_grid.position(cell) - metric_grid.position(half_extent)).norm() <= max_distance)
            offsets.push_back(padded.get_voxel_index(cell) - padded.get_voxel_index(half_extent));
        if (offsets.size() > max_voxel_count)
            fail("a sphere may have at most {} voxels; the radius {:g} gives more", max_voxel_count, radius.length);
    }
    std::vector<Index> padded_indices;
    std::vector<std::int32_t> channel_of_voxel(padded.get_voxel_count(), -1);
    for (const Index voxel : mask.get_voxels()) {
        padded_indices.push_back(get_padded_index(grid.get_cell(voxel)));
        channel_of_voxel[padded_indices.back()] = static_cast<std::int32_t>(padded_indices.size() - 1);
    }
    return {mask.size(), mask.size(),
            [offsets = std::move(offsets), padded_indices = std::move(padded_indices),
             channel_of_voxel = std::move(channel_of_voxel)](Index centre, std::vector<Index>& channel_indices) {
                std::size_t count = channel_indices.size();
                channel_indices.resize(count + offsets.size());
                for (const Index offset : offsets) {
                    const Index channel = channel_of_voxel[padded_indices[centre] + offset];
                    channel_indices[count] = channel;
                    count += channel >= 0 ? 1 : 0;
                }
                channel_indices.resize(count);
            }};
}

/// Voxels that share a face (6), also an edge (18), or also a corner (26).
inline Neighbourhoods make_voxel_adjacency(const Mask& mask, int connectivity = 6) {
    if (connectivity != 6 && connectivity != 18 && connectivity != 26)
        fail("the connectivity must be 6, 18 or 26; got {}", connectivity);
    return spheres(mask, {connectivity == 6 ? 1 : connectivity == 18 ? 1.5 : 1.8});
}

/// Returns the adjacency of a time course or, if `row_count` > 1, of a matrix such as training time x test time.
inline Neighbourhoods make_sample_adjacency(Index sample_count, Index row_count = 1) {
    return make_voxel_adjacency(Mask::whole(Geometry::make_regular({sample_count, row_count, 1})));
}

/// `lists` hold zero-based channel indices, such as discs on a surface, neighbouring sensors or atlas regions.
inline Neighbourhoods from_lists(std::vector<std::vector<Index>> lists, Index channel_count) {
    for (std::vector<Index>& list : lists) {
        std::ranges::sort(list);
        list.erase(std::ranges::unique(list).begin(), list.end());
        if (!list.empty() && (list.front() < 0 || list.back() >= channel_count))
            fail("neighbour list {} has a channel index outside 0 to {}", &list - lists.data() + 1, channel_count - 1);
    }
    const Index centre_count = std::ssize(lists);
    return {centre_count, channel_count, [lists = std::move(lists)](Index centre, std::vector<Index>& channel_indices) {
                channel_indices.insert(channel_indices.end(), lists[centre].begin(), lists[centre].end());
            }};
}

/// Extends `sensors` by `time_radius` samples in both directions. Time varies fastest in centre and channel indices.
inline Neighbourhoods over_time(Neighbourhoods sensors, Index sample_count, Index time_radius) {
    if (sample_count < 1 || time_radius < 0)
        fail("the sample count must be >= 1 and the time radius >= 0; got {} and {}", sample_count, time_radius);
    const Index centre_count = sensors.centres * sample_count;
    const Index channel_count = sensors.channels * sample_count;
    return {
        centre_count, channel_count,
        [sensors = std::move(sensors), sample_count, time_radius](Index centre, std::vector<Index>& channel_indices) {
            const Range times =
                Range{centre % sample_count - time_radius, centre % sample_count + time_radius + 1}.within(
                    {0, sample_count});
            for (const Index sensor : sensors[centre / sample_count]) {
                for (Index time = times.begin; time < times.end; ++time)
                    channel_indices.push_back(sensor * sample_count + time);
            }
        }};
}

}  // namespace dorsal
