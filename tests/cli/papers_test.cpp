#include <ranges>

#include "dorsal/brain/simulate.hpp"
#include "dorsal/io.hpp"
#include "dorsal/rsa/designs.hpp"
#include "dorsal/video.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/program.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

nlohmann::json run_paper(const TemporaryDirectory& directory, const std::string& program,
                         const std::string& arguments) {
    const CommandResult result = run_program(directory, program, "--scale tiny --quiet --out out " + arguments);
    INFO(result.standard_error);
    REQUIRE(result.exit_code == 0);
    return read_json(directory / "out/result.json");
}

nlohmann::json find_claim(const nlohmann::json& result, const std::string& id) {
    const auto it = std::find_if(result["claims"].begin(), result["claims"].end(),
                                 [&](const nlohmann::json& claim) { return claim["id"] == id; });
    REQUIRE(it != result["claims"].end());
    return *it;
}

void check_simulated_figures(const TemporaryDirectory& directory, const std::vector<std::string>& figures) {
    for (const std::string& figure : figures)
        CHECK_THAT(read_file(directory / "out" / ("fig" + figure + ".svg")), contains_substring(">simulated "));
}

using TrialTable = std::vector<std::vector<std::string>>;

/// Returns a trial table of two runs, each sorted by action, and channels x trials of noise with an autocorrelation of
/// 0.9 within each run.
std::pair<TrialTable, Matrix<double>> draw_ordered_noise(const Labels& actions,
                                                         const std::function<std::string(Index)>& get_stimulus_name,
                                                         Index channel_count, Random& random) {
    TrialTable trials{{"stimulus", "run"}};
    for (const char* run : {"1", "2"}) {
        for (const Index stimulus : actions.members() | std::views::join)
            trials.push_back({get_stimulus_name(stimulus), run});
    }
    Matrix<double> noise = draw_normal_matrix(channel_count, 2 * actions.size(), random);
    for (Index trial = 1; trial < noise.cols(); ++trial) {
        if (trial != actions.size())
            noise.col(trial) = 0.9 * noise.col(trial - 1) + std::sqrt(1 - 0.9 * 0.9) * noise.col(trial);
    }
    return {trials, noise};
}

TEST_CASE("tacchetti2017 runs all experiments on simulated data, watermarks the figures, and resumes from the cache") {
    const TemporaryDirectory directory;
    const auto result = run_paper(directory, "tacchetti2017", "");
    check_simulated_figures(directory, {"1", "2", "3", "4", "5", "6", "7", "S1a", "S1b", "S1c", "S2"});
    CHECK(result["claims"].size() == 15);
    CHECK(find_claim(result, "7a")["verdict"] == "needs real recordings");
    CHECK(result["experiments"]["meg"]["agreement with MEG"]["values"][4][1] >
          0.3);  // The simulated MEG encodes the oracle.
    std::filesystem::remove(std::filesystem::directory_iterator(directory / "out/cache")->path());
    CHECK(run_paper(directory, "tacchetti2017", "") == result);
    const auto seeds_result = run_paper(
        directory, "tacchetti2017", "--only across-views --models 1 3 --sparse --separate-bands --time mean --seeds 2");
    CHECK(find_claim(seeds_result, "5c")["effects"].size() == 2);
    const CommandResult failure = run_program(directory, "tacchetti2017", "--out out --only meg-over-time --models 1");
    for (const char* expected_value : {"meg-over-time", " 4 ", "--models"})
        CHECK_THAT(failure.standard_error, contains_substring(expected_value));
}

