#include "dorsal/io/rdm_files.hpp"

#include "support/files.hpp"
#include "support/rdm_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("RDM files of format version 1 give their stored values and labels") {
    const std::string name = GENERATE("rdm.npz", "rdm.mat", "rdm.h5", "rdm.csv");
    INFO(name);
    const std::vector<Rdm> rdms = read_rdms(get_fixtures_directory() / "released/686c8d7" / name);
    REQUIRE(rdms.size() == 1);
    CHECK(rdms[0].labels() == std::vector<std::string>{"d", "b", "a", "c"});
    CHECK(copy_pairs(rdms[0]) == std::vector{0.16475415612020902, 0.054385753578383836, 0.243103529287935,
                                             0.14661081836714288, 0.12221185665340385, 0.2252856129408683});
}

TEST_CASE("Labels that count from 0 or 1 round-trip through a text file") {
    const TemporaryDirectory directory;
    const auto labels = GENERATE(std::vector<std::string>{"1", "2", "3"}, std::vector<std::string>{"0", "1", "2"});
    write_rdms(directory / "r.csv", {{Rdm({1, 2, 3}, labels)}});
    CHECK(read_rdms(directory / "r.csv")[0].labels() == labels);
}

TEST_CASE("An rsatoolbox file without another descriptor is labelled by its index") {
    const TemporaryDirectory directory;
    const std::string file = directory / "r.h5";
    write_atomically({make_variables_file(file, {{"dissimilarities", {{1, 3}, {1, 2, 3}}},
                                                 {"pattern_descriptors/"},
                                                 {"pattern_descriptors/index", {{3}, {2, 0, 1}}}})});
    CHECK(read_rdms(file)[0].labels() == std::vector<std::string>{"2", "0", "1"});
    CHECK(read_rdms(file + ":index")[0].labels().empty());
}

TEST_CASE("The layout of a square array is independent of its unit") {
    const double scale = GENERATE(1e-13, 1.0, 1e13);
    const auto convert_scaled = [&](std::vector<double> values) {
        for (double& value : values) value *= scale;
        return convert_to_rdms({{3, 3}, values});
    };
    CHECK(convert_scaled({1, 2, 3, 4, 5, 6, 7, 8, 9}).size() == 3);
    CHECK(convert_scaled({0.5, 1, 2, 1, 0.7, 3, 2, 3, 0.6}).size() == 1);
    CHECK_ERROR(InputError, convert_scaled({1e-9, 1, 2, 4, 0, 3, 5, 6, 0}), "symmetric");
}

TEST_CASE("The number of labels distinguishes an asymmetric square from a stack") {
    Array square{{6, 6}, std::vector<double>(36)};
    std::ranges::iota(square.values, 1);
    CHECK(convert_to_rdms(square, {"a", "b", "c", "d"}).size() == 6);
    CHECK_ERROR(InputError, convert_to_rdms(square, {"a", "b", "c", "d", "e", "f"}), "symmetric", "\"a\"", "\"b\"");
}

TEST_CASE("The text RDMs of the 58 natural actions are read with their labels") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const Path directory = *data_directory / "urgen_actions/rdms";
    const Rdm arrangement = read_rdms(directory / "sub1_arrangement.csv")[0];
    REQUIRE(arrangement.labels().size() == 58);
    CHECK(arrangement.labels()[1] == "A35");
    CHECK(arrangement(0, 1) == 2.4420439388181134);
    for (const auto& file : std::filesystem::directory_iterator(directory)) {
        INFO(file.path());
        CHECK(std::ranges::is_permutation(read_rdms(file)[0].labels(), arrangement.labels()));
    }
}

}  // namespace
}  // namespace dorsal::test
