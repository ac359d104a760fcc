#include "dorsal/report/glm.hpp"

#include "support/files.hpp"

namespace dorsal::test {
namespace {

/// Noise-free runs of 40 volumes and 2 voxels, in a temporary directory.
struct GlmFixture {
    /// Each event's amplitude is its true beta in the first voxel.
    void add_run(const std::string& name, const std::vector<Event>& responses, const std::string& event_rows,
                 double slice_reference = 0) {
        const HaemodynamicModel model(40, 2, slice_reference);
        Volume bold{Geometry::make_regular({2, 1, 1}), Matrix<double>::Zero(40, 2), 2};
        for (const Event& response : responses) bold.values.col(0) += model.compute_regressor(response);
        options.runs.push_back(directory / (name + ".nii.gz"));
        write_volume(options.runs.back(), bold);
        options.events.push_back(directory.write_file(name + ".csv", "onset,duration,trial_type\n" + event_rows));
    }

    analysis::GlmResult fit_runs() const {
        return analysis::run_analysis(options, analysis::load_inputs(options), ExecutionContext({.quiet = true}));
    }

    analysis::RunTiming read_timing(const std::string& sidecar, double header_seconds) const {
        directory.write_file("bold.json", sidecar);
        return analysis::read_run_timing(directory / "bold.nii.gz", header_seconds, options);
    }

    TemporaryDirectory directory;
    analysis::GlmAnalysisOptions options{.by_condition = true};
};

TEST_CASE_METHOD(GlmFixture, "The GLM fits each run with its own events and confounds") {
    add_run("run-1", {{4, 2, 3}}, "4,2,a\n");
    add_run("run-10", {{30, 2, 5}}, "30,2,b\n");
    std::ranges::reverse(options.events);
    const std::string constant_rows = join(std::vector<std::string>(40, "1,1"), "\n");
    options.confounds = {directory.write_file("motion_10.csv", "c,d\n" + constant_rows),
                         directory.write_file("motion_01.csv", "e,f\n" + constant_rows)};
    const analysis::GlmResult result = fit_runs();
    CHECK(result.condition_means(0, 0) == within_abs(3, 1e-5));
    CHECK(result.condition_means(0, 1) == within_abs(5, 1e-5));
    CHECK(result.runs[0].files.events == options.events[1]);
    CHECK(join(result.runs[0].confound_columns) == "e, f");
}

TEST_CASE_METHOD(GlmFixture, "The GLM models unlabelled and unrecorded events, and reports that they have no beta") {
    add_run("run", {{4, 2, 3}, {7, 2, 9}, {60, 2, 5}, {76, 2, 5}}, "4,2,a\n7,2,n/a\n60,2,b\n76,2,b\n200,0,n/a\n");
    const analysis::GlmResult result = fit_runs();
    REQUIRE(result.betas.cols() == 2);
    CHECK(result.betas(0, 0) == within_abs(3, 1e-5));
    CHECK(result.betas(0, 1) == within_abs(5, 1e-5));

    report::write_report(options, analysis::load_inputs(options), result, OutputDirectory(directory / "out", "glm"));
    const nlohmann::json run = read_json(directory / "out/result.json")["runs"][0];
    CHECK(run["unlabelled_events"] == 2);
    CHECK(run["unrecorded_trial_onsets"] == nlohmann::json::array({76}));
    CHECK(run["repetition_time_source"] == "header");
    CHECK(read_file(directory / "out/trials.csv") == "condition,run,onset,duration\n\"a\",1,4,2\n\"b\",1,60,2\n");
}

TEST_CASE_METHOD(GlmFixture, "The GLM matches conditions across runs") {
    add_run("run1", {{4, 2, 3}}, "4,2,1\n30,2,face\n");
    add_run("run2", {{4, 2, 5}}, "4,2,1.0\n30,2,face\n");
    CHECK(join(fit_runs().conditions.names()) == "1, face");
    add_run("run3", {{4, 2, 7}}, "4,2,Face\n");
    CHECK_ERROR(InputError, fit_runs(), "run3.csv", "\"Face\"", "run1.csv");
}

TEST_CASE_METHOD(GlmFixture, "The GLM requires a recorded trial in each run") {
    add_run("run", {}, "77,1,a\n");
    CHECK_ERROR(InputError, fit_runs(), "run.csv", "40 volumes");
}

TEST_CASE_METHOD(GlmFixture, "The GLM takes the slice reference from the sidecar") {
    add_run("run", {{4, 2, 3}}, "4,2,a\n", 0.5);
    directory.write_file("run.json", R"({"RepetitionTime": 2, "StartTime": 1})");
    CHECK(fit_runs().betas(0, 0) == within_abs(3, 1e-5));
}

TEST_CASE_METHOD(GlmFixture, "A run's timing comes from its sidecar or its header, which must agree") {
    CHECK(read_timing(R"({"RepetitionTime": 0.8})", 0).repetition_time.value == 0.8);
    CHECK(read_timing(R"({"RepetitionTime": 0.8})", 0.8001).repetition_time.source ==
          (directory / "bold.json").string());
    CHECK(read_timing("{}", 2).slice_reference.source == "default");
    CHECK_ERROR(InputError, read_timing(R"({"RepetitionTime": 0.8})", 1), "bold.nii.gz", "bold.json", "0.8 s", "--tr");
    CHECK_ERROR(InputError, read_timing("{}", 0), "bold.nii.gz", "--tr");
    CHECK_ERROR(InputError, read_timing("{}", 800), "bold.nii.gz", "800 s", "--tr");
    CHECK_ERROR(InputError, read_timing(R"({"VolumeTiming": [0, 1, 5]})", 1), "VolumeTiming", "--tr");
    CHECK_ERROR(InputError, read_timing(R"({"StartTime": 3})", 2), "bold.json", "StartTime", "--slice-reference");
    CHECK_ERROR(InputError, read_timing(R"({"RepetitionTime": "2s"})", 2), "bold.json", "RepetitionTime", "2s");
    CHECK_ERROR(InputError, read_timing("{", 2), "bold.json", "JSON");
}

TEST_CASE_METHOD(GlmFixture, "Options override a run's sidecar and header") {
    options.repetition_time = 4;
    CHECK(read_timing(R"({"RepetitionTime": 0.8, "StartTime": 1})", 1).slice_reference.value == 0.25);
    options.slice_reference = 0;
    CHECK(read_timing(R"({"StartTime": 1})", 1).slice_reference.value == 0);
    CHECK(read_timing("{", 1).repetition_time.value == 4);
}

TEST_CASE_METHOD(GlmFixture, "A run inherits the sidecars of its BIDS dataset") {
    std::filesystem::create_directory(directory / "sub-1");
    directory.write_file("task-a_bold.json", R"({"RepetitionTime": 2, "StartTime": 0})");
    directory.write_file("task-b_bold.json", R"({"RepetitionTime": 3})");
    directory.write_file("sub-1/sub-1_task-a_bold.json", R"({"StartTime": 1})");
    const std::string image = directory / "sub-1/sub-1_task-a_run-1_bold.nii";
    CHECK(analysis::read_run_timing(image, 1, options).repetition_time.source == "header");
    directory.write_file("dataset_description.json", "{}");
    const analysis::RunTiming timing = analysis::read_run_timing(image, 0, options);
    CHECK(timing.repetition_time.value == 2);
    CHECK(timing.slice_reference.value == 0.5);
}

}  // namespace
}  // namespace dorsal::test
