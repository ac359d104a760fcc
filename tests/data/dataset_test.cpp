#include "cli/noise.hpp"
#include "dorsal/data/image_cache.hpp"
#include "dorsal/data/rdm_movies.hpp"
#include "dorsal/data/subject_maps.hpp"
#include "dorsal/data/trial_set.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Trials with a missing condition or run are left out of patterns and epochs") {
    const TemporaryDirectory directory;
    const std::vector<Index> extents = GENERATE(std::vector<Index>{5, 3}, std::vector<Index>{5, 3, 1});
    Random random(Seed{1});
    const Array array = make_noise_array(extents, random);
    write_atomically({make_npy_file(directory / "data.npy", array)});
    const Path table = directory.write_file("trials.csv", "condition,run\na,1\nn/a,1\nb,2\n,2\nb,n/a\n");
    const auto [dataset, trials] = read_labelled_dataset({.files = {directory / "data.npy"}, .timing = {100}}, {table});
    CHECK(trials.labels.conditions.names() == std::vector<std::string>{"a", "b"});
    CHECK(trials.unlabelled_count == 3);
    CHECK(dataset.extract_patterns().values == select_rows<double>(array.rows(), {0, 2}));
}

TEST_CASE("GLMsingle's betas have trials on the last axis, and other arrays on the first") {
    const TemporaryDirectory directory;
    const Array betas{{2, 1, 1, 3}, {1, 2, 3, 4, 5, 6}};
    write_atomically({make_variables_file(directory / "b.h5", {{"betasmd", betas}, {"other", betas}})});
    const std::string file = directory / "b.h5";
    const Dataset dataset = read_dataset({{file + ":betasmd"}});
    CHECK(dataset.header.trial_count == 3);
    CHECK(dataset.channels_by_trials(1, 0) == 4);
    const Path table = directory.write_file("trials.csv", "condition\na\nb\nc\n");
    CHECK_ERROR(InputError, read_labelled_dataset({{file + ":other"}}, {table}), "trials.csv", "2 x 1 x 1 x 3");
}

TEST_CASE("An image that dorsal glm wrote is labelled by the table beside it") {
    const TemporaryDirectory directory;
    directory.write_file("conditions.csv", "condition\nrun\nwalk\n");
    const auto read_conditions = [&] {
        return read_trial_set({}, directory / "conditions.nii.gz", {2}).labels.conditions.names();
    };
    CHECK(read_conditions().empty());
    directory.write_file("result.json", R"({"others_by_condition": false})");
    CHECK(read_conditions() == std::vector<std::string>{"run", "walk"});
}

TEST_CASE("Regions read through the image cache equal those read alone") {
    const TemporaryDirectory directory;
    const Geometry grid = Geometry::make_regular({3, 3, 3});
    Random random(Seed{2});
    const std::string file = directory / "betas.nii.gz";
    write_volume(file, {grid, make_noise_array({4, 27}, random).rows()});
    const std::vector<Mask> masks{{grid, {20, 3, 7}}, {grid, {7, 8, 26}}};
    ImageCache cache;
    for (const Mask& mask : masks) cache.add_region(file, mask);
    for (const Mask& mask : masks) CHECK(cache.read_region(file, mask) == read_voxels({file}, mask));
}

TEST_CASE("Zero is outside a subject's map only if the map has no NaN") {
    const TemporaryDirectory directory;
    const Geometry grid = Geometry::make_regular({4, 1, 1});
    const auto write_map = [&](const std::string& name, const std::vector<double>& values) {
        write_volume(directory / name, {grid, matrix_view(values.data(), 1, 4)});
        return (directory / name).string();
    };
    const SubjectMaps maps =
        read_subject_maps({{write_map("a.nii", {not_a_number, 0, 1, 2}), write_map("b.nii", {1, 2, 3, 0})}});
    CHECK(maps.mask->get_voxels() == std::vector<Index>{1, 2});
}

TEST_CASE("A stack of RDM movies is read by subject and time") {
    const TemporaryDirectory directory;
    Array stack{{2, 3, 2, 2}, {}};
    for (const double value : {1, 2, 3, 4, 5, 6}) stack.values.append_range(std::array{0.0, value, value, 0.0});
    write_atomically({make_variables_file(directory / "m.npz", {{"rdms", stack}, {"times", {{3}, {0, 0.1, 0.2}}}})});
    const RdmMovies movies = read_rdm_movies(directory / "m.npz", {}).value();
    REQUIRE(movies.subjects.size() == 2);
    CHECK(movies.subjects[1][1](0, 1) == 5);
    CHECK(movies.times[2] == 0.2);
}

}  // namespace
}  // namespace dorsal::test
