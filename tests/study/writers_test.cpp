#include "dorsal/report/stimulus_set_writer.hpp"
#include "dorsal/study/config_generator.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

stimuli::ActionSet make_one_clip_set() {
    video::silence_ffmpeg();
    return stimuli::action_set(
        {.actors = 1, .views = {0}, .shape = {1, 2, 16, 16}, .actions = {stimuli::Action::walk}});
}

TEST_CASE("A stimulus set is not written while another run holds the directory") {
    const TemporaryDirectory directory;
    const DirectoryLock lock(directory / ".");
    REQUIRE(lock.lock_exclusive() == DirectoryLock::Status::acquired);
    CHECK_ERROR(FileError, write_stimulus_set(directory / ".", make_one_clip_set(), 30), "another run", "--out");
    CHECK(directory.count_entries() == 0);
}

TEST_CASE("An incomplete stimulus set has no manifest") {
    const TemporaryDirectory directory;
    directory.write_file("manifest.csv", "file,action\nclip_1.mp4,jump\n");
    std::filesystem::create_directory(directory / "clip_1.mp4");
    CHECK_ERROR(FileError, write_stimulus_set(directory / ".", make_one_clip_set(), 30), "clip_1.mp4");
    CHECK_FALSE(std::filesystem::exists(directory / "manifest.csv"));
}

TEST_CASE("A generated study file comes with the list of files that it does not use") {
    const TemporaryDirectory directory;
    const Path root = directory / "study";
    std::filesystem::create_directory(root);
    for (const char* name : {"a.mp4", "b.mp4", "notes.txt", "corrupt.npy", ".hidden"})
        directory.write_file(root / name, "text");
    std::filesystem::create_symlink("annex/key", root / "link.nii");
    for (const char* subject : {"sub-1", "sub-2"}) {
        write_volume(root / subject / "betas.nii", {Geometry::make_regular({2, 2, 2}), Matrix<double>::Ones(2, 8)});
        directory.write_file(root / subject / "trials.csv", "stimulus\na\nb\n");
    }
    std::vector<Path> expected_unused{root / "corrupt.npy", root / "link.nii", root / "notes.txt"};
    std::vector<Path> expected_written{root / "study.toml"};
    SECTION("without a manifest") {
        expected_written.insert(expected_written.begin(), root / "stimuli.csv");
    }
    SECTION("with a manifest that omits a video") {
        directory.write_file(root / "clips.csv", "file\n./a.mp4\n");
        expected_unused.insert(expected_unused.begin(), root / "b.mp4");
    }
    const study::GeneratedConfig config = study::generate_study_config(root);
    CHECK(config.written_files == expected_written);
    CHECK(config.unused_files == expected_unused);
}

}  // namespace
}  // namespace dorsal::test
