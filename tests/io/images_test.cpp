#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/io/regions.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

Volume make_row_volume(const std::vector<double>& values) {
    return {Geometry::make_regular({std::ssize(values), 1, 1}), matrix_view(values.data(), 1, std::ssize(values))};
}

/// Returns a copy of the NIfTI-1 file at `path`, with `edit` applied to its header.
Path edit_nifti_header(const TemporaryDirectory& directory, const Path& path,
                       const std::function<void(nifti_1_header&)>& edit) {
    std::string bytes = read_file(path);
    nifti_1_header header{};
    std::memcpy(&header, bytes.data(), sizeof(header));
    edit(header);
    std::memcpy(bytes.data(), &header, sizeof(header));
    return directory.write_file("edited.nii", bytes);
}

TEST_CASE("An Analyze image has SPM's scale factor and origin") {
    const Volume volume = read_volume(get_fixture_path("spm.img"));
    CHECK(volume.values(0, 17) == within_abs(1.7, 1e-4));
    CHECK(volume.geometry.position({0, 1, 0}) == Eigen::Vector3d(0, 0, 0));
    CHECK(volume.geometry.position({1, 2, 1}) == Eigen::Vector3d(-2, 3, 4));
}

TEST_CASE("The .mat file of an Analyze image overrides its header, and output maps keep that affine") {
    const TemporaryDirectory directory;
    std::filesystem::copy(get_fixture_path("spm.img"), directory / "a.img");
    std::filesystem::copy(get_fixture_path("spm.hdr"), directory / "a.hdr");
    std::filesystem::copy(get_fixture_path("spm_reoriented.mat"), directory / "a.mat");
    write_volume(directory / "map.nii", read_volume(directory / "a.img"));
    CHECK(read_volume(directory / "map.nii").geometry.position({1, 2, 1}) == Eigen::Vector3d(16, 18, 34));
}

TEST_CASE("The files of an image pair may have extensions in either case") {
    const TemporaryDirectory directory;
    const std::string header_name = GENERATE("A.HDR", "A.hdr");
    std::filesystem::copy(get_fixture_path("spm.img"), directory / "A.IMG");
    CHECK_ERROR(FileError, read_volume(directory / "A.IMG"), "A.HDR");
    std::filesystem::copy(get_fixture_path("spm.hdr"), directory / header_name);
    CHECK(read_volume(directory / "A.IMG").values(0, 17) == within_abs(1.7, 1e-4));
    CHECK(read_volume(directory / header_name).values(0, 17) == within_abs(1.7, 1e-4));
}

TEST_CASE("FreeSurfer's vertex count is read from glmin") {
    const TemporaryDirectory directory;
    write_volume(directory / "a.nii", {Geometry::make_regular({20'481, 2, 1}), make_test_values(1, 2, 40'962)});
    const Volume volume = read_volume(edit_nifti_header(directory, directory / "a.nii", [](nifti_1_header& header) {
        header.dim[1] = -1;
        header.dim[2] = 1;
        header.glmin = 40'962;
    }));
    REQUIRE(volume.geometry.size == Geometry::Cell{40'962, 1, 1});
    CHECK(volume.values == make_test_values(1, 2, 40'962));
}

TEST_CASE("The time step of an image is in seconds, or 0 if the header has none") {
    const TemporaryDirectory directory;
    write_volume(directory / "a.nii", {Geometry::make_regular({2, 2, 2}), Matrix<double>::Ones(3, 8), 2});
    const auto read_time_step = [&](float time_step, char time_units) {
        const Path path = edit_nifti_header(directory, directory / "a.nii", [&](nifti_1_header& header) {
            header.pixdim[4] = time_step;
            header.xyzt_units = time_units;
        });
        return NiftiReader(path).get_seconds_per_frame();
    };
    CHECK(read_time_step(0.8F, NIFTI_UNITS_SEC) == 0.8);
    CHECK(read_time_step(800, NIFTI_UNITS_MSEC) == 0.8);
    CHECK(read_time_step(800'000, NIFTI_UNITS_USEC) == 0.8);
    CHECK(read_time_step(0, NIFTI_UNITS_SEC) == 0);
    CHECK(read_time_step(-2, NIFTI_UNITS_SEC) == 0);
    CHECK(read_time_step(2, NIFTI_UNITS_UNKNOWN) == 0);
}

TEST_CASE("An interpolated mask is rejected, and a scaled mask or a thresholded map is not") {
    const TemporaryDirectory directory;
    const Path path = directory / "region.nii";
    write_volume(path, make_row_volume({0, -0.125, 0.75, 1}));
    CHECK_ERROR(InputError, read_region({path.string()}, path.string()), "region.nii", "0.125 to 1", "threshold");
    CHECK(Mask::from_nonzero(make_row_volume({0, 0.004, 0, 0.004})).get_voxels() == std::vector<Index>{1, 3});
    CHECK(Mask::from_nonzero(make_row_volume({3.1, 0, -4.7, 0})).get_voxels() == std::vector<Index>{0, 2});
}

TEST_CASE("An atlas may have quantisation errors, but not interpolated values") {
    CHECK(Mask::of_regions(make_row_volume({0, 64 * 12.0 / 255, 12}), {3}).get_voxels() == std::vector<Index>{1});
    CHECK_ERROR(InputError, Mask::of_regions(make_row_volume({0, 3, 3.25, 12}), {3}), "3.25", "nearest-neighbour");
}

}  // namespace
}  // namespace dorsal::test
