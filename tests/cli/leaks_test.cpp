#include "cli/errors.hpp"
#include "cli/noise.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Model 3 does not leak the labels of the noise clips that it was sampled from") {
    // Chance is 1/3, and the standard error for 36 clips is 0.08.
    constexpr double max_accuracy = 0.55;
    const TemporaryDirectory directory;
    write_noise_clips(directory, 3);
    require_cli_success(directory,
                        "extract clips.csv --templates 108 --pooling structured --group-by actor action --out f.npy");
    require_cli_success(directory, "decode f.npy --trials clips.csv --label action --hold-out view --out decoded");
    CHECK(read_json(directory / "decoded/result.json")["accuracy"].get<double>() < max_accuracy);

    // The saved model identifies its source clips by content, not by file name.
    std::string renamed_manifest = "file,action,view\n";
    for (Index clip = 0; clip < 36; ++clip) {
        std::filesystem::rename(directory / format_text("c{}.y4m", clip), directory / format_text("moved{}.y4m", clip));
        renamed_manifest += format_text("moved{}.y4m,{},{}\n", clip, clip / 4 % 3, clip % 4);
    }
    directory.write_file("moved.csv", renamed_manifest);
    directory.write_file("s.toml",
                         "[stimuli]\nmanifest = 'moved.csv'\n[[models]]\nmodel = 'f.model.safetensors'\n"
                         "[[models]]\nmodel = 'stcnn'\ntemplates = 108\npooling = 'structured'\ngroup_by = ['action']\n"
                         "[controls]\ndecode = 'action'\nacross = ['view']\n");
    require_cli_success(directory, "study s.toml --out study");
    const nlohmann::json accuracies = read_json(directory / "study/result.json")["invariance"]["accuracy"];
    CHECK(accuracies[0][0].get<double>() < max_accuracy);
    CHECK(accuracies[1][0].get<double>() < max_accuracy);
}

TEST_CASE("Model 3's features of its source clips are the maxima of its groups over time") {
    const TemporaryDirectory directory;
    write_noise_clips(directory, 1);
    require_cli_success(directory,
                        "extract clips.csv --templates 27 --pooling structured --group-by action --mirror --out f.npy");
    require_cli_success(directory, "extract clips.csv --model f.model.safetensors --layer groups --out g.npy");
    const Matrix<double> features = read_npy(directory / "f.npy").rows();
    const Matrix<double> frames = read_npy(directory / "g.npy").rows();
    REQUIRE(features.cols() == 9);
    // The 3 groups of the smallest templates come first, with 10 frames of 12.
    REQUIRE(frames.cols() == Index{3} * (10 + 6 + 2));
    for (Index clip = 0; clip < features.rows(); ++clip) {
        const Matrix<double> maxima = matrix_view(&frames(clip, 0), 10, 3).colwise().maxCoeff();
        CHECK((maxima - features.row(clip).head(3)).norm() < 1e-5);
    }
}

TEST_CASE("dorsal decode is near chance on blocks of similar volumes, with default folds") {
    const TemporaryDirectory directory;
    Random random(Seed{1});
    const Array blocks = make_noise_array({48, 60}, random);
    Array volumes = make_noise_array({240, 60}, random);
    std::string table = "label\n";
    for (Index volume = 0; volume < 240; ++volume) {
        for (Index voxel = 0; voxel < 60; ++voxel)
            volumes.values[volume * 60 + voxel] += 2 * blocks.values[volume / 5 * 60 + voxel];
        table += format_text("{}\n", volume / 5 % 4);
    }
    write_atomically({make_npy_file(directory / "volumes.npy", volumes)});
    directory.write_file("trials.csv", table);
    require_cli_success(directory, "decode volumes.npy --trials trials.csv --label label --out out");
    CHECK(read_json(directory / "out/result.json")["accuracy"].get<double>() < 0.5);
}

TEST_CASE("A duplicated clip, trial or subject is rejected") {
    const TemporaryDirectory directory;
    write_noise_clips(directory, 2);
    std::filesystem::copy_file(directory / "c0.y4m", directory / "copy.y4m");
    directory.write_file("copied.csv", read_file(directory / "clips.csv") + "copy.y4m,1,0,0\n");
    Random random(Seed{1});
    const Rdm rdm = make_noise_rdm(8, random);
    write_rdms(directory / "a.npy", {{rdm}});
    write_rdms(directory / "stack.npy", {{make_noise_rdm(8, random), rdm}});
    Array trials = make_noise_array({24, 20}, random);
    std::copy_n(trials.values.begin(), 20, trials.values.end() - 20);
    const Array epochs = make_noise_array({8, 5, 20}, random);
    write_atomically(
        {make_npy_file(directory / "trials.npy", trials), make_npy_file(directory / "epochs.npy", epochs)});
    directory.write_file("stimuli.csv", "stimulus\na\nb\nc\nd\ne\nf\ng\nh\n");
    directory.write_file(
        "s.toml", "[stimuli]\nmanifest = 'copied.csv'\n[[models]]\nmodel = 'pixels'\n[controls]\ndecode = 'action'\n");
    std::filesystem::create_directory(directory / "out");
    check_cli_error(directory, "classify copied.csv --label action --out out", {"copy.y4m:", "c0.y4m"});
    check_cli_error(directory, "train copied.csv --label action --out out", {"copy.y4m:", "c0.y4m"});
    check_cli_error(directory, "decode trials.npy --trials clips.csv --label action --out out",
                    {"trials.npy (trial 24)", "trials.npy (trial 1)"});
    check_cli_error(directory, "group trials.npy --out out", {"trials.npy (subject 24)", "trials.npy (subject 1)"});
    check_cli_error(directory, "compare --models a.npy --data a.npy a.npy --out out",
                    {"a.npy (subject 2)", "a.npy (subject 1)"});
    check_cli_error(directory, "compare --models a.npy --data a.npy stack.npy --out out",
                    {"stack.npy (subject 3)", "a.npy (subject 1)"});
    check_cli_error(directory, "timecourse epochs.npy epochs.npy --rate 100 --models a.npy --out out",
                    {"epochs.npy:", "subject"});
    const std::string study_error = run_cli(directory, "study s.toml --out out").standard_error;
    CHECK_THAT(study_error, contains_substring("copy.y4m:"));
    CHECK_THAT(study_error, contains_substring("c0.y4m"));

    for (const char* name : {"sub-1.npy", "sub-2.npy"})
        std::filesystem::copy_file(directory / "epochs.npy", directory / name);
    for (const char* name : {"rdm-1.npy", "rdm-2.npy"})
        std::filesystem::copy_file(directory / "a.npy", directory / name);
    for (const auto& [entry, prefix] : {std::pair{"[[epochs]]\ndata = 'sub-{subject}.npy'\nrate = 100\n", "sub"},
                                        {"[[regions]]\nrdms = 'rdm-{subject}.npy'\n", "rdm"}}) {
        directory.write_file("s.toml",
                             format_text("[stimuli]\nmanifest = 'stimuli.csv'\n[[models]]\nrdms = 'a.npy'\n{}", entry));
        const std::string message = run_cli(directory, "study s.toml --out out").standard_error;
        CHECK_THAT(message, contains_substring(format_text("{}-1.npy", prefix)));
        CHECK_THAT(message, contains_substring(format_text("{}-2.npy", prefix)));
    }
}

}  // namespace
}  // namespace dorsal::test
