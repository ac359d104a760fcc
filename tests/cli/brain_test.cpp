#include "cli/errors.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/designs.hpp"
#include "support/program.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

const Geometry small_grid = Geometry::make_regular({8, 7, 6}, {2, 2, 3});

/// Two runs of six stimuli in two classes, shuffled. Voxels near (2, 3, 4) discriminate the classes.
void write_runs(const TemporaryDirectory& directory, std::uint64_t subject) {
    const HaemodynamicModel model(90, 2);
    const std::vector<Index> region = spheres(Mask::whole(small_grid), {1.5})[small_grid.get_voxel_index({2, 3, 4})];
    for (const std::uint64_t run : {1, 2}) {
        Volume bold{small_grid, make_test_values(10 * subject + run, 90, small_grid.get_voxel_count()).array() + 500,
                    2};
        std::string events = "onset\tduration\ttrial_type\n";
        double onset = 4;
        for (const Index trial : Random(Seed{subject}, static_cast<Index>(run)).permutation(12)) {
            onset += 13;
            events += format_text("{:g}\t4\ts{}\n", onset, trial % 6);
            for (const Index voxel : region)
                bold.values.col(voxel) +=
                    4 * make_test_values(voxel + 1000 * subject, 2)[trial % 2] * model.compute_regressor({onset, 4});
        }
        bold.values(7, 0) = not_a_number;
        write_volume(directory / format_text("run{}.nii.gz", run), bold);
        directory.write_file(format_text("run{}.tsv", run), events);
    }
}

