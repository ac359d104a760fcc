#pragma once

#include "dorsal/brain/group.hpp"
#include "dorsal/data/dataset.hpp"
#include "dorsal/data/file_pairing.hpp"

namespace dorsal {

struct SubjectMapSource {
    std::vector<std::string> files{};             ///< One for each subject, or one with all subjects.
    std::vector<std::string> subtracted_files{};  ///< The same subjects in another condition.
    RegionSelection region{};
    SampleTiming timing{};
    Index volume_number = 0;  ///< From 1; 0 for all.
};

/// Subjects x points, and how the points are laid out.
struct SubjectMaps {
    Matrix<double> values;
    std::optional<Mask> mask{};
    std::vector<Index> extents{};
    std::vector<double> times{};
    Index first_file_subject_count = 0;
};

namespace detail {

/// Without a mask, excludes each voxel that is outside any subject's map: NaN, or 0 in a map that has no NaN.
inline SubjectMaps read_image_maps(const SubjectMapSource& source, const std::vector<std::string>& files) {
    const Mask region = read_region(source.region, files[0]);
    std::vector<Matrix<double>> maps_by_file;
    Index subject_count = 0;
    for (const std::string& file : files) {
        const Matrix<double> file_maps = read_voxels({file}, region, files[0]).transpose();
        if (source.volume_number > file_maps.rows())
            fail("{}: --volume {} exceeds the image's volume count of {}", file, source.volume_number,
                 file_maps.rows());
        if (source.volume_number == 0 && file_maps.rows() > 1 && source.files.size() > 1)
            fail("{}: the image has {} volumes; select one with --volume", file, file_maps.rows());
        maps_by_file.emplace_back(source.volume_number == 0 ? file_maps : file_maps.row(source.volume_number - 1));
        subject_count += maps_by_file.back().rows();
    }
    Matrix<double> all_maps(subject_count, region.size());
    Index first_row = 0;
    for (const Matrix<double>& block : maps_by_file) {
        all_maps.middleRows(first_row, block.rows()) = block;
        first_row += block.rows();
    }
    if (!source.region.mask.empty()) return {all_maps, region, {}, {}, maps_by_file[0].rows()};
    std::vector<Index> retained_voxels = make_indices(region.size());
    for (Index subject = 0; subject < subject_count; ++subject) {
        const bool is_zero_outside = !all_maps.row(subject).hasNaN();
        std::erase_if(retained_voxels, [&](Index voxel) {
            return std::isnan(all_maps(subject, voxel)) || (is_zero_outside && all_maps(subject, voxel) == 0);
        });
    }
    if (retained_voxels.empty()) fail("{}: every voxel is 0 or NaN in at least one subject; specify --mask", files[0]);
    SubjectMaps maps{
        select_rows<double>(all_maps.transpose(), retained_voxels).transpose(), {}, {}, {}, maps_by_file[0].rows()};
    for (Index& voxel : retained_voxels) voxel = region.get_voxels()[voxel];
    maps.mask = Mask(region.get_geometry(), retained_voxels);
    return maps;
}

inline SubjectMaps read_array_maps(const SubjectMapSource& source, const std::vector<std::string>& files) {
    reject_region_selection(source.region, files[0]);
    SubjectMaps maps;
    std::vector<double> values;
    for (const ArraySource file : files) {
        std::vector<Variable> variables = read_variables(file);
        const std::vector<double> times = find_times(variables);
        std::erase_if(variables, [](const Variable& variable) { return variable.name == "times"; });
        Array array = array_in(variables, file);
        if (source.files.size() == 1 && !array.extents.empty()) array.extents.erase(array.extents.begin());
        std::erase(array.extents, 1);
        if (array.extents.empty() || array.extents.size() > 2 || array.values.empty())
            fail(
                "{}: each subject's array must be a non-empty time course or table; in a single file, the first axis "
                "must index subjects",
                file.name);
        if (values.empty()) {
            maps.extents = array.extents;
            maps.times = times;
            maps.first_file_subject_count = std::ssize(array.values) / detail::count_elements(array.extents);
        }
        if (array.extents != maps.extents)
            fail("{}: the array has shape {}, but that of {} has shape {}", file.name, array.shape(), files[0],
                 join(maps.extents, " x "));
        if (!are_times_equal(times, maps.times))
            fail("{}: the sample times differ from those of {}", file.name, files[0]);
        values.insert(values.end(), array.values.begin(), array.values.end());
    }
    const Index point_count = detail::count_elements(maps.extents);
    maps.values = matrix_view(values.data(), std::ssize(values) / point_count, point_count);
    if (source.timing.rate != 0)
        maps.times = Epochs::times_from(source.timing.start, source.timing.rate, maps.extents.back());
    if (!maps.times.empty() && std::ssize(maps.times) != maps.extents.back())
        fail("{}: the file has {} sample times, but its last axis has extent {}", files[0], maps.times.size(),
             maps.extents.back());
    return maps;
}

}  // namespace detail

inline SubjectMaps read_subject_maps(const SubjectMapSource& source) {
    std::vector<std::string> files = source.files;
    if (!source.subtracted_files.empty() && source.subtracted_files.size() != files.size())
        fail("--minus requires one file for each of the {} maps; got {}", files.size(), source.subtracted_files.size());
    if (!source.subtracted_files.empty()) files.append_range(pair_files(source.files, source.subtracted_files));
    SubjectMaps maps =
        is_nifti(files[0]) ? detail::read_image_maps(source, files) : detail::read_array_maps(source, files);
    if (!source.subtracted_files.empty()) {
        const Index pair_count = maps.values.rows() / 2;
        if (maps.first_file_subject_count * std::ssize(files) != maps.values.rows())
            fail("{}: the number of subjects differs from that of {}", source.subtracted_files[0], files[0]);
        const auto subtract_values = [](double a, double b) { return detail::is_equal_in_float32(a, b) ? 0 : a - b; };
        maps.values =
            maps.values.topRows(pair_count).binaryExpr(maps.values.bottomRows(pair_count), subtract_values).eval();
    }
    if (maps.values.rows() < 2)
        fail("{}: group inference requires at least 2 subjects, got {}", files[0], maps.values.rows());
    require_distinct_rows(maps.values, make_indices(maps.values.rows()), source.files, "subject");
    return maps;
}

}  // namespace dorsal
