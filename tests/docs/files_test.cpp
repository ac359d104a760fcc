// The manual's blocks that read and write files.

#include "docs/scoped_working_directory.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/all.hpp"
#include "dorsal/video.hpp"

namespace dorsal::test::manual {
namespace {

TEST_CASE("Manual: videos open as clips at their most common rate") {
    const TemporaryDirectory directory;
    const Path low_rate_video = directory.run_ffmpeg("-f lavfi -i testsrc=size=384x128:rate=10:duration=1", "slow.mp4");
    const Path high_rate_video = directory.run_ffmpeg("-f lavfi -i testsrc=size=64x64:rate=20:duration=1", "fast.mp4");
    const std::vector paths{low_rate_video, high_rate_video, low_rate_video};
#include "manual/models_1.inc"
    CHECK(clips[0].shape == Shape{1, 10, 64, 192});
    CHECK(clips[1].shape == Shape{1, 10, 64, 64});
}

TEST_CASE("Manual: RDMs are read from and written to rsatoolbox's format with their labels") {
    const ScopedWorkingDirectory directory;
    std::filesystem::copy_file(get_fixtures_directory() / "files/rsatoolbox.h5", "subjects.h5");
#include "manual/from-rsatoolbox_1.inc"
    const Rdm saved_rdm = read_rdms("mean.h5")[0];
    REQUIRE(subjects.size() == 2);
    REQUIRE_FALSE(saved_rdm.labels().empty());
    CHECK(saved_rdm.labels() == subjects[0].labels());
    CHECK(saved_rdm(0, 1) == within_abs((subjects[0](0, 1) + subjects[1](0, 1)) / 2));
}

}  // namespace
}  // namespace dorsal::test::manual
