#pragma once

#include "dorsal/stimuli/capture.hpp"
#include "dorsal/stimuli/tokenizer.hpp"

// Acclaim's skeletons (ASF) and motions (AMC).

namespace dorsal::stimuli {
namespace detail {

/// Whether the only comma of `token` is between digits and there is no decimal point, as in "-0,25".
inline bool has_decimal_comma(std::string_view token) {
    const std::size_t comma = token.find(',');
    const auto is_digit = [&](std::size_t index) {
        return index < token.size() && std::isdigit(static_cast<unsigned char>(token[index])) != 0;
    };
    return comma == token.rfind(',') && !token.contains('.') && is_digit(comma - 1) && is_digit(comma + 1);
}

/// Reads an ASF or AMC file, and replaces comments and separating commas with spaces.
inline std::string read_acclaim_text(const Path& path) {
    std::string text = read_motion_text(path);
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end =
            std::min(text.find_first_of(text[start] == '#' ? "\r\n" : "# \t\r\n", start), text.size());
        const std::span token = std::span(text).subspan(start, end - start);
        if (text[start] == '#') {
            std::ranges::fill(token, ' ');
        } else if (!has_decimal_comma({token.begin(), token.end()})) {
            std::ranges::replace(token, ',', ' ');
        }
        start = std::max(end, start + 1);
    }
    return text;
}

struct AsfBone {
    std::string name;
    Point direction = Point::Zero();
    double length = 0;
    Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();  ///< The local frame of its rotations.
    std::vector<std::string> degrees_of_freedom{};       ///< Such as rx or TZ.
    Index parent = -1;
};

/// Parents come before their children.
struct AsfSkeleton {
    std::vector<AsfBone> bones{{"root"}};
    double angle_unit = degree;