TEST_CASE("tacchetti2017 reads videos and recordings from files") {
    const TemporaryDirectory directory;
    require_cli_success(directory, "render --actors 3 --size 76 76 --frames 12 --grey --out videos");
    const video::VideoInfo info = video::probe(directory / "videos/clip_07.mp4");
    CHECK(info.times.size() == 12);
    CHECK(info.frame_rate == 30);
    CHECK(info.height == 76);
    const Manifest manifest(directory / "videos/manifest.csv");
    std::filesystem::copy(directory / "videos/manifest.csv", directory / "videos/stimuli.csv");
    const std::vector<double> times = Epochs::times_from(0.3, 100, 30);
    for (const Index subject : {1, 2, 3}) {
        Random random(Seed{1}, subject);
        const std::vector<Index> order = random.permutation(30);
        std::vector<std::vector<std::string>> trials{{"stimulus"}};
        for (const Index clip : order) trials.push_back({manifest.get_cell(clip, "file")});
        const Array meg = simulate_epochs({{rsa::design_rdm(manifest.labels("action")).select(order), 0.47, 0.05}}, 40,
                                          times, 1, random, random);
        write_atomically({make_csv_file(directory / format_text("videos/meg/{}.csv", subject), trials),
                          make_variables_file(directory / format_text("videos/meg/{}.npz", subject),
                                              {{"data", meg}, {"times", {{30}, times}}})});
    }
    const CommandResult failure =
        run_program(directory, "tacchetti2017", "--out out --videos videos/manifest.csv --brain videos");
    for (const char* expected_value : {"--brain", "--videos", "clip_"})
        CHECK_THAT(failure.standard_error, contains_substring(expected_value));
    require_cli_success(directory, "render --actors 3 --size 76 76 --frames 12 --grey --seed 1 --out training");
    const auto result = run_paper(directory, "tacchetti2017",
                                  "--videos training/manifest.csv --brain videos --models 3 --only meg same-view");
    CHECK(result["experiments"]["meg"]["agreement with MEG"]["values"][1][1] > 0.5);
    CHECK(find_claim(result, "7d")["verdict"] != "needs real recordings");
    const std::string html = read_file(directory / "out/report.html");
    CHECK_THAT(html, !contains_substring("imulated recordings"));
    CHECK_THAT(html, !contains_substring("imulated stimuli"));

    // The simulated subjects' videos depend on --takes, so cached results for another value must not be reused.
    const auto run_with_takes = [&](const std::string& takes) {
        return run_paper(directory, "tacchetti2017",
                         "--videos videos/manifest.csv --models 3 --only meg --takes " + takes)
            .at("experiments");
    };
    CHECK(run_with_takes("1") != run_with_takes("2"));
}

TEST_CASE("Presentation order is an effect in tacchetti2017's published score, but not in its valid one") {
    const TemporaryDirectory directory;
    require_cli_success(directory, "render --actors 3 --size 76 76 --frames 12 --grey --seed 1 --out brain");
    std::filesystem::copy(directory / "brain/manifest.csv", directory / "brain/stimuli.csv");
    const Manifest manifest(directory / "brain/stimuli.csv");
    const auto get_file = [&](Index clip) { return manifest.get_cell(clip, "file"); };
    Random random(Seed{3});
    for (Index subject = 0; subject < 8; ++subject) {
        const auto [trials, noise] = draw_ordered_noise(manifest.labels("action"), get_file, 300, random);
        const Matrix<double> trials_by_channels = noise.transpose();
        const Array meg{{60, 100, 3},
                        {trials_by_channels.data(), trials_by_channels.data() + trials_by_channels.size()}};
        write_atomically({make_csv_file(directory / format_text("brain/meg/{}.csv", subject), trials),
                          make_variables_file(directory / format_text("brain/meg/{}.npz", subject),
                                              {{"data", meg}, {"times", {{3}, {0.42, 0.47, 0.52}}}})});
    }
    const auto result = run_paper(directory, "tacchetti2017", "--brain brain --models 1 --only meg");
    const nlohmann::json oracle = result["experiments"]["meg"]["agreement with MEG"]["values"][1];
    CHECK(oracle[0].get<double>() > 0.3);
    CHECK(oracle[1].get<double>() == within_abs(0, 0.1));
}

TEST_CASE("peng2024 runs all experiments on simulated data, with and without a hierarchy") {
    const TemporaryDirectory directory;
    const auto result = run_paper(directory, "peng2024", "");
    check_simulated_figures(directory,
                            {"1",  "2",  "3",   "4abc", "4def", "4g", "5abc", "5def", "5ghi", "6a", "6b", "7a",
                             "7b", "7c", "A1a", "A1b",  "A2",   "A3", "A4a",  "A4b",  "A5",   "A6", "A7"});
    for (const char* effect : {"hierarchy", "none"})
        CHECK(find_claim(result, format_text("6b avatar, {} planted", effect))["sound"]["p"].is_number());
    CHECK(find_claim(result, "5b")["verdict"] == "needs real recordings");
}

