#include "dorsal/store/input_log.hpp"

#include "dorsal/store/checksum.hpp"
#include "dorsal/store/duplicates.hpp"
#include "dorsal/study/cache.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("While an input log exists, a file that was read is not overwritten, under any name") {
    const TemporaryDirectory directory;
    const Path input = directory.write_file("input.txt", "original");
    std::filesystem::create_directory_symlink(".", directory / "link");
    {
        const auto log = InputLog::start();
        open_input(input);
        CHECK_ERROR(
            InputError,
            write_atomically({text_file(directory / "other.txt", ""), text_file(directory / "link/input.txt", "new")}),
            "link/input.txt", "--out");
        CHECK(read_file(input) == "original");
        CHECK_FALSE(std::filesystem::exists(directory / "other.txt"));
    }
    write_atomically({text_file(input, "new")});
    CHECK(read_file(input) == "new");
}

TEST_CASE("The cache stores no result for a file that changed after it was hashed") {
    const TemporaryDirectory directory;
    const Path input = directory.write_file("input.txt", "original");
    const Cache cache(directory / "cache");
    const auto log = InputLog::start();
    const Json key{"text", Hasher::hash_file(input)};
    const bool changes_after_opening = GENERATE(false, true);
    const auto read_changed_input = [&] {
        if (!changes_after_opening) directory.write_file("input.txt", "replacement");
        const std::ifstream in = open_input(input);
        if (changes_after_opening) directory.write_file("input.txt", "replacement");
        std::ostringstream content;
        content << in.rdbuf();
        return content.str();
    };
    CHECK_ERROR(FileError, cache.get_or_compute(key, read_changed_input));
    CHECK_FALSE(cache.find<std::string>(key).has_value());
}

TEST_CASE("The checksum is CRC-64/XZ") {
    const TemporaryDirectory directory;
    CHECK(compute_file_checksum(directory.write_file("check.txt", "123456789")) == 0x995DC9BBDF1939FA);
}

TEST_CASE("Duplicate files are found by their content") {
    const TemporaryDirectory directory;
    const std::string shared_prefix(40'000, 'x');
    const Path first = directory.write_file("first", shared_prefix + "1");
    const Path second = directory.write_file("second", shared_prefix + "2");
    const Path copy = directory.write_file("copy", shared_prefix + "1");
    CHECK_NOTHROW(require_distinct_files({first, second}, "clip"));
    CHECK_ERROR(InputError, require_distinct_files({first, second, first}, "clip"), first.string(), "clip");
    CHECK_ERROR(InputError, require_distinct_files({first, second, copy}, "clip"), copy.string(), first.string());
}

TEST_CASE("Equal samples are duplicates unless they have few distinct values") {
    const auto get_name = [](Index index) { return format_text("subject {}", index + 1); };
    const std::vector<double> ratings{1, 2, 2, 3, 1, 5, 4, 4, 2, 1, 3, 3};
    const std::vector<double> measurements{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    CHECK_NOTHROW(require_distinct_samples({ratings, measurements, ratings}, get_name, "subject"));
    CHECK_ERROR(InputError, require_distinct_samples({measurements, ratings, measurements}, get_name, "subject"),
                "subject 3", "subject 1");
}

}  // namespace
}  // namespace dorsal::test
