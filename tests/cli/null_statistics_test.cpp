// The commands' default statistics on data without the tested effect.

#include "cli/errors.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/designs.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/program.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("A subject's presentation order does not produce a category effect, from dorsal glm to a study") {
    const TemporaryDirectory directory;
    std::string events = "onset\tduration\ttrial_type\n";
    for (Index trial = 0; trial < 24; ++trial) events += format_text("{}\t2\t{}\n", 4 + 3 * trial, trial);
    directory.write_file("events.tsv", events);
    directory.write_file("stimuli.csv", "stimulus\n" + join(make_indices(24), "\n"));
    write_rdms(directory / "category.npy", {{rsa::design_rdm(make_cyclic_labels(24, 4, 6))}});
    const Geometry grid = Geometry::make_regular({5, 5, 5});
    Random random(Seed{1});
    for (Index subject = 0; subject < 4; ++subject) {
        for (Index run = 0; run < 3; ++run)
            write_volume(directory / format_text("run{}.nii", run), {grid, draw_normal_matrix(50, 125, random), 2});
        require_cli_success(directory,
                            format_text("glm run?.nii --events events.tsv events.tsv events.tsv --out sub{}", subject));
    }
    const auto score_category = [&](const std::string& distance_key) {
        directory.write_file("s.toml",
                             "[stimuli]\nmanifest = 'stimuli.csv'\n[analysis]\nrounds = 50\n[[models]]\n"
                             "rdms = 'category.npy'\n[[regions]]\npatterns = 'sub{subject}/betas.nii.gz'\n"
                             "trials = 'sub{subject}/trials.csv'\nstimulus = 'condition'\n" +
                                 distance_key);
        require_cli_success(directory, "study s.toml --out out");
        return read_json(directory / "out/result.json")["regions"][0]["models"][0]["score"].get<double>();
    };
    CHECK(score_category("") == within_abs(0, 0.1));
    CHECK(score_category("distance = 'correlation'\n") > 0.15);
}

TEST_CASE("dorsal compare reports each subject's score, and does not mark an effect in one subject as significant") {
    const TemporaryDirectory directory;
    Random random(Seed{2});
    const Rdm model = draw_model_rdm(30, random);
    write_rdms(directory / "model.npy", {{model}});
    const auto run_comparison = [&](const std::vector<double>& gains) {
        write_rdms(directory / "subjects.npy", {draw_subject_rdms(model, gains, random)});
        require_cli_success(directory, "compare --models model.npy --data subjects.npy --rounds 200 --out out");
        return read_json(directory / "out/result.json")["models"][0];
    };
    const nlohmann::json fit = run_comparison({3, 0, 0, 0, 0, 0, 0, 0});
    CHECK(fit["p"].get<double>() > 0.05);
    CHECK(fit["permutation_p"].get<double>() < 0.01);
    CHECK(fit["subjects"].size() == 8);
    CHECK(fit["subjects"][0].get<double>() > 0.8);
    CHECK_THAT(read_file(directory / "out/scores.svg"), !contains_substring(">*<"));
    CHECK(run_comparison(std::vector(8, 3.0))["p"].get<double>() < 0.01);
    CHECK_THAT(read_file(directory / "out/scores.svg"), contains_substring(">*<"));
}

TEST_CASE("dorsal group needs a chance level for resampled accuracies, but not for paired differences") {
    const TemporaryDirectory directory;
    Random random(Seed{3});
    Matrix<double> accuracies = 0.5 + 0.03 * draw_normal_matrix(10, 64, random).array();
    accuracies.leftCols(16) *= -0.1;  // The undershoot of cubic interpolation at the edge of a mask.
    write_volume(directory / "resampled.nii", {Geometry::make_regular({4, 4, 4}), accuracies});
    check_cli_error(directory, "group resampled.nii --out out", {"resampled.nii:", "--chance"});

    write_npy(directory / "trained.npy", Matrix<double>(accuracies.rightCols(20).array() + 0.2));
    write_npy(directory / "naive.npy", Matrix<double>(accuracies.middleCols(20, 20)));
    require_cli_success(directory, "group trained.npy --minus naive.npy --rounds 500 --out out");
    const std::vector<double> p = read_json(directory / "out/result.json")["corrected_p"];
    CHECK(std::ranges::max(p) < 0.01);
}

