#include <cstring>

#include "cli/errors.hpp"
#include "support/npy.hpp"
#include "support/program.hpp"

namespace dorsal::test {
namespace {

/// Writes gratings that drift horizontally or vertically, for three actors with different sizes, lengths and frame
/// rates.
void write_gratings(const TemporaryDirectory& directory) {
    std::string manifest = "file,actor,drift,scene\n";
    for (const auto& [actor, format] :
         {std::pair{"a", "64x56:r=25:d=0.6"}, {"b", "56x72:r=25:d=0.8"}, {"c", "60x60:r=50:d=0.5"}}) {
        for (const auto& [drift, axis] : {std::pair{"<across>", "X"}, {"down", "Y"}}) {
            const std::string name = format_text("{}{}.mkv", actor, axis);
            directory.run_ffmpeg(
                format_text("-f lavfi -i \"color=s={},format=gray,geq=lum=128+90*sin({}-20*T)+20*random(0)\" -c:v ffv1",
                            format, axis),
                name);
            manifest += format_text("{},{},{},lab\n", name, actor, drift);
        }
    }
    directory.write_file("clips.csv", manifest);
}

TEST_CASE("dorsal classify writes a result and a report for clips of mixed formats") {
    const TemporaryDirectory directory;
    write_gratings(directory);
    require_cli_success(directory, "classify clips.csv --label drift --hold-out actor --templates 12 --out new/out");
    const nlohmann::json result = read_json(directory / "new/out/result.json");
    CHECK(result["accuracy"] == 1.0);
    CHECK(result["confusion"] == nlohmann::json::parse("[[3, 0], [0, 3]]"));
    CHECK(result["predictions"][3]["file"] == "bY.mkv");
    CHECK(result["preparation"]["frame_rate"] == 25.0);
    const std::string html = read_file(directory / "new/out/report.html");
    CHECK_THAT(html, contains_substring("Sample frames"));
    CHECK_THAT(html, contains_substring("Confusion matrix"));
    CHECK_THAT(html, contains_substring("Dissimilarity"));
    CHECK_THAT(html, !contains_substring("<across>"));
    require_cli_success(
        directory, "classify clips.csv --label drift --templates 12 --pooling structured --mirror none --out default");
    CHECK(read_json(directory / "default/result.json")["hold_out"] == "actor");
    CHECK(read_json(directory / "default/result.json")["folds"].size() == 3);
}

TEST_CASE("dorsal extract, rdm and compare chain, and a saved model gives the same features") {
    const TemporaryDirectory directory;
    write_gratings(directory);
    require_cli_success(directory, "extract clips.csv --model stcnn --templates 12 --max-side 70 --out f.npy");
    const Array features = read_npy(directory / "f.npy");
    REQUIRE(features.extents == std::vector<Index>{6, 12});

    directory.write_file("last.csv", "file\ncY.mkv\n");
    require_cli_success(directory, "extract last.csv --model f.model.safetensors --out g.npy");
    CHECK(read_json(directory / "g.json")["preparation"] == nlohmann::json{{"longest_side", 70}, {"frame_rate", 25.0}});
    const Array reloaded_features = read_npy(directory / "g.npy");
    for (std::size_t index = 0; index < 12; ++index)
        CHECK(reloaded_features.values.at(index) == within_abs(features.values[60 + index], 1e-5));
    require_cli_success(directory,
                        "extract clips.csv --templates 12 --pooling structured --group-by drift --out pooled.npy");
    CHECK(read_npy(directory / "pooled.npy").extents[1] == 6);

    require_cli_success(directory, "rdm f.npy --distance correlation --out r.npy");
    directory.write_file("design.npy", make_npy_bytes<double>("(15,)", {1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 1}));
    Array doubled = read_npy(directory / "r.npy");
    for (double& value : doubled.values) value *= 2;
    write_atomically({make_npy_file(directory / "doubled.npy", doubled)});
    require_cli_success(directory,
                        "compare --models r.npy design.npy --data r.npy doubled.npy --method spearman --out fit");
    const nlohmann::json result = read_json(directory / "fit/result.json");
    CHECK(result["models"][0]["name"] == "r");
    CHECK(result["models"][0]["score"].get<double>() == within_abs(1));
    CHECK(result["models"][0]["interval"].size() == 2);
    // 72 of the 720 permutations preserve the two classes.
    CHECK(result["models"][1]["permutation_p"].get<double>() == within_abs(0.1));
    CHECK(result["noise_ceiling"][0].get<double>() == within_abs(1));
}

TEST_CASE("dorsal rdm selects each distance by name") {
    const TemporaryDirectory directory;
    directory.write_file("p.npy", make_npy_bytes<double>("(2, 3)", {0, 1, 4, 0, 4, 3}));
    const auto [name, expected] =
        GENERATE(table<std::string, double>({{"correlation", 1 - 13.0 / 26},
                                             {"spearman", 0.5},
                                             {"cosine", 1 - 16 / std::sqrt(425)},
                                             {"euclidean", std::sqrt(10)},
                                             {"squared", 10},
                                             {"squared-per-channel", 10.0 / 3},
                                             {"poisson", (3 * std::log(4.1 / 1.1) + std::log(4.1 / 3.1)) / 3.3}}));
    require_cli_success(directory, "rdm p.npy --out r.npy --distance " + name);
    CHECK(read_npy(directory / "r.npy").values[1] == within_abs(expected));
}

TEST_CASE("Invalid input gives one error line that names the file and the values, and no output") {
    const TemporaryDirectory directory;
    write_gratings(directory);
    directory.write_file("cut.mkv", read_file(directory / "aX.mkv").substr(0, 20'000));
    directory.run_ffmpeg("-f lavfi -i testsrc=s=40x30:d=1", "tiny.mp4");
    for (const char* name : {"absent.mp4", "cut.mkv", "tiny.mp4"})
        directory.write_file(format_text("{}.csv", name), read_file(directory / "clips.csv") + name + ",a,down,lab\n");
    directory.write_file("nan.npy", make_npy_bytes<double>("(2, 2)", {1, 2, NAN, 4}));
    directory.write_file("three.npy", make_npy_bytes<double>("(3,)", {1, 2, 3}));
    directory.write_file("four.npy", make_npy_bytes<double>("(6,)", {1, 2, 3, 4, 5, 6}));
    check_cli_error(directory, "classify absent.mp4.csv --label drift --out o", {"absent.mp4:", std::strerror(ENOENT)});
    check_cli_error(directory, "classify cut.mkv.csv --label drift --out o", {"cut.mkv:", "truncated"});
    check_cli_error(directory, "classify tiny.mp4.csv --label drift --out o", {"tiny.mp4:", "40 x 30"});
    check_cli_error(directory, "extract tiny.mp4.csv --out o.npy", {"tiny.mp4:", "40 x 30"});
    check_cli_error(directory, "classify clips.csv --label scene --out o", {"clips.csv:", "\"scene\"", "\"lab\""});
    check_cli_error(directory, "classify clips.csv --label drift --hold-out scene --out o", {"clips.csv:", "\"lab\""});
    check_cli_error(directory, "classify clips.csv --label action --out o", {"clips.csv:", "\"action\"", "drift"});
    check_cli_error(directory, "classify clips.csv --label drift --out clips.csv", {"clips.csv/"});
    check_cli_error(directory, "classify clips.csv --label drift --templates -4 --out o", {"templates", "3"});
    check_cli_error(directory, "classify clips.csv --label drift --memory 0.1 --out o", {"memory", "templates"});
    check_cli_error(directory, "extract clips.csv --max-side 55 --out o.npy", {"aX.mkv:", "64 x 56", "--max-side"});
    check_cli_error(directory, "extract clips.csv --device cuda:99 --out o.npy", {"CUDA"});
    check_cli_error(directory, "extract clips.csv --device gpu --out o.npy", {"--device", "\"gpu\"", "cuda:N"});
    check_cli_error(directory, "extract clips.csv --layer pool1 --out o.npy", {"bX.mkv", "aX.mkv"});
    check_cli_error(directory, "extract clips.csv --model nan.npy --out o.npy", {"nan.npy:", "safetensors"});
    check_cli_error(directory, "extract clips.csv --out clips.csv", {"clips.csv:", "--out", "input"});
    check_cli_error(directory, "extract clips.csv --out o.npz", {"o.npz:", ".npy"});
    check_cli_error(directory, "rdm nan.npy --localiser map.nii --out o.npy", {"nan.npy:", "--localiser"});
    check_cli_error(directory, "group nan.npy --mask map.nii --out o", {"nan.npy:", "--mask"});
    check_cli_error(directory, "rdm nan.npy --out o.npy", {"nan.npy:", "row 2", "column 1", "NaN"});
    check_cli_error(directory, "compare --models three.npy --data four.npy --out o",
                    {"three.npy:", "3", "four.npy", "4"});

    const CommandResult usage_error =
        run_cli(directory, "extract clips.csv --model m.safetensors --seed 1 --out o.npy");
    CHECK(usage_error.exit_code == 2);
    CHECK_THAT(usage_error.standard_error, contains_substring("--seed"));
    CHECK_THAT(usage_error.standard_error, contains_substring("m.safetensors"));
    const std::string help = run_cli(directory, "classify --help").standard_output;
    CHECK_THAT(help, contains_substring("--hold-out"));
    CHECK_THAT(help, contains_substring("Example"));
}

TEST_CASE("dorsal demo needs no data, and marks its results as simulated") {
    const TemporaryDirectory directory;
    require_cli_success(directory, "demo --actors 2 --frames 14 --templates 30 --out demo");
    const nlohmann::json result = read_json(directory / "demo/result.json");
    CHECK(result["simulated"] == true);
    REQUIRE(result["models"].size() == 3);
    CHECK(result["models"][0]["same_view"].get<double>() > 0.4);
    CHECK(result["models"][2]["cross_view"].get<double>() > 0.2);
    CHECK_THAT(read_file(directory / "demo/report.html"), contains_substring("Simulated data"));
}

TEST_CASE("Weizmann actions are recognised for held-out actors, with default options") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const TemporaryDirectory directory;
    require_cli_success(directory, format_text("classify {} --label action --hold-out actor --out out",
                                               quote_path(*data_directory / "weizmann/manifest.csv")));
    CHECK(read_json(directory / "out/result.json")["accuracy"].get<double>() >= 0.95);
}

TEST_CASE("The 92 object images fit early visual cortex better than HMAX does") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const TemporaryDirectory directory;
    require_cli_success(directory, format_text("extract {} --model stcnn --out f.npy",
                                               quote_path(*data_directory / "objects92/manifest.csv")));
    require_cli_success(directory, "rdm f.npy --distance correlation --out r.npy");
    require_cli_success(directory, format_text("compare --models r.npy --data {} --method spearman --out out",
                                               quote_path(*data_directory / "objects92/evc_rdms.npy")));
    const nlohmann::json fit = read_json(directory / "out/result.json")["models"][0];
    CHECK(fit["interval"][0].get<double>() > 0.083);
    CHECK(fit["p"].get<double>() < 0.001);
}

}  // namespace
}  // namespace dorsal::test
