#include "dorsal/io.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("An image keeps its values, NaN and geometry through reading and writing") {
    const std::string name = GENERATE("qform.nii.gz", "second.nii");
    const TemporaryDirectory directory;
    const Volume original = read_volume(get_fixture_path(name));
    write_volume(directory / name, original);
    for (const Volume& volume : {original, read_volume(directory / name)}) {
        CHECK(volume.geometry.size == Geometry::Cell{4, 3, 2});
        CHECK(volume.values(1, 5) == 29);
        CHECK(std::isnan(volume.values(2, 1)));
        CHECK(volume.seconds_per_frame == 0.72);
        // With an sform code of 0, the qform applies.
        CHECK(volume.geometry.position({1, 1, 1}).isApprox(
            name == "second.nii" ? Eigen::Vector3d(5, 5, 5) : Eigen::Vector3d(8, -16.4, 29.8), 1e-6));
        CHECK(volume.geometry.header->version == (name == "second.nii" ? 2 : 1));
        CHECK(volume.geometry.header->sform_code == (name == "second.nii" ? 4 : 0));
        CHECK(volume.geometry.header->quaternion == original.geometry.header->quaternion);
    }
    const Matrix<double> concatenated = read_voxels({get_fixture_path(name), directory / name, get_fixture_path(name)},
                                                    Mask(original.geometry, {2, 23}));
    CHECK(concatenated.cols() == 9);
    CHECK(concatenated(1, 8) == 71);
    CHECK(concatenated(0, 4) == 26);

    const std::string bytes = read_file(get_fixture_path(name));
    for (const std::size_t truncated_size : {std::size_t{3}, std::size_t{90}, bytes.size() - 30, bytes.size() - 2})
        CHECK_ERROR(InputError, read_volume(directory.write_file(name, bytes.substr(0, truncated_size))), name,
                    "truncated");
}

TEST_CASE("Invalid images are rejected with the cause") {
    const TemporaryDirectory directory;
    CHECK_ERROR(InputError, read_volume(get_fixture_path("complex.nii.gz")), "complex.nii.gz", "COMPLEX64");
    CHECK_ERROR(InputError, read_volume(directory.write_file("text.nii", std::string(600, 'a'))), "text.nii", "348",
                "540");
    CHECK_ERROR(InputError, read_mask(get_fixture_path("second.nii")), "second.nii", " 3");
    CHECK_ERROR(InputError,
                read_voxels({get_fixture_path("qform.nii.gz")},
                            Mask::whole(read_volume(get_fixture_path("second.nii")).geometry)),
                "qform.nii.gz", " mm");
    std::string corrupt_bytes = read_file(get_fixture_path("qform.nii.gz"));
    corrupt_bytes[corrupt_bytes.size() - 6] ^= 1;
    CHECK_ERROR(InputError, read_volume(directory.write_file("corrupt.nii.gz", corrupt_bytes)), "corrupt.nii.gz",
                format_text("status {}", Z_DATA_ERROR));
    write_volume(directory / "long.nii.gz", {Geometry::make_regular({40'000, 1, 1}), make_test_values(1, 1, 40'000)});
    CHECK(read_volume(directory / "long.nii.gz").values == make_test_values(1, 1, 40'000));
}

TEST_CASE("Epochs are read as MNE and FieldTrip export them") {
    const Epochs epochs = read_epochs(get_fixture_path(GENERATE("mne.npz", "fieldtrip.mat")));
    CHECK(epochs.times() == std::vector{-0.1, 0.0, 0.1, 0.2});
    CHECK(epochs.patterns({1, 2})(2, 1) == 21 * 21);
    CHECK(read_epochs(get_fixture_path("mne.npz"), {250, 1}).times()[1] == within_abs(1.004));
    CHECK_ERROR(InputError, read_epochs(get_fixture_path("numpy.npz")), "numpy.npz", "`times`");
}

TEST_CASE("Events, confounds and neighbours are read as their tools write them") {
    const TemporaryDirectory directory;
    const Events events =
        read_events(directory.write_file("e.csv", "Onset;Duration;trial_type\r\n1,5;0;a\r\n4;2,25;b\r\n"));
    CHECK(events.timing[0].onset == 1.5);
    CHECK(events.timing[1].duration == 2.25);
    CHECK(events.conditions.name_of(1) == "b");
    CHECK_ERROR(InputError,
                read_events(directory.write_file("e.tsv", "onset\tduration\ttrial_type\n1\t1\ta\nn/a\t1\tb\n")),
                "e.tsv", "row 3", "\"n/a\"", "\"onset\"");

    const Path fmriprep = directory.write_file(
        "c.tsv", "dvars\ttrans_x\ttrans_y\ttrans_z\trot_x\trot_y\trot_z\nn/a\t1\t2\t3\t4\t5\t6\n7\t1\t2\t3\t4\t5\t8\n");
    CHECK(read_confounds(fmriprep).values.row(1).sum() == 23);
    CHECK(read_confounds(fmriprep, {"dvars"}).values.col(0) == Eigen::Vector2d(0, 7));
    CHECK(read_confounds(directory.write_file("rp.txt", "   0.0e+00   1.5e-02\n  -2.5e-01   3.0e+00\n")).values(1, 0) ==
          -0.25);

    CHECK(read_neighbours(directory.write_file("n.csv", "0,1\n1,0,2\n2\n"), 3)[1] == std::vector<Index>{0, 1, 2});
    CHECK(read_neighbours(directory.write_file("n.csv", "0,1,0\n1,0,0\n0,0,0\n"), 3)[2] == std::vector<Index>{2});
    CHECK_ERROR(InputError, read_neighbours(directory.write_file("n.csv", "1,2\n2,3\n"), 3), "n.csv", "row 2", " 3",
                "0 to 2");
}

TEST_CASE("Every sample image is read with its manifest's shape and sum") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const Manifest manifest(*data_directory / "formats/manifest.csv");
    const std::vector<Path> files = manifest.files();
    const std::vector<std::string> contents = manifest.column("contents");
    Index image_count = 0;
    for (std::size_t row = 0; row < files.size(); ++row) {
        if (!is_nifti(files[row])) continue;
        INFO(files[row]);
        const Volume volume = read_volume(files[row]);
        ++image_count;
        const std::size_t sum_offset = contents[row].find(" sum ");
        if (sum_offset == std::string::npos) continue;
        CHECK(volume.values.sum() == Approx(std::stod(contents[row].substr(sum_offset + 5))).epsilon(1e-8));
        CHECK_THAT(contents[row],
                   contains_substring(format_text("shape ({}, {}", volume.geometry.size[0], volume.geometry.size[1])));
    }
    CHECK(image_count == 17);
    CHECK(read_events(*data_directory / "formats/events/sub-cbm001_task-protmap_events.tsv").timing.size() == 36);
    CHECK(read_events(*data_directory / "formats/events/sub-1_task-objectviewing_run-01_events.tsv")
              .conditions.categories() == 8);
}

}  // namespace
}  // namespace dorsal::test
