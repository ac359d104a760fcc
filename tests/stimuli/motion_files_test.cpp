#include "support/motion_files.hpp"

#include "dorsal/io/motions.hpp"
#include "support/files.hpp"
#include "support/npy.hpp"

namespace dorsal::test {
namespace {

std::string replace_substring(std::string text, const std::string& substring, const std::string& replacement) {
    return text.replace(text.find(substring), substring.size(), replacement);
}

TEST_CASE("Comments and commas do not change an ASF skeleton") {
    const TemporaryDirectory directory;
    const auto [substring, replacement] = GENERATE(table<std::string, std::string>({
        {"dof ry", "dof ry # flexion"},
        {"dof ry", "dof ry#flexion"},
        {":hierarchy\n", ":hierarchy\n# A parent, and its children.\n"},
        {"direction 0 1 0", "direction 0, 1, 0"},
        {"direction 0 1 0", "direction 0,1,0"},
        {"direction 0 1 0", "direction 0,0 1,0 0,0"},
    }));
    INFO(replacement);
    const Path motion = directory.write_file("a.amc", small_amc);
    const Path skeleton = directory.write_file("b.asf", replace_substring(small_asf, substring, replacement));
    CHECK(stimuli::read_amc(motion, skeleton).positions ==
          stimuli::read_amc(motion, directory.write_file("a.asf", small_asf)).positions);
}

TEST_CASE("An ASF direction with more than three values is rejected") {
    const TemporaryDirectory directory;
    const Path skeleton = directory.write_file("a.asf", replace_substring(small_asf, "0 1 0", "0,0, 1,0, 0,0"));
    CHECK_ERROR(InputError, stimuli::read_amc(directory.write_file("a.amc", small_amc), skeleton), "a.asf", "line 14",
                "direction");
}

TEST_CASE("An AMC file's own frame rate replaces the default") {
    const TemporaryDirectory directory;
    const Path skeleton = directory.write_file("a.asf", small_asf);
    CHECK(stimuli::read_amc(directory.write_file("a.amc", small_amc), skeleton).rate == 120);
    CHECK(stimuli::read_amc(directory.write_file("a.amc", ":SAMPLES-PER-SECOND 60\n" + small_amc), skeleton).rate ==
          60);
}

TEST_CASE("BVH position channels replace the offset, unless they are much shorter") {
    const TemporaryDirectory directory;
    const auto read_joint_position = [&](const std::string& channel_values) {
        const std::string text =
            "HIERARCHY ROOT Hips { OFFSET 0 50 0 CHANNELS 1 Yposition JOINT Spine { OFFSET 0 20 0 CHANNELS 3 "
            "Xposition Yposition Zposition } }\nMOTION Frames: 1 Frame Time: 0.1\n0 ";
        return stimuli::read_bvh(directory.write_file("a.bvh", text + channel_values)).at(0, 1);
    };
    CHECK(read_joint_position("1 19 0") == stimuli::Point(1, 19, 0));
    CHECK(read_joint_position("0 0 0") == stimuli::Point(0, 20, 0));
    CHECK(read_joint_position("1 0.5 0") == stimuli::Point(1, 20.5, 0));
}

TEST_CASE("Joints are found after any rig prefix") {
    const std::string prefix = GENERATE("", "mixamorig1", "mixamorig12:", "Bip02 ", "Character1_");
    stimuli::Capture capture{Matrix<double>::Zero(1, 42), 30, {"Armature", prefix + "Head"}, {-1, 0}};
    for (const char* side : {"Left", "Right"}) {
        for (const std::string_view part : {"Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"}) {
            capture.parents.push_back(part == "Arm" || part == "UpLeg" ? 0 : std::ssize(capture.names) - 1);
            capture.names.push_back(format_text("{}{}{}", prefix, side, part));
        }
    }
    CHECK(stimuli::find_skeleton_joints(capture) == stimuli::JointIndices{1, 2, 8, 3, 9, 4, 10, 5, 11, 6, 12, 7, 13});
}

TEST_CASE("A limb of length 0 is reported with its motion file") {
    const TemporaryDirectory directory;
    const Path file = directory.write_file("flat.npy", make_npy_bytes("(1, 13, 3)", std::vector<double>(39, 1)));
    CHECK_ERROR(InputError, stimuli::read_motion(file, {.rate = 30}), "flat.npy", "left upper arm", "length 0");
}

TEST_CASE("Every recorded trial gets a take, unless the design is balanced") {
    stimuli::ActionDesign design{.views = {0}, .takes = 2, .shape = {1, 4, 8, 8}};
    for (const char* actor : {"a", "a", "a", "b"}) {
        const Random random(Seed{1}, std::ssize(design.trials));
        design.trials.push_back(
            {"trial", stimuli::generate_motion(stimuli::Action::walk, {}, 8, 30, random, random), actor, "walk"});
    }
    CHECK(stimuli::action_set(design).actors.members() == std::vector<std::vector<Index>>{{0, 1, 2}, {3, 4}});
    design.is_balanced = true;
    CHECK(stimuli::action_set(design).actors.members() == std::vector<std::vector<Index>>{{0, 1}, {2, 3}});
}

}  // namespace
}  // namespace dorsal::test
