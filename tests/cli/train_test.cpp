#include "cli/errors.hpp"
#include "dorsal/io.hpp"
#include "support/program.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// Writes textures that drift left or right. No single frame determines the direction.
void write_drifting_textures(const TemporaryDirectory& directory) {
    std::string manifest = "file,actor,direction\n";
    for (int actor = 0; actor < 4; ++actor) {
        for (const int direction : {-1, 1}) {
            const std::string name = format_text("{}_{}.mkv", actor, direction);
            directory.run_ffmpeg(format_text("-f lavfi -i \"color=s=80x80:r=25:d=0.96,format=gray,"
                                             "geq=lum=128+50*sin((X+{0}*N)/3+{1})+40*sin(Y/4+{1})\" -c:v ffv1",
                                             direction, actor),
                                 name);
            manifest += format_text("{},a{},{}\n", name, actor, direction < 0 ? "right" : "left");
        }
    }
    directory.write_file("clips.csv", manifest);
}

TEST_CASE("dorsal train learns, resumes after being killed, and writes models that extract reads") {
    const TemporaryDirectory directory;
    write_drifting_textures(directory);
    const std::string train_command =
        "train clips.csv --label direction --hold-out actor --test a3 --model two-stream --width 0.125 --size 32 "
        "--frames 4 "
        "--dropout 0.1 --rate 0.001 --epochs 8 --out ";
    require_cli_success(directory, train_command + "net");
    const nlohmann::json result = read_json(directory / "net/result.json");
    REQUIRE(result["phases"].size() == 3);
    CHECK(result["phases"][1]["accuracy"] == 1);
    CHECK(result["accuracy"] == 1);
    CHECK(result["rows"]["validation"].size() == 2);
    CHECK_THAT(read_file(directory / "net/loss_temporal.svg"), contains_substring("validation"));
    directory.run_command(
        format_text("({} {}killed & until test -e killed/temporal.checkpoint.safetensors || ! kill -0 $!; "
                    "do sleep 0.01; done; kill -9 $!; wait)",
                    quote_path(Path(PROGRAMS) / "dorsal"), train_command));
    require_cli_success(directory, train_command + "killed");
    CHECK((read_file(directory / "killed/model.safetensors") == read_file(directory / "net/model.safetensors")));

    require_cli_success(
        directory, "extract clips.csv --model net/model.safetensors --layer all --windows concatenate --out all.npz");
    require_cli_success(
        directory,
        "extract clips.csv --model net/temporal.safetensors --layer conv5 --windows concatenate --out alone.npy");
    CHECK(read_array(directory / "all.npz:fc2").extents == std::vector<Index>{8, Index{6} * 512});
    CHECK(read_array(directory / "all.npz:temporal_conv5").values == read_npy(directory / "alone.npy").values);
    directory.write_file("flows.csv", "file,flow\n0_1.mkv,a.npy\n0_-1.mkv,b.npy\n1_1.mkv,c.npy\n");
    directory.write_file(
        "s.toml",
        "[stimuli]\nmanifest = 'flows.csv'\n[[models]]\nmodel = 'net/temporal.safetensors'\nlayers = 'conv1'\n");
    CHECK_THAT(run_cli(directory, "study s.toml --out study").standard_output,
               contains_substring("column flow is not used"));

    require_cli_success(
        directory,
        "train clips.csv --label direction --hold-out actor --test a3 --no-validation --model recurrent --width 0.1 "
        "--size 72 --frames 8 --epochs 12 --rate 0.01 --out lstm");
    CHECK(read_json(directory / "lstm/result.json")["accuracy"] == 1);
    require_cli_success(directory, "extract clips.csv --model model4 --width 0.1 --out untrained.npy");
    CHECK(read_json(directory / "untrained.json")["untrained"] == true);
    require_cli_success(
        directory, "extract clips.csv --out alex.npy --model " + quote_path(get_fixture_path("alexnet.safetensors")));
    CHECK(read_npy(directory / "alex.npy").extents == std::vector<Index>{8, 64});
    const std::string alexnet_error =
        run_program(directory, "peng2024", "--scale tiny --alexnet net/spatial.safetensors --out peng").standard_error;
    CHECK_THAT(alexnet_error, contains_substring("net/spatial.safetensors:"));
    CHECK_THAT(alexnet_error, contains_substring("--alexnet"));

    check_cli_error(directory, train_command + "net --seed 1",
                    {"net/spatial.checkpoint.safetensors:", "seed 0", "seed 1"});
    const std::string command = "train clips.csv --label direction --out o ";
    check_cli_error(directory, command + "--size 40", {"40 x 40", "layer 4", "Conv3D", "\"conv2.0\""});
    check_cli_error(directory, command + "--hold-out direction --test left", {"clips.csv:", "--test", "--validation"});
    check_cli_error(directory, command + "--model spatial --width 0.05 --size 32 --optimiser sgd --rate 1e12",
                    {"loss", "learning rate"});
    check_cli_error(directory, command + "--model spatial --width 0.05 --init net/spatial.safetensors",
                    {"conv1.0.weight", "3 x 3 x 3 x 3"});
    check_cli_error(directory, "extract clips.csv --model net/model.safetensors --layer conv9 --out o.npy",
                    {"\"conv9\"", "fc2"});
    check_cli_error(directory, "extract clips.csv --model net/spatial.checkpoint.safetensors --out o.npy",
                    {"net/spatial.checkpoint.safetensors:", "learned model"});
}

}  // namespace
}  // namespace dorsal::test