/// Writes videos.csv and brain/. `draw_subject(actions, simulated_brain, random)` returns a subject's trial table and
/// voxels x trials.
void write_peng_inputs(const TemporaryDirectory& directory, const auto& draw_subject) {
    std::vector<std::vector<std::string>> rows{{"file", "stimulus", "display", "action", "class"}};
    const SimulatedBrain simulated_brain(9);
    const Mask brain = Mask::whole(simulated_brain.grid);
    const std::array regions{"V1", "MT+", "LOC", "EBA", "pSTS", "superior-frontal", "caudate", "thalamus", "amygdala"};
    Random random(Seed{2});
    for (const std::string& display : std::array<std::string, 2>{"avatar", "points"}) {
        require_cli_success(
            directory,
            format_text(
                "render --actions walk run greet --actors 3 --views 45 --size 64 64 --frames 20 --display {} --out {}",
                display, display));
        const Manifest manifest(directory / display / "manifest.csv");
        for (const Index row : random.permutation(9))
            rows.push_back({display + "/" + manifest.get_cell(row, "file"), format_text("v{}", row), display,
                            manifest.get_cell(row, "action"), manifest.get_cell(row, "class")});
        for (const char* subject : {"a", "b", "c"}) {
            const Path subject_directory = directory / "brain" / display / subject;
            const auto [trials, betas] = draw_subject(manifest.labels("action"), simulated_brain, random);
            std::vector files{
                make_csv_file(subject_directory / "trials.csv", trials),
                make_nifti_file(subject_directory / "mask.nii", brain, Matrix<double>::Ones(brain.size(), 1)),
                make_nifti_file(subject_directory / "betas.nii.gz", brain, betas)};
            for (std::size_t region = 0; region < regions.size(); ++region)
                files.push_back(make_nifti_file(subject_directory / format_text("{}.nii", regions[region]),
                                                simulated_brain.regions[region], Matrix<double>::Ones(125, 1)));
            write_atomically(files);
        }
    }
    write_atomically({make_csv_file(directory / "videos.csv", rows)});
}

TEST_CASE("peng2024 reads videos and recordings from files") {
    const TemporaryDirectory directory;
    write_peng_inputs(directory, [](const Labels& actions, const SimulatedBrain& simulated_brain, Random& random) {
        const std::vector<Index> order = random.permutation(9);
        TrialTable trials{{"stimulus"}};
        for (const Index row : order) trials.push_back({format_text("v{}", row)});
        return std::pair(
            trials, simulated_brain.simulate_betas(std::vector(5, rsa::design_rdm(actions).select(order)), 1, random));
    });
    const auto result = run_paper(directory, "peng2024",
                                  "--videos videos.csv --brain brain --only region-decoding alignment searchlight");
    CHECK(find_claim(result, "5a points")["verdict"] == "holds");
    CHECK(find_claim(result, "6b points")["simulated_recordings"] == false);
}

TEST_CASE("Presentation order is an effect in peng2024's published tests, but not in its valid ones") {
    const TemporaryDirectory directory;
    write_peng_inputs(directory, [](const Labels& actions, const SimulatedBrain& simulated_brain, Random& random) {
        return draw_ordered_noise(
            actions, [](Index row) { return format_text("v{}", row); }, simulated_brain.grid.get_voxel_count(), random);
    });
    const auto result =
        run_paper(directory, "peng2024", "--videos videos.csv --brain brain --only region-designs searchlight");
    const nlohmann::json boundary = find_claim(result, "5g avatar");
    CHECK(boundary["published"]["estimate"].get<double>() > 0.1);
    CHECK(boundary["sound"]["estimate"].get<double>() == within_abs(0, 0.03));
    CHECK(boundary["verdict"] == "does not hold");
    const nlohmann::json late_layer_claim = find_claim(result, "7 avatar");
    CHECK(late_layer_claim["sound"]["estimate"].get<double>() !=
          late_layer_claim["published"]["estimate"].get<double>());
}

}  // namespace
}  // namespace dorsal::test