TEST_CASE("dorsal glm, searchlight and group detect an effect in simulated runs") {
    const TemporaryDirectory directory;
    write_volume(directory / "mask.nii", {small_grid, Matrix<double>::Ones(1, small_grid.get_voxel_count())});
    write_rdms(directory / "models.npy",
               {{rsa::design_rdm(make_cyclic_labels(6, 1, 2)), rsa::design_rdm(make_cyclic_labels(6, 2, 3))}});
    for (std::uint64_t subject = 0; subject < 7; ++subject) {
        write_runs(directory, subject);
        require_cli_success(directory, "glm run?.nii.gz --events run?.tsv --out glm");
        require_cli_success(directory,
                            format_text("searchlight glm/betas.nii.gz --trials glm/trials.csv --mask mask.nii --models "
                                        "models.npy --radius 1vox --out s{}",
                                        subject));
    }
    CHECK(read_json(directory / "s6/result.json")["channels"]["not_finite"] == 1);
    const Volume scores = read_volume(directory / "s6/scores.nii.gz");
    CHECK(scores.values.rows() == 2);
    CHECK(scores.values.allFinite());
    CHECK(scores.geometry.to_world == small_grid.to_world);
    CHECK(read_volume(directory / "s6/counts.nii.gz").values(0, 335) == 4);
    require_cli_success(
        directory,
        "searchlight glm/conditions.nii.gz --mask mask.nii --models models.npy --radius 1vox --permutations 99 "
        "--out means");
    require_cli_success(
        directory,
        "searchlight glm/betas.nii.gz --trials glm/trials.csv --distance correlation --mask mask.nii --models "
        "models.npy --radius 1vox --out trials");
    CHECK(read_volume(directory / "means/scores.nii.gz")
              .values.isApprox(read_volume(directory / "trials/scores.nii.gz").values, 1e-6));
    CHECK(read_json(directory / "s6/result.json")["distance"].get<std::string>() == "cv-correlation");
    CHECK(read_volume(directory / "means/p.nii.gz").values.minCoeff() >= 0.01F);

    require_cli_success(directory, "group s?/scores.nii.gz --volume 1 --mask mask.nii --anatomy mask.nii --out group");
    const nlohmann::json cluster = read_json(directory / "group/result.json")["clusters"].at(0);
    CHECK((Eigen::Vector3d(cluster["position"][0], cluster["position"][1], cluster["position"][2]) -
           Eigen::Vector3d(4, 6, 12))
              .norm() < 7);
    const Volume p = read_volume(directory / "group/corrected_p.nii.gz");
    CHECK(p.values(0, small_grid.get_voxel_index({2, 3, 4})) < 0.01);
    CHECK(p.values(0, small_grid.get_voxel_index({7, 0, 0})) > 0.05);
    CHECK_THAT(read_file(directory / "group/map.svg"), contains_substring("z = 12 mm"));

    std::string table = "class,run\n";
    const Table trials(directory / "glm/trials.csv", "run");
    for (Index trial = 0; trial < 24; ++trial)
        table += format_text("{},{}\n", trials.column("condition")[trial][1] % 2, trials.column("run")[trial]);
    directory.write_file("classes.csv", table);
    require_cli_success(
        directory,
        "decode glm/betas.nii.gz --localiser group/t.nii.gz --top 0.05 --trials classes.csv --label class "
        "--permutations 99 --out d");
    const nlohmann::json decoding = read_json(directory / "d/result.json");
    CHECK(decoding["accuracy"].get<double>() > 0.9);
    CHECK(decoding["p"].get<double>() < 0.05);
    require_cli_success(directory,
                        "searchlight glm/betas.nii.gz --trials classes.csv --label class --radius 3mm --out svm");
    CHECK(read_volume(directory / "svm/scores.nii.gz").values(0, small_grid.get_voxel_index({2, 3, 4})) > 0.9);
    require_cli_success(
        directory,
        "rdm glm/betas.nii.gz --localiser group/t.nii.gz --top 0.05 --trials glm/trials.csv --distance crossnobis "
        "--out roi.npy");
    CHECK(rsa::compare(read_rdms(directory / "models.npy")[0], read_rdms(directory / "roi.npy"), rsa::Pearson{}) > 0.8);
    CHECK_THAT(run_cli(directory, "rdm glm/conditions.nii.gz --out all.npy").standard_output,
               contains_substring("Left out: 1 voxels"));

    write_volume(directory / "moved.nii", {Geometry::make_regular({8, 7, 6}), Matrix<double>::Ones(1, 336)});
    write_volume(directory / "empty.nii", {small_grid, Matrix<double>::Zero(1, 336)});
    directory.write_file("cut.nii.gz", read_file(directory / "glm/conditions.nii.gz").substr(0, 3000));
    const std::string searchlight_command = "searchlight --models models.npy --out o ";
    check_cli_error(directory, searchlight_command + "glm/conditions.nii.gz --mask moved.nii",
                    {"conditions.nii.gz", "moved.nii", " mm"});
    check_cli_error(directory, searchlight_command + "glm/conditions.nii.gz --mask empty.nii", {"empty.nii:", "mask"});
    check_cli_error(directory, searchlight_command + "cut.nii.gz --mask mask.nii", {"cut.nii.gz:", "truncated"});
    check_cli_error(directory, searchlight_command + "glm/conditions.nii.gz --trials glm/trials.csv",
                    {"trials.csv:", "24", "6"});
    std::filesystem::copy_file(directory / "glm/betas.nii.gz", directory / "betas.nii.gz");
    check_cli_error(directory, searchlight_command + "betas.nii.gz", {"betas.nii.gz", "models.npy", "6", "24"});
    check_cli_error(directory, searchlight_command + "glm/conditions.nii.gz --radius 3", {"\"3\"", "3vox", "6mm"});
    check_cli_error(directory, "glm run?.nii.gz --events run1.tsv --out o", {"--events", "2", "1"});
    check_cli_error(directory, "glm run1.nii.gz --events run1.tsv --tr 1 --out o", {"run1.tsv:", "7", "95", "90"});
    check_cli_error(directory, "group s?/scores.nii.gz --out o", {"s0/scores.nii.gz:", "2", "--volume"});
    check_cli_error(directory, "group s?/scores.nii.gz --neighbours n.csv --out o", {"--connectivity", "--neighbours"});
    check_cli_error(directory, "group s?/counts.nii.gz --out o", {"s0/counts.nii.gz:", "--chance"});
}

