#include "dorsal/decode/decoder.hpp"
#include "dorsal/io/motions.hpp"
#include "support/files.hpp"
#include "support/motion_files.hpp"
#include "support/npy.hpp"

namespace dorsal::test {
namespace {

using stimuli::Point;
namespace joint = stimuli::joint;

double compute_bone_length(const stimuli::Pose& pose, Index from, Index to) {
    return (pose.col(to) - pose.col(from)).norm();
}

TEST_CASE("Synthetic motions are non-static and continuous, preserve bone lengths and stay above the floor") {
    Random random(Seed{3});
    for (const stimuli::Action action : stimuli::get_all_actions()) {
        INFO(stimuli::get_action_info(action).name);
        const stimuli::Body body = stimuli::Body::random(random);
        const auto poses = stimuli::generate_motion(action, body, 400, 120, Random(Seed{random.generate_bits()}),
                                                    Random(Seed{random.generate_bits()}))
                               .poses;
        double max_displacement = 0;
        double max_frame_displacement = 0;
        double max_length_error = 0;
        double min_foot_height = 1;
        for (std::size_t frame = 1; frame < poses.size(); ++frame) {
            max_length_error = std::max(max_length_error,
                                        std::abs(compute_bone_length(poses[frame], joint::elbow + 1, joint::wrist + 1) -
                                                 body.get_forearm_length()));
            min_foot_height = std::min(min_foot_height, stimuli::get_min_foot_height(poses[frame]));
            max_displacement = std::max(max_displacement, (poses[frame] - poses[0]).colwise().norm().maxCoeff());
            max_frame_displacement =
                std::max(max_frame_displacement, (poses[frame] - poses[frame - 1]).colwise().norm().maxCoeff());
        }
        CHECK(max_length_error < 1e-9);
        CHECK(min_foot_height > 0);
        CHECK(max_displacement > 0.1);
        CHECK(max_frame_displacement < 0.1);
    }
}

TEST_CASE("The action set crosses actors, actions and views, and renders deterministically") {
    const stimuli::ActionSet set = stimuli::action_set();
    CHECK(set.actors.crossed_with(set.actions).crossed_with(set.views).categories() == 125);
    const auto read_frame = [&](const Clip& clip) {
        ClipWindow window(clip);
        const auto values = window.read({7, 8});
        return std::vector<float>(values.begin(), values.end());
    };
    const std::vector<float> pixels = read_frame(set.clips[17]);
    CHECK(pixels == read_frame(set.clips[17]));
    CHECK(pixels != read_frame(stimuli::action_set({.first_take = 1}).clips[17]));
    const auto background_count = static_cast<double>(std::count(pixels.begin(), pixels.end(), pixels[0]));
    CHECK(background_count / static_cast<double>(pixels.size()) == within_abs(0.84, 0.1));
}

TEST_CASE("The action cannot be decoded from the camera, the body or the position") {
    const stimuli::ActionSet set = stimuli::action_set({.views = {0}, .takes = 12, .shape = {1, 1, 8, 8}});
    Matrix<double> nuisance_features(set.clips.size(), 5);
    for (Index clip = 0; clip < nuisance_features.rows(); ++clip) {
        const auto [body, motion, camera] = set.scene_factories[clip]();
        nuisance_features.row(clip) << camera.background, camera.shift, body.height, body.shirt[0],
            motion.poses[0](0, joint::pelvis);
    }
    CHECK(decode(nuisance_features, set.actions, hold_out(set.actors)).accuracy == within_abs(0.2, 0.08));
}

TEST_CASE(
    "Point lights are rendered at their projected positions, and their speed and scatter follow the definitions") {
    stimuli::Pose pose = stimuli::Pose::Zero();
    pose.row(1).setConstant(1.17);
    pose.col(joint::head) = Point(0, 1.67, 0.75);
    std::vector<float> frame(std::size_t{101} * 101);
    stimuli::render({}, pose, {.azimuth = 90, .view_height_metres = 2.02}, stimuli::Display::points, {1, 1, 101, 101},
                    frame);
    CHECK(frame[25 * 101 + 87] == 1);  // Half a metre up and three quarters to the right, at 50 pixels a metre.
    CHECK(frame[50 * 101 + 50] == 1);
    CHECK(frame[50 * 101 + 60] == 0);
    const auto [speed, scatter] = stimuli::compute_dot_statistics({{}, {{pose, pose.colwise() + Point(0.3, 0.4, 9)}}});
    CHECK(speed == within_abs(0.5));
    CHECK(scatter == within_abs(0.5 * (12.0 / 13 + 12 * 1.0 / 13) / 13));
}

TEST_CASE("Motion is resampled, centred and retargeted to another body") {
    const stimuli::Body body;
    const stimuli::Motion walk =
        stimuli::generate_motion(stimuli::Action::walk, body, 61, 60, Random(Seed{1}), Random(Seed{2}));
    CHECK(walk.resample_segment(0.5, 3, 120).poses[1].isApprox((walk.poses[30] + walk.poses[31]) / 2));
    CHECK_ERROR(InputError, walk.resample_segment(0.5, 32, 60), "0.5", "1.01667 s", " 1 s");
    stimuli::Motion transformed = walk;
    double time = 0;
    for (stimuli::Pose& pose : transformed.poses) {
        time += 1;
        pose = (40 * stimuli::make_yaw_rotation(2) * pose).colwise() + Point(time, 300, -2);
    }
    const stimuli::Motion restored = stimuli::remove_root_motion(stimuli::retarget_motion(transformed, body));
    const stimuli::Motion expected = stimuli::remove_root_motion(walk);
    for (const std::size_t frame : {0, 33})
        CHECK((restored.poses[frame] - expected.poses[frame]).cwiseAbs().maxCoeff() < 1e-9);
}

TEST_CASE("BVH and AMC files give the joints that their angles imply") {
    const TemporaryDirectory directory;
    const stimuli::Capture bvh = stimuli::read_bvh(directory.write_file("a.bvh", "\ufeff" + small_bvh));
    CHECK(bvh.rate == 120);
    // A quarter turn about z, applied after one about x, takes the arm's (0, 2, 0) to (0, 0, 2).
    CHECK(bvh.at(1, 1).isApprox(Point(1, 2, 5)));
    CHECK(bvh.at(1, 2).isApprox(Point(1, 3, 5)));
    const stimuli::Capture amc =
        stimuli::read_amc(directory.write_file("a.amc", small_amc), directory.write_file("a.asf", small_asf));
    CHECK(amc.at(0, 2).isApprox(Point(1, 4, 3)));
    CHECK(amc.at(1, 2).isApprox(Point(1, 2, 5)));

    const Path truncated_bvh = directory.write_file("cut.bvh", small_bvh.substr(0, small_bvh.rfind("1 2 3")));
    CHECK_ERROR(InputError, stimuli::read_bvh(truncated_bvh), "cut.bvh", "1 of 2");
    const Path truncated_amc = directory.write_file("cut.amc", small_amc.substr(0, small_amc.rfind("arm")));
    CHECK_ERROR(InputError, stimuli::read_amc(truncated_amc, directory / "a.asf"), "cut.amc", "truncated");
    CHECK_ERROR(InputError, stimuli::read_motion(directory / "a.bvh"), "a.bvh", "head", "Hips, Left Arm");
}

TEST_CASE("Joint arrays may have any vertical axis, and untracked frames") {
    const TemporaryDirectory directory;
    const stimuli::Motion run =
        stimuli::generate_motion(stimuli::Action::run, {}, 5, 30, Random(Seed{1}), Random(Seed{2}));
    std::vector<double> values;
    for (const stimuli::Pose& pose : run.poses) {
        for (Index joint_index = 0; joint_index < joint::lights; ++joint_index)
            values.insert(values.end(),
                          {1000 * pose(0, joint_index), -1000 * pose(2, joint_index), 1000 * pose(1, joint_index)});
    }
    values[std::size_t{2} * 39] = not_a_number;
    const Path file = directory.write_file("run.npy", make_npy_bytes("(5, 13, 3)", values));
    const stimuli::Motion loaded_motion = stimuli::remove_root_motion(stimuli::read_motion(file, {.rate = 30}));
    CHECK(
        (loaded_motion.poses[4] / 1000).leftCols(13).isApprox(stimuli::remove_root_motion(run).poses[4].leftCols(13)));
    CHECK(loaded_motion.poses[2](1, joint::head) ==
          within_abs((loaded_motion.poses[1](1, joint::head) + loaded_motion.poses[3](1, joint::head)) / 2));
    CHECK_ERROR(InputError, stimuli::read_motion(file), "run.npy", "rate");
    CHECK_ERROR(InputError, stimuli::read_motion(file, {{}, 30, "kinect"}), "run.npy", "13 joints");
}

TEST_CASE("Real motion capture matches its reference positions, and faces forward in every dialect") {
    const std::optional<Path> data_directory = find_data_directory();
    if (!data_directory) return;
    const auto get_joint_position = [](const stimuli::Capture& capture, Index frame, const std::string& name) {
        return capture.at(frame, find_index(name, capture.names, "joint"));
    };
    const Path cmu = *data_directory / "cmu_mocap";
    const stimuli::Capture amc = stimuli::read_amc(cmu / "same_trial/02_01.amc", cmu / "same_trial/02.asf");
    const stimuli::Capture bvh = stimuli::read_bvh(cmu / "bvh/02_01.bvh");
    CHECK((get_joint_position(amc, 0, "lfoot") - Point(10.1651, 1.1664, -24.3349)).norm() < 2e-4);
    CHECK((get_joint_position(bvh, 1, "LeftFoot") - Point(10.1651, 1.1664, -24.3349)).norm() < 3e-4);
    CHECK((get_joint_position(amc, 0, "rwrist") - Point(5.8460, 16.8254, -26.1066)).norm() < 2e-4);
    CHECK((get_joint_position(bvh, 1, "RightHand") - Point(5.9810, 14.7786, -26.3699)).norm() < 2e-4);
    // The BVH's T-pose is dropped, and its missing thorax has no effect after retargeting to one body.
    const auto from_amc = stimuli::retarget_motion(stimuli::convert_to_motion(amc), {}).poses;
    const auto from_bvh = stimuli::retarget_motion(stimuli::convert_to_motion(bvh), {}).poses;
    REQUIRE(from_amc.size() == from_bvh.size());
    const TemporaryDirectory directory;
    const Path manifest = directory.write_file(
        "m.csv", "file,actor,action,event_frame\n" + (cmu / "bvh/02_01.bvh").string() + ",a,walk,121\n");
    CHECK(stimuli::read_motion_trials(manifest)[0].event.value_or(0) == within_abs(1, 1e-4));
    CHECK((from_amc[100] - from_bvh[100]).leftCols(13).colwise().norm().maxCoeff() < 0.04);

    const std::vector<std::pair<std::string, stimuli::MotionOptions>> files{
        {"cmu_mocap/same_trial/06_08_daz.bvh", {}},
        {"formats/bvh/test_mocapbank.bvh", {}},
        {"formats/bvh/walk-cycle.bvh", {}},
        {"formats/bvh/brekel_kinect.bvh", {}},
        {"formats/bvh/0005_Walking001.bvh", {}},
        {"formats/bvh/Male1_B3_Walk.bvh", {}},
        {"msr_kinect_skeletons/daily_activity/a01_s01_e01_skeleton_proj.txt", {{}, 30, "kinect"}},
        {"msr_kinect_skeletons/action3d/a16_s01_e01_skeleton3D.txt", {{}, 15, "msr-action3d"}},
        {"ballet_video_kinematics/ProjectAction_finalSequence01kin.mat", {{}, 100}}};
    for (const auto& [file, options] : files) {
        INFO(file);
        double forward_knee_offset = 0;
        for (const stimuli::Pose& pose : stimuli::read_motion(*data_directory / file, options).poses) {
            const Point forward = Point(pose.col(joint::hip) - pose.col(joint::hip + 1)).cross(Point::UnitY());
            forward_knee_offset +=
                forward.dot(2 * pose.col(joint::knee) - pose.col(joint::hip) - pose.col(joint::ankle));
        }
        CHECK(forward_knee_offset > 0);
    }
}

}  // namespace
}  // namespace dorsal::test
