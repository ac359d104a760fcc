#pragma once

#include "dorsal/io/arrays.hpp"
#include "dorsal/io/manifest.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "dorsal/stimuli/amc.hpp"
#include "dorsal/stimuli/bvh.hpp"

// Reads motion capture in any supported format, selected by the file extension.

namespace dorsal::stimuli {

struct MotionOptions {
    Path skeleton{};       ///< For AMC. Default: the .asf in its directory named as its stem up to the first "_".
    double rate = 0;       ///< Frames per second. Required for arrays; overrides a file's own rate.
    std::string joints{};  ///< For arrays: the name of a joint preset, or 13 or 15 1-based joint numbers.
};

namespace detail {

inline JointIndices parse_joint_selection(const std::string& text) {
    std::istringstream in(text);
    JointIndices joint_selection;
    for (Index joint_number = 0; in >> joint_number;) joint_selection.push_back(joint_number - 1);
    return in.eof() && !joint_selection.empty() ? joint_selection
                                                : parse_joint_order(text.empty() ? "point-lights" : text);
}

/// Accepts frames x joints x 3, joints x 3 x frames (common in MATLAB), or frames x (joints * 3). Also accepts
/// `joint_count` rows per frame, each x y z, optionally followed by a confidence or preceded by the frame and joint.
inline Matrix<double> extract_joint_positions(const Array& array, Index joint_count) {
    const std::vector<Index> extents = array.extents;
    if (extents.size() == 3 && extents[2] != 3 && extents[1] == 3) return array.transposed({2, 0, 1}).rows();
    if ((extents.size() == 3 && extents[2] == 3) || (extents.size() == 2 && extents[1] > 5 && extents[1] % 3 == 0))
        return array.rows();
    if (extents.size() != 2 || extents[1] < 3 || extents[1] > 5)
        fail("joint positions must have shape frames x joints x 3; got {}", array.shape());
    if (extents[0] % joint_count != 0)
        fail("the row count, {}, is not a multiple of the joint count, {}", extents[0], joint_count);
    const Matrix<double> points = array.rows().middleCols(extents[1] == 5 ? 2 : 0, 3);
    return matrix_view(points.data(), extents[0] / joint_count, 3 * joint_count);
}

/// Throws if the two ends of a limb's bone coincide in every pose, since retargeting needs the bone's direction.
inline void require_limb_lengths(const Motion& motion) {
    for (const auto& [end_joint, bone_name] : {std::pair(joint::elbow, "upper arm"), std::pair(joint::wrist, "forearm"),
                                               std::pair(joint::knee, "thigh"), std::pair(joint::ankle, "shin")}) {
        for (const Index side : {0, 1}) {
            const auto has_zero_length = [end = end_joint + side](const Pose& pose) {
                return pose.col(end) == pose.col(end - 2);
            };
            if (std::ranges::all_of(motion.poses, has_zero_length))
                fail("the {} {} has length 0 in every frame", side == 0 ? "left" : "right", bone_name);
        }
    }
}

inline Path get_skeleton_path(const Path& amc_path, const Path& explicit_path) {
    const std::string stem = amc_path.stem().string();
    return explicit_path.empty() ? amc_path.parent_path() / (stem.substr(0, stem.find('_')) + ".asf") : explicit_path;
}

/// Returns an empty path if `row` specifies no skeleton.
inline Path get_skeleton_cell(const Manifest& manifest, Index row) {
    const std::string skeleton = manifest.get_cell(row, "skeleton");
    return skeleton.empty() ? Path() : manifest.get_path().parent_path() / skeleton;
}

}  // namespace detail

inline Motion read_motion(const ArraySource& source, const MotionOptions& options = {}) {
    const std::string extension = dorsal::detail::get_lowercase_extension(source.path);
    Capture capture;
    JointIndices joint_selection;
    if (extension == ".bvh") {
        capture = read_bvh(source.path);
    } else if (extension == ".amc") {
        capture = read_amc(source.path, detail::get_skeleton_path(source.path, options.skeleton));
    } else {
        if (extension == ".c3d" || extension == ".fbx")
            fail("{}: the {} format is not supported; export BVH, or an array of joint positions", source.name,
                 extension);
        const Array array = read_array(source);
        with_error_context(source.name, [&] {
            if (options.rate == 0) fail("the frame rate must be given for an array of joint positions");
            joint_selection = detail::parse_joint_selection(options.joints);
            const bool is_kinect = options.joints == "kinect" || options.joints == "msr-action3d";
            capture.positions = detail::extract_joint_positions(
                array, is_kinect ? 20 : std::max<Index>(*std::ranges::max_element(joint_selection) + 1, 1));
            if (options.joints.empty() && capture.joints() != joint::lights)
                fail("the array has {} joints, so their order must be given", capture.joints());
        });
    }
    if (options.rate != 0) capture.rate = options.rate;
    return with_error_context(source.name, [&] {
        Motion motion = convert_to_motion(capture, joint_selection);
        detail::require_limb_lengths(motion);
        return motion;
    });
}

/// Reads a manifest with the columns `file`, `actor` and `action`, and any of `class`, `skeleton`, `fps`, `joints` and
/// `event_frame`, which may have empty cells.
inline std::vector<Trial> read_motion_trials(const Path& path) {
    const Manifest manifest(path);
    const std::vector<Path> files = manifest.files();
    const Labels actors = manifest.labels("actor");
    const Labels actions = manifest.labels("action");
    std::vector<Trial> trials;
    for (Index row = 0; row < manifest.size(); ++row) {
        const auto parse_optional_number = [&](const char* column) {
            const std::optional<double> value = dorsal::detail::parse_numeric_cell(manifest.get_cell(row, column));
            if (!value)
                fail(R"({}: column "{}" contains "{}", which is not a number)", path.string(), column,
                     manifest.get_cell(row, column));
            return std::isnan(*value) ? std::nullopt : value;
        };
        Trial trial{
            files[row].string(),
            read_motion(files[row], {detail::get_skeleton_cell(manifest, row), parse_optional_number("fps").value_or(0),
                                     manifest.get_cell(row, "joints")}),
            actors.name_of(row), actions.name_of(row), manifest.get_cell(row, "class")};
        if (const auto event = parse_optional_number("event_frame"))
            trial.event = (*event - static_cast<double>(trial.motion.first_frame)) / trial.motion.rate;
        trials.push_back(std::move(trial));
    }
    return trials;
}

/// Returns every file that read_motion_trials reads for `path`: the manifest, the motions and their skeletons.
inline std::vector<Path> list_motion_files(const Path& path) {
    const Manifest manifest(path);
    const std::vector<Path> motions = manifest.files();
    std::vector<Path> files{path};
    for (Index row = 0; row < manifest.size(); ++row) {
        const Path motion = ArraySource(motions[row]).path;
        files.push_back(motion);
        if (dorsal::detail::get_lowercase_extension(motion) == ".amc")
            files.push_back(detail::get_skeleton_path(motion, detail::get_skeleton_cell(manifest, row)));
    }
    return files;
}

}  // namespace dorsal::stimuli