    Index find_bone_index(std::string_view name) const {
        const auto it = std::ranges::find_if(bones, [&](const AsfBone& bone) { return bone.name == name; });
        if (it == bones.end()) fail("the skeleton has no bone \"{}\"", name.substr(0, 40));
        return it - bones.begin();
    }
};

inline AsfBone read_asf_bone(Tokenizer& tokenizer, double angle_unit) {
    AsfBone bone;
    while (!tokenizer.consume_if("end")) {
        if (tokenizer.consume_if("name")) {
            bone.name = tokenizer.read_token();
        } else if (tokenizer.consume_if("direction")) {
            bone.direction = tokenizer.read_point();
            tokenizer.expect_line_end("a direction");
        } else if (tokenizer.consume_if("length")) {
            bone.length = tokenizer.read_number();
            tokenizer.expect_line_end("a length");
        } else if (tokenizer.consume_if("axis")) {
            const Point angles = tokenizer.read_point() * angle_unit;
            for (const char character : tokenizer.read_token())
                bone.axes = make_axis_rotation(parse_axis(character), angles[parse_axis(character)]) * bone.axes;
        } else if (tokenizer.consume_if("dof")) {
            bone.degrees_of_freedom = tokenizer.read_line();
        } else {
            tokenizer.read_token();
            tokenizer.read_line();
        }
    }
    return bone;
}

inline AsfSkeleton read_asf(const Path& path) {
    Tokenizer tokenizer(read_acclaim_text(path));
    AsfSkeleton unordered_skeleton;
    std::string section;
    while (!tokenizer.consume_if(":hierarchy")) {
        if (tokenizer.peek_token().empty())
            fail("the file has no :hierarchy section; it is truncated or not an ASF skeleton");
        if (tokenizer.peek_token().starts_with(':')) section = tokenizer.peek_token();
        if (section == ":units" && tokenizer.consume_if("angle")) {
            unordered_skeleton.angle_unit = tokenizer.consume_if("rad") || tokenizer.consume_if("radians") ? 1 : degree;
        } else if (section == ":root" && tokenizer.consume_if("order")) {
            unordered_skeleton.bones[0].degrees_of_freedom = tokenizer.read_line();
        } else if (section == ":bonedata" && tokenizer.consume_if("begin")) {
            if (std::ssize(unordered_skeleton.bones) == Capture::max_joint_count)
                fail("a skeleton may have at most {} bones", Capture::max_joint_count);
            unordered_skeleton.bones.push_back(read_asf_bone(tokenizer, unordered_skeleton.angle_unit));
        } else {
            tokenizer.read_token();
            tokenizer.read_line();
        }
    }
    AsfSkeleton skeleton{{unordered_skeleton.bones[0]}, unordered_skeleton.angle_unit};
    tokenizer.expect_token("begin");
    while (!tokenizer.consume_if("end")) {
        const Index parent = skeleton.find_bone_index(tokenizer.read_token());
        for (const std::string& child : tokenizer.read_line()) {
            if (skeleton.bones.size() == unordered_skeleton.bones.size())
                fail("the hierarchy lists a bone twice: \"{}\" exceeds the {} defined bones", child.substr(0, 40),
                     unordered_skeleton.bones.size());
            skeleton.bones.push_back(unordered_skeleton.bones[unordered_skeleton.find_bone_index(child)]);
            skeleton.bones.back().parent = parent;
        }
    }
    return skeleton;
}

/// Reads the lines of one frame, and appends each bone's origin to `values`.
inline void read_amc_frame(Tokenizer& tokenizer, const AsfSkeleton& skeleton, std::vector<double>& values) {
    const std::vector<AsfBone>& bones = skeleton.bones;
    std::vector<Eigen::Matrix3d> rotations(bones.size(), Eigen::Matrix3d::Identity());
    std::vector<Point> origins(bones.size(), Point::Zero());
    auto missing_count =
        std::count_if(bones.begin(), bones.end(), [](const AsfBone& bone) { return !bone.degrees_of_freedom.empty(); });
    for (; !tokenizer.peek_token().empty() && std::isdigit(static_cast<unsigned char>(tokenizer.peek_token()[0])) == 0;
         --missing_count) {
        const Index bone_index = skeleton.find_bone_index(tokenizer.read_token());
        for (const std::string& channel : bones[bone_index].degrees_of_freedom) {
            const double value = tokenizer.read_number();
            if (channel.size() != 2) continue;  // A bone's stretch is ignored.
            const Index axis = parse_axis(channel[1]);
            if (channel[0] == 'r' || channel[0] == 'R') {
                rotations[bone_index] = make_axis_rotation(axis, value * skeleton.angle_unit) * rotations[bone_index];
            } else {
                origins[bone_index][axis] = value;
            }
        }
    }
    if (missing_count > 0) tokenizer.fail_unexpected_token("another bone's angles");
    for (std::size_t bone_index = 0; bone_index < bones.size(); ++bone_index) {
        const AsfBone& bone = bones[bone_index];
        rotations[bone_index] = bone.axes * rotations[bone_index] * bone.axes.transpose();
        if (bone.parent >= 0) {
            const AsfBone& parent = bones[bone.parent];
            origins[bone_index] += origins[bone.parent] + rotations[bone.parent] * parent.direction * parent.length;
            rotations[bone_index] = rotations[bone.parent] * rotations[bone_index];
        }
        values.insert(values.end(), origins[bone_index].begin(), origins[bone_index].end());
    }
}

}  // namespace detail

/// `rate` applies unless the file has a :SAMPLES-PER-SECOND line. Most of the Carnegie Mellon database is at 120.
inline Capture read_amc(const Path& path, const Path& skeleton_path, double rate = 120) {
    detail::AsfSkeleton skeleton =
        with_error_context(skeleton_path.string(), [&] { return detail::read_asf(skeleton_path); });
    Capture capture{{}, rate};
    for (const detail::AsfBone& bone : skeleton.bones) {
        capture.names.push_back(bone.name);
        capture.parents.push_back(bone.parent);
    }
    with_error_context(path.string(), [&] {
        detail::Tokenizer tokenizer(detail::read_acclaim_text(path));
        while (tokenizer.peek_token().starts_with(':')) {
            if (tokenizer.consume_if(":degrees")) {
                skeleton.angle_unit = degree;
            } else if (tokenizer.consume_if(":radians")) {
                skeleton.angle_unit = 1;
            } else if (tokenizer.consume_if(":samples-per-second")) {
                capture.rate = tokenizer.read_number();
            } else {
                tokenizer.read_line();
            }
        }
        std::vector<double> values;
        do {
            if (std::ssize(values) > Capture::max_value_count)
                fail("the file has too many frames: the limit is {} coordinates", Capture::max_value_count);
            tokenizer.read_number();
            detail::read_amc_frame(tokenizer, skeleton, values);
        } while (!tokenizer.peek_token().empty());
        const Index column_count = 3 * std::ssize(skeleton.bones);
        capture.positions = matrix_view(values.data(), std::ssize(values) / column_count, column_count);
    });
    return capture;
}

}  // namespace dorsal::stimuli
