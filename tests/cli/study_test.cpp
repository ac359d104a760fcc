#include "dorsal/io.hpp"
#include "support/program.hpp"

namespace dorsal::test {
namespace {

/// Returns the example study, reduced so that it runs quickly, with `old_text` replaced by `new_text`.
std::string make_small_study(const std::string& old_text = "", const std::string& new_text = "") {
    std::string text = read_file(Path(EXAMPLES) / "study/study.toml");
    const std::vector<std::pair<std::string, std::string>> replacements{
        {"templates = 90", "templates = 6"}, {"rounds = 2000", "rounds = 100"}, {"subjects = 8", "subjects = 5"},
        {"frames = [\"shuffled\"]", ""},     {"width = 0.125", "width = 0.06"}, {old_text, new_text}};
    for (const auto& [search_text, replacement] : replacements)
        text.replace(text.find(search_text), search_text.size(), replacement);
    return text;
}

Index count_computed_steps(const TemporaryDirectory& directory, const std::string& arguments) {
    const CommandResult result = run_cli(directory, arguments);
    INFO(result.standard_error);
    REQUIRE(result.exit_code == 0);
    return std::stol(result.standard_output.substr(result.standard_output.find("cache: ") + 7));
}

TEST_CASE("The example study runs unmodified, and detects the simulated effects") {
    const TemporaryDirectory directory;
    require_cli_success(directory, "study " + quote_path(Path(EXAMPLES) / "study/study.toml") + " --out out");
    const auto result = read_json(directory / "out/result.json");
    CHECK(result["simulated"] == true);
    CHECK(result["models"].size() == 8);
    for (const auto& region : result["regions"]) {
        CHECK(region["noise_ceiling"][0] > 0.1);  // Trials were shuffled, so this holds only if names were matched.
    }
    CHECK(result["regions"][0]["models"][0]["p"] < 0.01);
    CHECK(result["epochs"][0]["models"][0]["clusters"][0]["from"] > 0);
    CHECK(result["volumes"][0]["models"][0]["significant"] > 50);
    CHECK(result["invariance"]["accuracy"][0][0] > 0.4);
    for (const std::string file : result["study_files"]) {
        if (file.ends_with(".svg")) CHECK_THAT(read_file(directory / "out" / file), contains_substring(">simulated<"));
    }
}

TEST_CASE("Written videos and arrays do not depend on the time zone, the thread count or uninitialized memory") {
    const TemporaryDirectory directory;
    directory.write_file("s.toml", make_small_study());
    const std::string command_prefix = quote_path(Path(PROGRAMS) / "dorsal") + " study s.toml --check --out ";
    REQUIRE(directory.run_command("TZ=UTC0 MALLOC_PERTURB_=17 " + command_prefix + "a --threads 1").exit_code == 0);
    REQUIRE(directory.run_command("TZ=JST-9 MALLOC_PERTURB_=99 " + command_prefix + "b").exit_code == 0);
    CHECK(directory.run_command("diff -rq a/simulated b/simulated").standard_output.empty());
}

TEST_CASE("A study gives the same result after a rerun, SIGKILL, a full disk, concurrent runs or MPI") {
    const TemporaryDirectory directory;
    directory.write_file("s.toml", make_small_study());
    const Index total_step_count = count_computed_steps(directory, "study s.toml --out whole");
    const std::string expected = read_file(directory / "whole/result.json");
    const std::string command_prefix = quote_path(Path(PROGRAMS) / "dorsal") + " study s.toml --quiet --out ";
    const auto check_result = [&](const std::string& output_directory) {
        INFO(output_directory);
        CHECK((read_file(directory / output_directory / "result.json") == expected));
    };
    CHECK(count_computed_steps(directory, "study s.toml --out whole") == 0);
    check_result("whole");

    Random random(Seed{1});
    int kill_count = 0;
    while (true) {
        const double timeout_seconds = random.uniform(0.05, 0.3) * (1 + kill_count / 3.0);
        if (directory.run_command(format_text("timeout -s KILL {:g} {}killed", timeout_seconds, command_prefix))
                .exit_code == 0)
            break;
        ++kill_count;
        REQUIRE(kill_count < 200);
    }
    CHECK(kill_count > 1);
    check_result("killed");

    // A file size limit simulates a full disk.
    std::filesystem::create_directories(directory / "full");
    std::filesystem::copy(directory / "whole/simulated", directory / "full/simulated",
                          std::filesystem::copy_options::recursive);
    const CommandResult disk_full_result =
        directory.run_command("(trap '' XFSZ; ulimit -f 16; " + command_prefix + "full)");
    CHECK(disk_full_result.exit_code == 1);
    CHECK_THAT(disk_full_result.standard_error, contains_substring("full/"));
    CHECK_THAT(disk_full_result.standard_error,
               contains_substring(std::make_error_code(std::errc::file_too_large).message()));
    CHECK(
        directory
            .run_command("(" + command_prefix + "full --threads 1 & " + command_prefix + "full --threads 1 && wait $!)")
            .exit_code == 0);
    check_result("full");

    for (int rank_count = 1; rank_count <= 3 && !std::string(MPIRUN).empty(); ++rank_count) {
        const CommandResult result =
            directory.run_command(format_text("{} -n {} {}ranks{}", MPIRUN, rank_count, command_prefix, rank_count));
        INFO(result.standard_error);
        CHECK(result.exit_code == 0);
        check_result(format_text("ranks{}", rank_count));
    }

    directory.write_file("s.toml", make_small_study("numbers = [2]", "numbers = [1, 2]"));
    CHECK(count_computed_steps(directory, "study s.toml --out whole") ==
          5 + 2);  // The region's 5 subject RDMs and 2 fits.
    CHECK(total_step_count > 50);
    directory.write_file("s.toml", make_small_study("decode = \"action\"\nacross = [\"actor\", \"view\"]", ""));
    CHECK(count_computed_steps(directory, "study s.toml --out whole") == 0);
    CHECK_FALSE(std::filesystem::exists(directory / "whole/invariance.svg"));
}

TEST_CASE("A study reports all input errors at once, and writes nothing") {
    const TemporaryDirectory directory;
    directory.write_file("m.csv", "stimulus\na\nb\nc\n");
    directory.write_file("r.csv", ",a,b,cc\na,0,1,2\nb,1,0,3\ncc,2,3,0\n");
    directory.write_file(
        "s.toml",
        "[stimuli]\nmanifest = 'm.csv'\n[[models]]\nrdms = 'r.csv'\n[[models]]\nmodel = 'stcnn'\ntemplate = 9\n"
        "[[regions]]\nrdms = '{subject}.npy'\n[analysis]\nrounds = 'many'\nover = 'subject'\n");
    const std::string launcher = GENERATE("", MPIRUN);
    const CommandResult result =
        directory.run_command(launcher + (launcher.empty() ? "" : " -n 2 ") + quote_path(Path(PROGRAMS) / "dorsal") +
                              " study s.toml --out out");
    CHECK(result.exit_code == 1);
    for (const char* expected_value : {"s.toml", "line 7", "\"template\"", "\"templates\"", "line 11, rounds",
                                       "\"subjects\"", "r.csv", "\"cc\"", "{subject}.npy"})
        CHECK_THAT(result.standard_error, contains_substring(expected_value));
    // Each error is an indented line. The MPI library may print lines of its own.
    const auto is_error_line = [](const auto& line) { return std::string_view(line).starts_with("  line "); };
    CHECK(std::ranges::count_if(std::views::split(result.standard_error, '\n'), is_error_line) == 5);
    CHECK_FALSE(std::filesystem::exists(directory / "out"));
    directory.write_file("deep.toml", "a = " + std::string(5000, '['));
    directory.write_file("dotted.toml", join(std::vector(20'000, 'a'), ".") + " = 1");
    check_cli_errors(directory, {{"study s.toml --out .", "dorsal: .: "},
                                 {"study deep.toml --out out", "deep.toml: line 1"},
                                 {"study dotted.toml --out out", "10000"}});
}

TEST_CASE("A study matches by name in any order, and keeps users' labels as text") {
    const TemporaryDirectory directory;
    const std::vector<std::string> names{"=cmd()", "<b>", "caf\u00e9", "d", "e"};
    directory.write_file(
        "m.csv", "\ufeffMy stimuli\r\n\r\nStimulus;Kind\r\n=cmd();x\r\n<b>;x\r\ncafe\u0301;<i>\r\nd;<i>\r\ne;x\r\n");
    const Rdm true_rdm({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, names);
    write_rdms(directory / "sub-1.npz", {{true_rdm.select({4, 2, 0, 1, 3})}});
    write_rdms(directory / "sub-2.npz", {{true_rdm.select({1, 0, 4, 3, 2})}});
    write_rdms(directory / "<script>.npz", {{true_rdm.select({3, 4, 1, 2, 0})}});
    require_cli_success(directory, "init");
    check_cli_errors(directory, {{"study nothing.toml --out out", "nothing.toml"}});
    CHECK(run_cli(directory, "init").exit_code == 1);
    directory.write_file("study.toml",
                         read_file(directory / "study.toml") + "[[models]]\nname = '=1+1'\nrdms = 'sub-1.npz'\n");
    require_cli_success(directory, "study study.toml --out out");
    const auto region = read_json(directory / "out/result.json")["regions"][0];
    CHECK(region["subjects"].size() == 2);
    CHECK(region["models"][0]["score"] == within_abs(1));
    const std::string html = read_file(directory / "out/report.html");
    CHECK_THAT(html, !contains_substring("<script>"));
    CHECK_THAT(html, !contains_substring("<b>"));
    CHECK_THAT(html, contains_substring("&#60;script&#62;"));
    CHECK_THAT(read_file(directory / "out/fits.csv"), contains_substring("\"'=1+1\""));
}

TEST_CASE("A study never counts one subject's sessions as several subjects") {
    const TemporaryDirectory directory;
    directory.write_file("m.csv", "stimulus\na\nb\nc\nd\n");
    const Rdm rdm({1, 2, 3, 4, 5, 6});
    for (const char* name : {"model.npy", "ann_day1.npy", "ann_day2.npy"}) write_rdms(directory / name, {{rdm}});
    write_rdms(directory / "ann_days.npz", {{rdm, rdm}});
    directory.write_file("s.toml",
                         "[stimuli]\nmanifest = 'm.csv'\n[[models]]\nrdms = 'model.npy'\n"
                         "[[regions]]\nrdms = '{subject}_day*.npy'\n[[regions]]\nrdms = '{subject}_days.npz'\n");
    const CommandResult result = run_cli(directory, "study s.toml --out out");
    for (const char* expected_value : {"\"ann\"", "ann_day1.npy", "ann_day2.npy", "ann_days.npz", "2 RDMs"})
        CHECK_THAT(result.standard_error, contains_substring(expected_value));
}

TEST_CASE("A study reads external features, masks by pattern, and a window of epochs") {
    const TemporaryDirectory directory;
    directory.write_file("s.toml", make_small_study());
    require_cli_success(directory, "study s.toml --out made --check");
    const Path data = directory / "made/simulated";
    const Manifest manifest(data / "stimuli/manifest.csv");
    Array views{{40, 2}, {}};
    Array actions{{40, 5}, {}};
    std::vector<std::string> labels;
    for (const Index row : Random(Seed{1}).permutation(40)) {
        labels.push_back(manifest.get_cell(row, "file"));
        for (Index code = 0; code < 2; ++code) views.values.push_back(manifest.labels("view")[row] == code ? 1 : 0);
        for (Index code = 0; code < 5; ++code) actions.values.push_back(manifest.labels("action")[row] == code ? 1 : 0);
    }
    const Volume atlas = read_volume(data / "atlas.nii.gz");
    write_atomically(
        {make_variables_file(data / "net.npz",
                             {{"early", views}, {"late", actions}, Variable::from_texts("labels", labels)}),
         make_nifti_file(data / "masks/A.nii", Mask::of_regions(atlas, {1}), Matrix<double>::Ones(125, 1)),
         make_nifti_file(data / "masks/B.nii", Mask::of_regions(atlas, {2}), Matrix<double>::Ones(125, 1))});
    directory.write_file(
        data / "s.toml",
        "[stimuli]\nmanifest = 'stimuli/manifest.csv'\n[[models]]\nfeatures = 'net.npz'\n"
        "[[regions]]\npatterns = '{subject}/betas.nii.gz'\ntrials = '{subject}/trials.csv'\nmask = "
        "'masks/{region}.nii'\n"
        "[[regions]]\npatterns = '{subject}/meg.npz'\ntrials = '{subject}/trials.csv'\nbetween = [0.3, 0.4]\n"
        "[analysis]\nrounds = 50\nregion_order = ['A', 'B']\n");
    require_cli_success(directory, "study made/simulated/s.toml --out out");
    const auto result = read_json(directory / "out/result.json");
    CHECK(result["models"] == nlohmann::json::array({"net early", "net late"}));
    CHECK(result["regions"][0]["models"][0]["score"] > 0.5);
    CHECK(result["regions"][1]["models"][1]["score"] > 0.2);
    CHECK(result["regions"][2]["models"][1]["score"] > 0.2);
    CHECK(result["layer_order"][0]["slope"] == within_abs(1));
}

TEST_CASE("The action study's file reproduces its reference correlations") {
    const std::optional<Path> data = find_data_directory();
    if (!data) return;
    const TemporaryDirectory directory;
    for (const char* name : {"conditions.csv", "models", "neural"})
        std::filesystem::create_symlink(*data / "action_geometry_fmri" / name, directory / name);
    directory.write_file("s.toml",
                         read_file(Path(EXAMPLES) / "study/action_geometry.toml") + "[analysis]\nrounds = 20\n");
    require_cli_success(directory, "study s.toml --out out");
    const auto regions = read_json(directory / "out/result.json")["regions"];
    REQUIRE(regions.size() == 18);
    CHECK(regions[1]["name"] == "lh_EV");
    CHECK(regions[1]["subjects"].size() == 23);
    CHECK(regions[1]["models"][1]["name"] == "motion");
    CHECK(regions[1]["models"][1]["score"] == within_abs(0.179, 5e-4));
}

}  // namespace
}  // namespace dorsal::test
