#include "cli/errors.hpp"
#include "dorsal/io.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("dorsal extract and a study give the same features for the same settings") {
    const auto [flags, keys] =
        GENERATE(table<std::string, std::string>({{"--model stcnn --templates 3 --max-side 64 --mirror",
                                                   "model = 'stcnn'\ntemplates = 3\nmax_side = 64\nmirror = true"},
                                                  {"--model model4 --width 0.1 --layer pool2 --space mean",
                                                   "model = 'model4'\nwidth = 0.1\nlayers = 'pool2'\nspace = 'mean'"},
                                                  {"--model pixels", "model = 'pixels'"},
                                                  {"--model motion-energy", "model = 'motion-energy'"}}));
    INFO(flags);
    const TemporaryDirectory directory;
    require_cli_success(directory, "render --actions walk jump --actors 2 --views 90 --frames 12 --size 64 64 --out .");
    require_cli_success(directory, "extract manifest.csv --out features.npy " + flags);
    directory.write_file("study.toml",
                         "[stimuli]\nmanifest = 'manifest.csv'\n[[models]]\nname = 'extracted'\n"
                         "features = 'features.npy'\n[[models]]\nname = 'network'\n" +
                             keys + "\n");
    require_cli_success(directory, "study study.toml --out study");
    const std::vector<Rdm> rdms = read_rdms(directory / "study/model_rdms.npz");
    REQUIRE(rdms.size() >= 2);
    CHECK(std::ranges::equal(rdms[0].values(), rdms[1].values()));
}

TEST_CASE("dorsal extract rejects an option that does not apply to the model as a usage error") {
    const auto [arguments, flag] = GENERATE(table<std::string, std::string>({{"stcnn --width 0.5", "--width"},
                                                                             {"stcnn --space mean", "--space"},
                                                                             {"alexnet --mirror", "--mirror"},
                                                                             {"alexnet --size 8 8 8", "--size"},
                                                                             {"pixels --seed 1", "--seed"},
                                                                             {"net.safetensors --fps 10", "--fps"}}));
    INFO(arguments);
    const CommandResult result = run_cli(TemporaryDirectory(), "extract clips.csv --out o.npy --model " + arguments);
    CHECK(result.exit_code == 2);
    CHECK_THAT(result.standard_error, contains_substring(flag));
}

}  // namespace
}  // namespace dorsal::test