TEST_CASE("dorsal timecourse, decode and group detect an effect in simulated epochs") {
    const TemporaryDirectory directory;
    const std::vector<double> times = Epochs::times_from(-0.1, 50, 20);
    for (std::uint64_t subject = 0; subject < 7; ++subject) {
        Array data{{24, 8, 20}, make_test_values(subject, Index{24} * 8 * 20)};
        const std::vector<Index> order = Random(Seed{subject}).permutation(24);
        std::string table = "condition,class\n";
        for (Index trial = 0; trial < 24; ++trial) {
            table += format_text("s{},{}\n", order[trial] % 6, order[trial] % 2);
            for (Index sample = 10; sample < 15; ++sample)
                data.values[(trial * 8 + order[trial] % 2) * 20 + sample] += 3;
        }
        write_atomically({make_variables_file(directory / format_text("s{}.npz", subject),
                                              {{"data", data}, {"times", {{20}, times}}})});
        directory.write_file(format_text("s{}.csv", subject), table);
        require_cli_success(
            directory, format_text("decode s{0}.npz --trials s{0}.csv --label class --generalise --out d{0}", subject));
    }
    write_rdms(directory / "m.npy", {{rsa::design_rdm(make_cyclic_labels(6, 1, 2)), Rdm(make_test_values(1, 15))}});
    require_cli_success(
        directory,
        "timecourse s?.npz --trials s?.csv --models m.npy --method pearson --alpha 0.01 --save-rdms --out t");
    const nlohmann::json model = read_json(directory / "t/result.json")["models"][0];
    CHECK(model["clusters"][0]["from"].get<double>() == within_abs(0.1));
    CHECK(model["clusters"][0]["to"].get<double>() == within_abs(0.18));
    CHECK(model["latency"]["onset"].get<double>() == within_abs(0.09, 0.005));
    require_cli_success(directory, "rdm s0.npz --trials s0.csv --between 0.1 0.12 --out one.csv");
    CHECK(rsa::compare(read_rdms(directory / "one.csv")[0], read_rdms(directory / "t/rdms_1.npz")[10],
                       rsa::Pearson{}) == within_abs(1));
    require_cli_success(directory,
                        "timecourse s0.npz --trials s0.csv --models t/rdms_1.npz --model-rate 50 --out self");
    CHECK(read_json(directory / "self/result.json")["mean"][3][3].get<double>() == within_abs(1));

    require_cli_success(directory, "group d?/accuracy.npz --chance 0.5 --out curve");
    CHECK(read_json(directory / "curve/result.json")["latency"]["onset"].get<double>() == within_abs(0.09, 0.005));
    require_cli_success(directory, "group d?/generalisation.npz --chance 0.5 --correction max --out g");
    CHECK(read_npy(directory / "g/mean.npy").rows()(11, 13) > 0.9);
    CHECK(read_npy(directory / "g/corrected_p.npy").rows()(2, 2) > 0.05);

    directory.write_file("pairs.csv", "0,1,2\n5,6,7\n");
    require_cli_success(
        directory,
        "searchlight s0.npz --trials s0.csv --models m.npy --neighbours pairs.csv --reach 1 --method pearson --out sl");
    const Array map = read_npy(directory / "sl/scores.npy");
    REQUIRE(map.extents == std::vector<Index>{2, 2, 20});
    CHECK(map.values[12] > 0.9);
    CHECK(map.values[32] < 0.7);
}

double parse_number_after(const std::string& text, const std::string& prefix) {
    INFO(text);
    REQUIRE(text.find(prefix) != std::string::npos);
    return std::stod(text.substr(text.find(prefix) + prefix.size()));
}

TEST_CASE("The Haxby tutorial reproduces the accuracies of the real slice") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const std::string output =
        run_program(TemporaryDirectory(), "dorsal_haxby", quote_path(*data_directory / "haxby2001/slice"))
            .standard_output;
    CHECK(parse_number_after(output, "house: ") == within_abs(0.954, 0.01));
    CHECK(parse_number_after(output, "categories: ") == within_abs(0.593, 0.01));
}

TEST_CASE("The Zhang-Desimone tutorial reproduces the accuracies of the real spikes") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const std::string output = run_program(TemporaryDirectory(), "dorsal_zhang_desimone",
                                           quote_path(*data_directory / "zhang_desimone_it/rasters"))
                                   .standard_output;
    CHECK(parse_number_after(output, "0.1 s, same position: ") == within_abs(0.899, 0.01));
    CHECK(parse_number_after(output, "0.1 s, other position: ") == within_abs(0.734, 0.01));
    CHECK(parse_number_after(output, "-0.4 s, same position: ") == within_abs(0.180, 0.01));
    CHECK(parse_number_after(output, "-0.4 s, other position: ") == within_abs(0.115, 0.01));
}

}  // namespace
}  // namespace dorsal::test
