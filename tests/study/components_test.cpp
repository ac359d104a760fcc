#include "dorsal/data/stimulus_set.hpp"
#include "dorsal/store/frame_order.hpp"
#include "dorsal/study/cache.hpp"
#include "dorsal/study/file_patterns.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("The cache computes once for each key, and recomputes a corrupt entry") {
    const TemporaryDirectory directory;
    const Cache cache(directory / "cache");
    using Value = std::pair<std::vector<std::string>, Matrix<double>>;
    const Value value{{"a", ""}, Matrix<double>::Constant(2, 3, 0.1)};
    const auto get_value = [&](int setting) {
        return cache.get_or_compute({"thing", setting}, [&] { return Value(value); });
    };
    for (const int setting : {1, 1, 2, 1}) CHECK(get_value(setting) == value);
    CHECK(cache.get_miss_count() == 2);
    const Path entry_path = cache.get_entry_path({"thing", 1});
    std::string bytes = read_file(entry_path);
    bytes.back() ^= 1;
    for (const std::string& corrupt_content : {bytes, bytes.substr(0, 40), std::string()}) {
        directory.write_file(entry_path, corrupt_content);
        CHECK(get_value(1) == value);
    }
    CHECK(cache.get_miss_count() == 5);
}

TEST_CASE("Patterns capture subjects and regions, in directories whose names have special characters") {
    const TemporaryDirectory directory;
    const Path root = directory / "a [b]* \u00e9";
    for (const char* name : {"s1/s1_lh_V1.npy", "s2/s2_lh_V1.npy", "s2/s1_MT.npy", "s2/.s2_MT.npy"})
        write_atomically({text_file(root / name, "x")});
    const auto matches = study::find_files(root, "{subject}\\{subject}_{region}.npy:rdm");
    REQUIRE(matches.size() == 2);
    CHECK(matches[1].source == (root / "s2/s2_lh_V1.npy:rdm").string());
    CHECK(study::expand_placeholders("", "{region}/{subject}.csv", matches[1]) == "lh_V1/s2.csv");
    CHECK_ERROR(FileError, study::find_files(root, "*.mat"), (root / "*.mat").string());
    CHECK_ERROR(InputError, study::expand_placeholders("", "{region}.csv"), "{region}.csv");
}

TEST_CASE("A stimulus is matched by its name or its file, never by its index") {
    const TemporaryDirectory directory;
    const auto names = StimulusSet::from_table(
        Manifest(directory.write_file("m.csv", "file\nwalk/ann.mp4\nrun/ann.mp4\nrun\\bo.mp4\n")));
    CHECK(names.names() == std::vector<std::string>{"walk/ann", "run/ann", "run/bo"});
    CHECK(names.find_row_indices(4, {"run/bo.mp4", "rest", "walk/ann", "run/ann"}, {{"rest"}}) ==
          std::vector<Index>{2, 3, 0});
    CHECK_ERROR(InputError, names.find_row_indices(3, {"walk/ann", "run/an", "run/bo"}), "\"run/an\"", "\"run/ann\"");
    CHECK_ERROR(InputError, names.find_row_indices(2, {"walk/ann", "run/bo"}), "run/ann");
    CHECK_ERROR(InputError, names.find_row_indices(3, {"ann.mp4", "run/ann", "run/bo"}), "ann.mp4");
}

TEST_CASE("An optional column name matches regardless of case and separators") {
    const TemporaryDirectory directory;
    CHECK(Manifest(directory.write_file("m.csv", "File,Event Frame\na.bvh,20\n")).get_cell(0, "event_frame") == "20");
}

TEST_CASE("Frame controls reverse, shuffle or freeze a clip") {
    const TemporaryDirectory directory;
    const Clip clip = make_clip("ramp", Shape{1, 6, 1, 1}, {0, 0.2F, 0.4F, 0.6F, 0.8F, 1});
    const auto read_frame_indices = [&](const Clip& input_clip) {
        std::vector<long> values;
        ClipWindow window(input_clip);
        for (const float value : window.read({0, input_clip.shape.time})) values.push_back(std::lround(5 * value));
        return values;
    };
    const auto get_reordered_indices = [&](FrameOrder order) {
        return read_frame_indices(reorder_frames(clip, order, {}, directory / ""));
    };
    CHECK(get_reordered_indices(FrameOrder::reversed) == std::vector<long>{5, 4, 3, 2, 1, 0});
    CHECK(get_reordered_indices(FrameOrder::frozen) == std::vector<long>(6, 3));
    const std::vector<long> shuffled = get_reordered_indices(FrameOrder::shuffled);
    CHECK(std::is_permutation(shuffled.begin(), shuffled.end(), read_frame_indices(clip).begin()));
    CHECK(shuffled != read_frame_indices(clip));
    CHECK(read_frame_indices(pad_or_truncate_clip(clip, 8)) == std::vector<long>{0, 1, 2, 3, 4, 5, 5, 5});
    CHECK(directory.count_entries() == 0);
}

}  // namespace
}  // namespace dorsal::test
