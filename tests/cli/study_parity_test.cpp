#include "cli/errors.hpp"
#include "cli/noise.hpp"

// A study and the commands give the same numbers.

namespace dorsal::test {
namespace {

/// Five subjects' images and epochs of 6 conditions in 3 runs, their table of trials, and a model.
void write_parity_inputs(const TemporaryDirectory& directory) {
    Random random(Seed{7});
    const Geometry grid = Geometry::make_regular({3, 3, 3});
    std::string trials = "condition,run\n";
    for (Index trial = 0; trial < 18; ++trial) trials += format_text("c{},{}\n", trial * 5 % 6, trial / 6);
    directory.write_file("trials.csv", trials + "n/a,2\n");
    directory.write_file("stimuli.csv", "stimulus\nc3\nc1\nc0\nc5\nc4\nc2\n");
    const Rdm values = make_noise_rdm(6, random);
    const Rdm model({values.values().begin(), values.values().end()}, {"c5", "c4", "c3", "c2", "c1", "c0"});
    write_rdms(directory / "model.npz", {{model}});
    write_volume(directory / "mask.nii", {grid, Matrix<double>::Ones(1, 27)});
    for (Index subject = 1; subject <= 5; ++subject) {
        write_volume(directory / format_text("s{}.nii", subject), {grid, make_noise_array({19, 27}, random).rows()});
        write_atomically(
            {make_npy_file(directory / format_text("s{}.npy", subject), make_noise_array({19, 5, 4}, random))});
    }
}

void check_same_numbers(const nlohmann::json& actual, const nlohmann::json& expected) {
    const nlohmann::json actual_values = actual.flatten();
    const nlohmann::json expected_values = expected.flatten();
    REQUIRE(actual_values.size() == expected_values.size());
    for (const auto& [key, value] : expected_values.items()) {
        INFO(key);
        if (value.is_number()) CHECK(actual_values.at(key).get<double>() == within_abs(value.get<double>(), 1e-6));
    }
}

TEST_CASE("A study's regions, epochs and volumes give the numbers of the commands") {
    const TemporaryDirectory directory;
    write_parity_inputs(directory);
    const std::string trial_keys = "trials = 'trials.csv'\nstimulus = 'condition'\n";
    directory.write_file("s.toml", format_text("[stimuli]\nmanifest = 'stimuli.csv'\n"
                                               "[analysis]\nmethod = 'cosine'\nrounds = 200\n"
                                               "[[models]]\nrdms = 'model.npz'\n"
                                               "[[regions]]\npatterns = 's{{subject}}.nii'\n{0}"
                                               "[[epochs]]\ndata = 's{{subject}}.npy'\nrate = 100\n{0}"
                                               "[[volumes]]\ndata = 's{{subject}}.nii'\nmask = 'mask.nii'\n"
                                               "radius = '1vox'\n{0}",
                                               trial_keys));
    require_cli_success(directory, "study s.toml --out study");
    const nlohmann::json study = read_json(directory / "study/result.json");
    const std::string model_options = " --models model.npz --method cosine";
    for (Index subject = 1; subject <= 5; ++subject) {
        require_cli_success(directory, format_text("rdm s{0}.nii --trials trials.csv --out r{0}.npz", subject));
        require_cli_success(directory,
                            format_text("searchlight s{0}.nii --trials trials.csv --radius 1vox --out m{0}{1}", subject,
                                        model_options));
    }
    require_cli_success(directory, "compare --data r?.npz --rounds 200 --out scores" + model_options);
    check_same_numbers(study["regions"][0]["models"][0]["subjects"],
                       read_json(directory / "scores/result.json")["models"][0]["subjects"]);
    require_cli_success(directory, "compare --data study/region_1_rdms.npz --rounds 200 --out fits" + model_options);
    check_same_numbers(study["regions"][0]["models"], read_json(directory / "fits/result.json")["models"]);

    require_cli_success(directory,
                        "timecourse s?.npy --trials trials.csv --rate 100 --rounds 200 --out curves" + model_options);
    check_same_numbers(study["epochs"][0]["models"], read_json(directory / "curves/result.json")["models"]);

    require_cli_success(directory, "group m?/scores.nii.gz --mask mask.nii --rounds 200 --out maps");
    for (const std::string name : {"mean.nii.gz", "corrected_p.nii.gz"})
        CHECK(read_volume(directory / ("study/volumes_1_" + name))
                  .values.isApprox(read_volume(directory / ("maps/" + name)).values, 1e-5));
}

TEST_CASE("A study's steps write what the commands write") {
    const TemporaryDirectory directory;
    write_parity_inputs(directory);
    write_noise_clips(directory, 2);
    directory.write_file("events.tsv", "onset\tduration\ttrial_type\n2\t1\ta\n10\t1\tb\n18\t1\ta\n");
    struct StepCase {
        std::string command;
        std::string arguments;
        std::string keys;
        std::string compared_file;
    };
    const std::vector<StepCase> cases{
        {"render", "--actions walk --actors 1 --frames 2", "actions = 'walk'\nactors = 1\nframes = 2", "manifest.csv"},
        {"classify", "clips.csv --label action --templates 4",
         "manifest = 'clips.csv'\nlabel = 'action'\ntemplates = 4", "result.json"},
        {"train", "clips.csv --label action --model alexnet --width 0.03 --epochs 1 --no-validation",
         "manifest = 'clips.csv'\nlabel = 'action'\nmodel = 'alexnet'\nwidth = 0.03\nepochs = 1\nno_validation = true",
         "model.safetensors"},
        {"glm", "s1.nii --events events.tsv --tr 2", "runs = 's1.nii'\nevents = 'events.tsv'\ntr = 2", "betas.nii.gz"},
        {"decode", "s1.nii --trials trials.csv --label condition --permutations 9 --seed 3",
         "data = 's1.nii'\ntrials = 'trials.csv'\nlabel = 'condition'\npermutations = 9\nseed = 3", "result.json"},
        {"searchlight", "s1.nii --trials trials.csv --label condition --radius 1vox",
         "data = 's1.nii'\ntrials = 'trials.csv'\nlabel = 'condition'\nradius = '1vox'", "scores.nii.gz"},
        {"timecourse", "s?.npy --trials trials.csv --models model.npz --rate 100 --window 0.02",
         "epochs = 's*.npy'\ntrials = 'trials.csv'\nmodels = 'model.npz'\nrate = 100\nwindow = 0.02", "result.json"},
        {"group", "s?.nii --volume 2 --chance 0.1 --tail less",
         "maps = 's*.nii'\nvolume = 2\nchance = 0.1\ntail = 'less'", "result.json"},
        {"calibrate", "--maps --studies 3 --rounds 20", "maps = true\nstudies = 3\nrounds = 20", "result.json"}};
    std::string toml =
        "[[steps]]\ncommand = 'extract'\nmanifest = 'clips.csv'\ntemplates = 4\nout = 'f.npy'\n"
        "[[steps]]\ncommand = 'rdm'\npatterns = '{out}/f.npy'\nout = 'r.npy'\n"
        "[[steps]]\ncommand = 'compare'\nmodels = '{out}/r.npy'\ndata = 'brain.npy'\nrounds = 50\nout = 'compare'\n";
    for (const StepCase& step : cases)
        toml += format_text("[[steps]]\ncommand = '{0}'\nout = '{0}'\n{1}\n", step.command, step.keys);
    directory.write_file("s.toml", toml);
    Random random(Seed{1});
    write_rdms(directory / "brain.npy", {{make_noise_rdm(24, random)}});
    require_cli_success(directory, "study s.toml --out out");
    const auto check_same_file = [&](const std::string& name) {
        INFO(name);
        REQUIRE(std::filesystem::exists(directory / name));
        CHECK((read_file(directory / ("out/" + name)) == read_file(directory / name)));
    };
    for (const StepCase& step : cases) {
        require_cli_success(directory, format_text("{0} {1} --out {0}", step.command, step.arguments));
        check_same_file(step.command + "/" + step.compared_file);
    }
    require_cli_success(directory, "extract clips.csv --templates 4 --out f.npy");
    require_cli_success(directory, "rdm f.npy --out r.npy");
    require_cli_success(directory, "compare --models r.npy --data brain.npy --rounds 50 --out compare");
    for (const char* name : {"f.npy", "r.npy", "compare/result.json"}) check_same_file(name);
}

TEST_CASE("A study's check names each invalid step, key and missing analysis") {
    const TemporaryDirectory directory;
    write_parity_inputs(directory);
    const auto check_study_error = [&](const std::string& toml, const std::vector<std::string>& expected_values) {
        directory.write_file("s.toml", toml);
        const CommandResult result = run_cli(directory, "study s.toml --out out --check");
        CHECK(result.exit_code == 1);
        for (const std::string& value : expected_values) CHECK_THAT(result.standard_error, contains_substring(value));
    };
    check_study_error(
        "[[steps]]\ncommand = 'rmd'\n"
        "[[steps]]\ncommand = 'rdm'\npatterns = 's1.nii'\nout = '../r.npy'\n"
        "[[steps]]\ncommand = 'rdm'\npatterns = 'absent.npy'\nout = 'r.npy'\ndistanse = 'cosine'\n"
        "[[steps]]\ncommand = 'decode'\ndata = 's1.nii'\ntrials = 'trials.csv'\nout = 'd'\n",
        {"rmd", "../r.npy", "absent.npy", "distanse", "label"});
    const std::string stimuli = "[stimuli]\nmanifest = 'stimuli.csv'\n";
    check_study_error(stimuli + "[[models]]\nrdms = 'model.npz'\n", {"[[regions]]"});
    check_study_error(stimuli + "[[models]]\nmodel = 'pixels'\nspace = 'keep'\n", {"space"});
}

TEST_CASE("A study averages stimuli by a column, and intersects them with its recordings") {
    const TemporaryDirectory directory;
    directory.write_file("stimuli.csv", "stimulus,action\na1,a\nb1,b\nc1,c\nd1,d\na2,a\nb2,b\nc2,c\nd2,d\n");
    // The means are 0, 1, 3 and 7.
    write_atomically({make_npy_file(directory / "f.npy", Array{{8, 1}, {5, 1, 0, 7, -5, 1, 6, 7}})});
    write_rdms(directory / "brain.npz", {{Rdm({9, 9, 9, 2, 3, 1}, {"x", "c", "b", "a"})}});
    const std::string entries =
        "[[models]]\nfeatures = 'f.npy'\ndistance = 'euclidean'\n[[regions]]\nrdms = 'brain.npz'\n"
        "[analysis]\nmethod = 'pearson'\nrounds = 20\n";
    const std::string stimuli = "[stimuli]\nmanifest = 'stimuli.csv'\naverage_by = 'action'\n";
    directory.write_file("s.toml", stimuli + entries);
    CHECK_THAT(run_cli(directory, "study s.toml --out out").standard_error, contains_substring("\"x\""));
    directory.write_file("s.toml", stimuli + "intersect_conditions = true\n" + entries);
    require_cli_success(directory, "study s.toml --out out");
    CHECK(read_rdms(directory / "out/model_rdms.npz")[0](0, 3) == within_abs(7));
    CHECK(read_json(directory / "out/result.json")["regions"][0]["models"][0]["score"] == within_abs(1));
}

TEST_CASE("The study of natural actions gives SciPy's correlations") {
    const std::optional<Path> data = find_data_directory();
    if (!data) return;
    const TemporaryDirectory directory;
    for (const char* name : {"manifest.csv", "rdms", "reference_motion_energy.npy"})
        std::filesystem::create_symlink(*data / "urgen_actions" / name, directory / name);
    std::string toml = read_file(Path(EXAMPLES) / "study/natural_actions.toml");
    const std::string network = "model = \"stcnn\"";
    toml.replace(toml.find(network), network.size(), "features = 'reference_motion_energy.npy'");
    directory.write_file("s.toml", toml + "[analysis]\nrounds = 20\n");
    require_cli_success(directory, "study s.toml --out out");
    const nlohmann::json result = read_json(directory / "out/result.json");
    CHECK(result["stimuli"].size() == 52);
    CHECK(result["regions"][0]["name"] == "arrangement");
    // By pandas and SciPy, from the mean features of each action.
    CHECK(result["regions"][0]["models"][0]["subjects"][0] == within_abs(0.294452076));
    CHECK(result["regions"][0]["models"][0]["subjects"][1] == within_abs(0.437191121));
}

}  // namespace
}  // namespace dorsal::test
