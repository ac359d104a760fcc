#include "cli/errors.hpp"
#include "cli/noise.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("No command overwrites one of its inputs") {
    const TemporaryDirectory directory;
    Random random(Seed{1});
    std::filesystem::create_directory(directory / "data");
    write_rdms(directory / "data/model_rdms.npz", {{make_noise_rdm(6, random)}});
    write_rdms(directory / "subjects.npz",
               {{make_noise_rdm(6, random), make_noise_rdm(6, random), make_noise_rdm(6, random)}});
    write_atomically({make_npy_file(directory / "data/mean.npy", make_noise_array({5, 4, 4}, random)),
                      make_npy_file(directory / "patterns.npy", make_noise_array({6, 4}, random))});
    directory.write_file("neighbours.csv", "0,1\n0,1\n2,3\n2,3\n");
    directory.write_file("data/scores.csv", "stimulus,category\na,x\nb,x\nc,x\nd,y\ne,y\nf,y\n");
    directory.write_file("s.toml",
                         "[stimuli]\nmanifest = 'data/scores.csv'\n[[models]]\nrdms = 'data/model_rdms.npz'\n"
                         "[[regions]]\nrdms = 'subjects.npz'\n[analysis]\nrounds = 50\n");
    const auto [input, arguments] = GENERATE(table<std::string, std::string>(
        {{"data/model_rdms.npz", "study s.toml --out data"},
         {"data/scores.csv",
          "compare --models data/model_rdms.npz --data subjects.npz --conditions data/scores.csv --rounds 50 --out "
          "data"},
         {"data/mean.npy", "group data/mean.npy --neighbours neighbours.csv --chance 0 --rounds 50 --out data"},
         {"patterns.npy", "rdm patterns.npy --out rdm.npy --figure patterns.npy"}}));
    const std::string content = read_file(directory / input);
    check_cli_error(directory, arguments, {input + ":", "--out"});
    CHECK((read_file(directory / input) == content));
}

TEST_CASE("A full disk leaves the previous file intact, in every format") {
    const TemporaryDirectory directory;
    Random random(Seed{1});
    write_atomically({make_npy_file(directory / "f.npy", make_noise_array({100, 20}, random))});
    const std::string name = GENERATE("r.mat", "r.h5", "r.npz", "r.npy", "r.csv");
    require_cli_success(directory, "rdm f.npy --out " + name);
    const std::string content = read_file(directory / name);
    // A file size limit, in blocks of 512 bytes, simulates a full disk.
    for (const std::size_t block_count : {std::size_t{2}, std::size_t{50}, (content.size() - 1) / 512}) {
        INFO(name << " with " << block_count << " blocks");
        const CommandResult result =
            directory.run_command(format_text("(trap '' XFSZ; ulimit -f {}; {} rdm f.npy --out {})", block_count,
                                              quote_path(Path(PROGRAMS) / "dorsal"), name));
        CHECK(result.exit_code == 1);
        CHECK_THAT(result.standard_error, contains_substring(name + ":"));
        CHECK((read_file(directory / name) == content));
    }
}

TEST_CASE("A command removes its own earlier outputs, and keeps other commands' outputs") {
    const TemporaryDirectory directory;
    Random random(Seed{1});
    write_atomically({make_npy_file(directory / "epochs.npy", make_noise_array({20, 5, 4}, random)),
                      make_npy_file(directory / "curves.npy", make_noise_array({5, 8}, random))});
    directory.write_file("trials.csv", "label\n" + join(std::vector<std::string>(10, "a\nb\n"), ""));
    const std::string decode_command = "decode epochs.npy --trials trials.csv --label label --rate 10 --out out";
    require_cli_success(directory, decode_command + " --generalise");
    REQUIRE(std::filesystem::exists(directory / "out/generalisation.npz"));
    directory.write_file("out/notes.txt", "The user's own.");
    require_cli_success(directory, decode_command);
    CHECK_FALSE(std::filesystem::exists(directory / "out/generalisation.npz"));
    require_cli_success(directory, "group curves.npy --chance 0 --rounds 50 --out out");
    CHECK(std::filesystem::exists(directory / "out/accuracy.npz"));
    CHECK(std::filesystem::exists(directory / "out/notes.txt"));
}

TEST_CASE("dorsal train resumes only with the same frames and the same initial weights") {
    const TemporaryDirectory directory;
    write_noise_clips(directory, 1);
    const std::string train_command =
        "train clips.csv --label action --model spatial --width 0.05 --size 32 --no-validation ";
    require_cli_success(directory, train_command + "--epochs 1 --out first");
    require_cli_success(directory, train_command + "--epochs 1 --init first/model.safetensors --out second");
    require_cli_success(directory, train_command + "--epochs 2 --out first");
    check_cli_error(directory, train_command + "--epochs 1 --init first/model.safetensors --out second",
                    {"second/spatial.checkpoint.safetensors:"});
    check_cli_error(directory, train_command + "--epochs 1 --init first/model.safetensors --out first",
                    {"first/model.safetensors:", "--out"});
    write_noise_clips(directory, 1, Seed{1});
    check_cli_error(directory, train_command + "--epochs 2 --out first",
                    {"first/spatial.checkpoint.safetensors:", "training data"});
}

TEST_CASE("The frames after a video's last complete window are weighted in proportion to their number") {
    const TemporaryDirectory directory;
    Random random(Seed{1});
    const std::vector<std::string> frames = make_noise_frames(13, random);
    write_grey_video(directory, "whole.y4m", frames);
    write_grey_video(directory, "first.y4m", {frames.begin(), frames.begin() + 10});
    write_grey_video(directory, "last.y4m", {frames.end() - 10, frames.end()});
    directory.write_file("clips.csv", "file\nwhole.y4m\nfirst.y4m\nlast.y4m\n");
    require_cli_success(
        directory, "extract clips.csv --model spatial --width 0.05 --size 32 --layer conv1 --space keep --out f.npy");
    const Matrix<double> rows = read_npy(directory / "f.npy").rows();
    CHECK((rows.row(0) - (10 * rows.row(1) + 3 * rows.row(2)) / 13).norm() < 1e-5 * rows.row(0).norm());
}

}  // namespace
}  // namespace dorsal::test
