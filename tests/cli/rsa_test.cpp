#include "cli/errors.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/all.hpp"
#include "support/program.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("dorsal rdm takes trials, and labels the RDM with their conditions") {
    const TemporaryDirectory directory;
    write_npy(directory / "trials.npy",
              Matrix<double>(make_test_values(41, 24, 5).colwise() + make_test_values(42, 24, 1).col(0)));
    std::string table = "Run;Stimulus\n";
    for (int trial = 0; trial < 24; ++trial) table += format_text("{};<s{}>\n", trial / 4, trial % 4);
    directory.write_file("trials.csv", table);
    const std::string command = "rdm trials.npy --trials trials.csv --condition stimulus --out r.h5 --distance ";
    const nlohmann::json expected = read_reference_values()["distances"];

    require_cli_success(directory, command + "crossnobis --figure r.svg --mds m.svg");
    const Rdm rdm = read_rdms(directory / "r.h5")[0];
    CHECK(rdm.labels()[3] == "<s3>");
    CHECK(rdm(2, 3) == within_abs(expected["shrinkage_diag"]["held_out"][5]));
    for (const char* figure : {"r.svg", "m.svg"})
        CHECK_THAT(read_file(directory / figure), contains_substring("&#60;s3&#62;"));
    require_cli_success(directory, command + "crossnobis --noise diagonal");
    CHECK(read_rdms(directory / "r.h5")[0](0, 1) == within_abs(expected["diag"]["held_out"][0]));
    require_cli_success(directory, command + "auto");
    CHECK(read_rdms(directory / "r.h5")[0](0, 1) == within_abs(expected["cross_validated_correlation"][0]));

    directory.write_file("repeats.csv", "a,0,1\nb,3,3\na,0,-3\n");
    require_cli_success(directory, "rdm repeats.csv --distance euclidean --out r.csv");
    CHECK(read_file(directory / "r.csv") == ",\"a\",\"b\"\n\"a\",0,5\n\"b\",5,0\n");
    directory.write_file("short.csv", "condition,run\na,1\n");
    check_cli_error(directory, "rdm trials.npy --trials short.csv --out o.npy", {"short.csv:", "1", "24"});
    check_cli_error(directory, "rdm trials.npy --distance crossnobis --out o.npy", {"trials.npy:", "condition", "run"});
    check_cli_error(directory, "rdm trials.npy --distance manhattan --out o.npy", {"\"manhattan\"", "correlation"});
}

TEST_CASE("dorsal compare aligns by label, and runs every analysis") {
    const TemporaryDirectory directory;
    const rsa::SimulatedDesign design{.stimuli = 24, .subjects = 6, .noise = 0.3};
    Random random(Seed{2});
    const rsa::SimulatedStudy study(design, random);
    const auto write_labelled_rdms = [&](const char* file, const std::vector<Rdm>& rdms,
                                         const std::vector<Index>& order, const std::vector<std::string>& names = {}) {
        NamedRdms stack{{}, names};
        for (const Rdm& rdm : rdms)
            stack.rdms.push_back(
                Rdm({rdm.values().begin(), rdm.values().end()}, Labels(make_indices(24)).names()).select(order));
        write_rdms(directory / file, stack);
    };
    const std::vector<Rdm> subjects = study.subjects({1, 0.3}, 0.1);
    write_labelled_rdms("early.h5", subjects, make_indices(24));
    write_labelled_rdms("late.npz", study.subjects({0.3, 1}, 0.1), random.permutation(24));
    write_labelled_rdms("layers.mat", {study.sources[0], study.sources[1]}, random.permutation(24), {"conv1", "conv2"});
    write_labelled_rdms("fewer.npz", {study.sources[0]}, make_indices(20));
    write_labelled_rdms("plain.npy", {study.sources[2]}, make_indices(24));

    const std::string command = "compare --rounds 100 --out o --data early.h5 --models ";
    require_cli_success(directory,
                        command + "layers.mat --fit non-negative --layers --later-regions late.npz --partition");
    nlohmann::json result = read_json(directory / "o/result.json");
    CHECK(result["models"][0]["score"].get<double>() == within_abs(rsa::compare(study.sources[0], subjects)));
    CHECK(result["differences"][0]["interval"][0].get<double>() > 0);
    CHECK(result["fitted"]["models"][2]["score"] > result["fitted"]["models"][0]["score"]);
    CHECK(result["best_layer"]["name"] == "conv1");
    CHECK(result["layer_order"]["slope"] == 1);
    CHECK(result["variance_shares"][0]["share"] > result["variance_shares"][1]["share"]);
    for (const char* figure : {"scores", "fitted", "mds", "data_rdm", "model_rdm_2"})
        CHECK(read_file(directory / format_text("o/{}.svg", figure)).starts_with("<svg"));

    require_cli_success(directory, command + "fewer.npz --intersect-conditions --method tau-a");
    result = read_json(directory / "o/result.json");
    CHECK(result["missing_values"] == 276 - 190);
    CHECK(result["models"][0]["score"].get<double>() ==
          within_abs(rsa::compare(study.sources[0].select(make_indices(20)),
                                  rsa::resample_rdms(subjects, make_indices(20)), rsa::KendallTauA{})));
    require_cli_success(directory, command + "plain.npy --controls early.h5");
    CHECK_THAT(read_file(directory / "o/report.html"),
               contains_substring("by position in files with no labels: plain.npy."));
    CHECK(read_json(directory / "o/result.json")["models"][0]["score"].is_null());

    write_rdms(directory / "other.csv", {{Rdm(make_test_values(1, 276), Labels(make_test_values(1, 24)).names())}});
    check_cli_error(directory, command + "fewer.npz", {"fewer.npz:", "20", "early.h5", "24"});
    check_cli_error(directory, "compare --out o --data late.npz --models other.csv", {"other.csv", "late.npz"});
    check_cli_error(directory, command + "layers.mat plain.npy", {"plain.npy:", "early.h5", "layers.mat"});
}