TEST_CASE("dorsal group does not treat consecutive sensors as neighbours") {
    const TemporaryDirectory directory;
    Random random(Seed{4});
    Matrix<double> rows = draw_normal_matrix(Index{8} * 6, 10, random);  // Subjects x sensors, by time.
    for (Index subject = 0; subject < 8; ++subject) rows.block(6 * subject, 3, 3, 4).array() += 1;
    const auto test_sensors = [&](const std::vector<Index>& sensor_order) {
        Array data{{8, 6, 10}, {}};
        for (Index row = 0; row < rows.rows(); ++row)
            data.values.append_range(get_row_span(rows, row / 6 * 6 + sensor_order[row % 6]));
        write_atomically({make_variables_file(directory / "maps.npz", {{"data", data}})});
        require_cli_success(directory, "group maps.npz --out out");
        return Matrix<double>(read_npy(directory / "out/corrected_p.npy").rows());
    };
    const std::vector<Index> order{0, 3, 1, 4, 2, 5};
    CHECK(test_sensors(order).isApprox(select_rows(test_sensors(make_indices(6)), order)));
}

TEST_CASE("Time courses and a study's maps test a cosine against its chance level") {
    const std::string method = GENERATE("cosine", "whitened-cosine");
    const bool has_effect = GENERATE(false, true);
    INFO(format_text("{}, has_effect = {}", method, has_effect));
    const TemporaryDirectory directory;
    const Labels categories = make_cyclic_labels(12, 4, 3);
    write_rdms(directory / "model.npy", {{rsa::design_rdm(categories)}});
    directory.write_file("stimuli.csv", "stimulus\n" + join(make_indices(12), "\n"));
    const Geometry grid = Geometry::make_regular({4, 4, 4});
    write_volume(directory / "mask.nii", {grid, Matrix<double>::Ones(1, 64)});
    Random random(Seed{5});
    for (Index subject = 0; subject < 8; ++subject) {
        Matrix<double> trials = draw_normal_matrix(12, 64, random);
        const Matrix<double> patterns = draw_normal_matrix(3, 64, random);
        for (Index trial = 0; has_effect && trial < 12; ++trial) trials.row(trial) += patterns.row(categories[trial]);
        write_volume(directory / format_text("s{}.nii", subject), {grid, trials});
        const Array epochs{{12, 16, 4}, {trials.data(), trials.data() + trials.size()}};
        write_atomically({make_variables_file(directory / format_text("s{}.npz", subject), {{"data", epochs}})});
    }
    const auto check_time_course = [&](const nlohmann::json& time_course) {
        const std::vector<double> p = time_course["corrected_p"];
        CHECK((std::ranges::min(p) <= 0.05) == has_effect);
        if (!has_effect) CHECK(time_course["mean"][0].get<double>() == within_abs(0, 0.05));
    };
    require_cli_success(directory, "timecourse s?.npz --rate 100 --models model.npy --out course --method " + method);
    check_time_course(read_json(directory / "course/result.json")["models"][0]);

    directory.write_file("s.toml",
                         "[stimuli]\nmanifest = 'stimuli.csv'\n[analysis]\nmethod = '" + method +
                             "'\n[[models]]\nrdms = 'model.npy'\n[[epochs]]\ndata = 's{subject}.npz'\nrate = 100\n"
                             "[[volumes]]\ndata = 's{subject}.nii'\nmask = 'mask.nii'\n");
    require_cli_success(directory, "study s.toml --out out");
    const nlohmann::json result = read_json(directory / "out/result.json");
    check_time_course(result["epochs"][0]["models"][0]);
    CHECK(result["volumes"][0]["models"][0]["significant"].get<Index>() == (has_effect ? 64 : 0));
}

TEST_CASE("One subject's time course reports no significance test") {
    const TemporaryDirectory directory;
    write_atomically({make_variables_file(directory / "s.npz", {{"data", {{8, 12, 6}, make_test_values(1, 576)}}})});
    write_rdms(directory / "model.npy", {{Rdm(make_test_values(2, 28))}});
    require_cli_success(directory, "timecourse s.npz --rate 100 --models model.npy --out out");
    const std::string html = read_file(directory / "out/report.html");
    CHECK_THAT(html, contains_substring("allows no test"));
    CHECK_THAT(html, !contains_substring("Bars mark"));
}

}  // namespace
}  // namespace dorsal::test
