#include "cli/errors.hpp"
#include "dorsal/store/npy.hpp"

namespace dorsal::test {
namespace {

Path get_released_fixture_path(const std::string& name) {
    return get_fixtures_directory() / "released/686c8d7" / name;
}

TEST_CASE("A model file of format version 1 gives its stored features") {
    const std::string model = GENERATE("stcnn", "learned");
    const TemporaryDirectory directory;
    require_cli_success(directory, format_text("extract {} --model {} --out features.npy",
                                               quote_path(get_released_fixture_path("clips.csv")),
                                               quote_path(get_released_fixture_path(model + ".safetensors"))));
    const Array expected = read_npy(get_released_fixture_path(model + "_features.npy"));
    const Array actual = read_npy(directory / "features.npy");
    REQUIRE(actual.extents == expected.extents);
    CHECK((actual.rows() - expected.rows()).cwiseAbs().maxCoeff() < 1e-4);
}

TEST_CASE("A released checkpoint without a data checksum opens, and is refused without being modified") {
    const std::string filename = "model4.checkpoint.safetensors";
    const Path checkpoint = get_released_fixture_path(filename);
    const TemporaryDirectory directory;
    std::filesystem::create_directory(directory / "net");
    directory.write_file("net/" + filename, read_file(checkpoint));
    check_cli_error(directory,
                    format_text("train {} --label action --width 0.1 --size 80 --epochs 2 --no-validation --out net",
                                quote_path(get_released_fixture_path("clips.csv"))),
                    {filename, "data_checksum"});
    CHECK((read_file(directory / "net" / filename) == read_file(checkpoint)));
}

}  // namespace
}  // namespace dorsal::test