TEST_CASE("Regions' subjects are paired by name, in dorsal compare and in a study") {
    const TemporaryDirectory directory;
    std::vector<Rdm> layers;
    std::vector<Variable> features;
    for (const Index layer : {0, 1, 2}) {
        layers.push_back(rsa::rdm(make_test_values(layer, 20, 30)));
        features.push_back({format_text("layer{}", layer), Array{{20, 30}, make_test_values(layer, 600)}});
    }
    write_atomically({make_variables_file(directory / "net.npz", features)});
    write_rdms(directory / "layers.npz", {layers});
    // Two subjects may not have identical RDMs.
    const auto double_values = [](const Rdm& rdm) {
        std::vector<double> values(rdm.values().begin(), rdm.values().end());
        for (double& value : values) value *= 2;
        return Rdm(values);
    };
    write_rdms(directory / "early.npz", {{layers[0], layers[1], double_values(layers[0])}, {"s1", "s2", "s3"}});
    directory.write_file("stimuli.csv", "stimulus\n" + join(make_indices(20), "\n"));
    directory.write_file(
        "s.toml",
        "[stimuli]\nmanifest = 'stimuli.csv'\n[[models]]\nfeatures = 'net.npz'\n[[regions]]\n"
        "rdms = 'early.npz'\n[[regions]]\nrdms = 'late.npz'\n[analysis]\nrounds = 50\nover = 'subjects'\n"
        "region_order = ['early', 'late']\n");
    const std::string compare_command =
        "compare --rounds 50 --over subjects --out o --layers --models layers.npz --data early.npz --later-regions "
        "late.npz";
    // With correct pairing, every subject's best layer rises by exactly 1.
    const auto compute_slope_lower_bounds = [&](const std::vector<std::string>& names) {
        write_rdms(directory / "late.npz", {{layers[2], layers[1], double_values(layers[1])}, names});
        require_cli_success(directory, compare_command);
        require_cli_success(directory, "study s.toml --out s");
        return Eigen::Array2d(read_json(directory / "o/result.json")["layer_order"]["interval"][0].get<double>(),
                              read_json(directory / "s/result.json")["layer_order"][0]["interval"][0].get<double>());
    };
    CHECK(compute_slope_lower_bounds({"s2", "s3", "s1"}).minCoeff() == within_abs(1));
    CHECK(compute_slope_lower_bounds({"late 1", "late 2", "late 3"}).maxCoeff() < 0.5);
    write_rdms(directory / "late.npz", {layers, {"s1", "s2", "s4"}});
    check_cli_error(directory, compare_command, {"early.npz", "late.npz", "s1, s2, s3", "s1, s2, s4"});
    const std::string study_error = run_cli(directory, "study s.toml --out s").standard_error;
    for (const char* value : {"early", "late", "s1, s2, s3", "s1, s2, s4"})
        CHECK_THAT(study_error, contains_substring(value));
}

TEST_CASE("dorsal calibrate marks its figures as simulated") {
    const TemporaryDirectory directory;
    require_cli_success(directory, "calibrate --studies 4 --stimuli 8 --subjects 2 --rounds 20 --out o");
    CHECK(read_json(directory / "o/result.json")["tests"].size() == 19);
    CHECK_THAT(read_file(directory / "o/report.html"), contains_substring("Simulated data"));
}

TEST_CASE("The action tutorial gives the published scores of left LO") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const TemporaryDirectory directory;
    const CommandResult result =
        run_program(directory, "dorsal_action_rsa", quote_path(*data_directory / "action_geometry_fmri") + " fit.svg");
    CHECK_THAT(result.standard_output, contains_substring("transitivity: 0.388"));
    CHECK_THAT(result.standard_output, contains_substring("sociality: 0.342"));
    CHECK_THAT(read_file(directory / "fit.svg"), contains_substring("transitivity"));
}

}  // namespace
}  // namespace dorsal::test
