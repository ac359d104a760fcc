#include <csignal>

#include "support/files.hpp"

namespace dorsal::test {
namespace {

/// Forks a process that is killed while it writes `path`.
void kill_during_write(const Path& path) {
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        write_atomically({{path, [](std::ostream&) { std::raise(SIGKILL); }}});
        std::_Exit(1);
    }
    REQUIRE(waitpid(child, nullptr, 0) == child);
}

TEST_CASE("The next write removes the temporary files of a killed process") {
    const TemporaryDirectory directory;
    kill_during_write(directory / "a.txt");
    REQUIRE(directory.count_entries() == 1);
    write_atomically({text_file(directory / "b.txt", "text")});
    CHECK(directory.count_entries() == 1);
}

TEST_CASE("A write leaves the temporary files of a write in progress") {
    const TemporaryDirectory directory;
    write_atomically({{directory / "a.txt", [&](std::ostream& out) {
                           out << "first";
                           write_atomically({text_file(directory / "b.txt", "second")});
                       }}});
    CHECK(read_file(directory / "a.txt") == "first");
    CHECK(directory.count_entries() == 2);
}

TEST_CASE("Another host's temporary files are removed only after 24 hours") {
    const TemporaryDirectory directory;
    const Path staging_path = directory / ".dorsal-other-host-1.partial";
    std::filesystem::create_directory(staging_path);
    directory.write_file(staging_path / "1-2", "text");
    remove_stale_temporary_files(directory / ".");
    REQUIRE(std::filesystem::exists(staging_path));
    std::filesystem::last_write_time(staging_path,
                                     std::filesystem::last_write_time(staging_path) - std::chrono::hours(25));
    remove_stale_temporary_files(directory / ".");
    CHECK(directory.count_entries() == 0);
}

}  // namespace
}  // namespace dorsal::test
