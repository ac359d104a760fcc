#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/stimuli/motion.hpp"

namespace dorsal::stimuli {

/// An orthographic view of a figure at the origin.
struct Camera {
    double azimuth = 0;  ///< In degrees: 0 faces the figure, 90 sees it heading right, 180 sees its back.
    double view_height_metres = 2.5;
    double shift = 0;         ///< Of the figure to the right, in metres.
    double elevation = 0;     ///< In degrees, looking down.
    float background = 0.1F;  ///< Behind an avatar. Point lights are white on black.

    /// Returns `pose` in camera coordinates: metres from the image centre to the right, down, and toward the viewer.
    Pose view(Pose pose) const {
        pose.row(1).array() -= 1.17;
        pose = Eigen::AngleAxisd(elevation * degree, Point::UnitX()) * make_yaw_rotation(azimuth * degree) * pose;
        pose.row(0).array() += shift;
        pose.row(1) *= -1;
        return pose;
    }
};

enum class Display { avatar, points };

inline constexpr std::array<std::string_view, 2> display_names{"avatar", "points"};

struct Scene {
    Body body;
    Motion motion;
    Camera camera{};
};

namespace detail {

struct Capsule {
    Point from;
    Point to;
    double radius;
    Colour colour;
    double stripe_contrast = 0;
    bool is_shaded = true;
};

inline std::vector<Capsule> make_avatar_capsules(const Body& body, const Pose& pose) {
    using namespace joint;
    const double unit = body.height / 100;
    const double girth_unit = unit * body.girth;
    const auto interpolate_joints = [&](Index from, Index to, double fraction) {
        return Point(pose.col(from) + fraction * (pose.col(to) - pose.col(from)));
    };
    const Point crown = interpolate_joints(head, nose, -0.2) + 0.08 * (pose.col(head) - pose.col(neck));
    std::vector<Capsule> capsules{{pose.col(hip), pose.col(hip + 1), 5 * girth_unit, body.trousers},
                                  {pose.col(shoulder), pose.col(shoulder + 1), 3.3 * girth_unit, body.shirt},
                                  {pose.col(neck), pose.col(head), 2.6 * unit, body.skin},
                                  {pose.col(head), pose.col(head), 5.8 * unit, body.skin},
                                  {crown, crown, 5.6 * unit, body.hair},
                                  {pose.col(nose), pose.col(nose), 1.3 * unit, body.skin}};
    for (const Index side : {0, 1}) {
        const Point chest = interpolate_joints(neck, shoulder + side, 0.3) + 0.15 * (pose.col(pelvis) - pose.col(neck));
        const Point waist = interpolate_joints(pelvis, hip + side, 0.4) + 0.15 * (pose.col(neck) - pose.col(pelvis));
        const auto add_bone = [&](Index from, Index to, double radius, const Colour& colour) {
            capsules.push_back({pose.col(from + side), pose.col(to + side), radius, colour});
        };
        capsules.push_back({chest, waist, 5.6 * girth_unit, body.shirt, body.stripe_contrast});
        add_bone(shoulder, elbow, 2.8 * girth_unit, body.shirt);
        add_bone(elbow, wrist, 2.2 * girth_unit, body.has_long_sleeves ? body.shirt : body.skin);
        add_bone(wrist, wrist, 2.9 * unit, body.skin);
        add_bone(hip, knee, 4.4 * girth_unit, body.trousers);
        add_bone(knee, ankle, 3.1 * girth_unit, body.has_shorts ? body.skin : body.trousers);
        add_bone(ankle, toe, 2.4 * unit, body.shoes);
    }
    return capsules;
}

/// Rasterises `capsule`, in pixel coordinates, with frontal lighting and antialiasing. `depths` is the z-buffer, in
/// which larger values are nearer.
inline void rasterise_capsule(const Capsule& capsule, const Shape& shape, std::span<float> frame,
                              std::vector<float>& depths) {
    const Eigen::Vector2d start = capsule.from.head<2>();
    const Eigen::Vector2d segment = capsule.to.head<2>() - start;
    const Eigen::Vector2d projection_axis = segment / std::max(segment.squaredNorm(), 1e-9);
    const double radius = capsule.radius;
    const auto get_pixel_range = [&](Index axis, Index extent) {
        const auto [low, high] = std::minmax(capsule.from[axis], capsule.to[axis]);
        return Range{std::lround(low - radius) - 1, std::lround(high + radius) + 2}.within({0, extent});
    };
    const Range rows = get_pixel_range(1, shape.height);
    const Range columns = get_pixel_range(0, shape.width);
    const Colour colour =
        shape.channels == 3 ? capsule.colour : Colour::Constant((capsule.colour * Colour(0.299, 0.587, 0.114)).sum());
    for (Index y = rows.begin; y < rows.end; ++y) {
        for (Index x = columns.begin; x < columns.end; ++x) {
            const Eigen::Vector2d offset = Eigen::Vector2d(static_cast<double>(x), static_cast<double>(y)) - start;
            const double fraction = std::clamp(offset.dot(projection_axis), 0.0, 1.0);
            const double squared_distance = (offset - fraction * segment).squaredNorm();
            if (squared_distance >= (radius + 0.5) * (radius + 0.5)) continue;
            const double surface_height = std::sqrt(std::max(radius * radius - squared_distance, 0.0));
            const double surface_depth =
                capsule.from.z() + fraction * (capsule.to.z() - capsule.from.z()) + surface_height;
            float& depth = depths[y * shape.width + x];
            const double edge_coverage = std::min(radius + 0.5 - std::sqrt(squared_distance), 1.0);
            const double coverage = edge_coverage * std::clamp(surface_depth - depth + 0.5, 0.0, 1.0);
            if (capsule.is_shaded && edge_coverage > 0.5) depth = std::max(depth, static_cast<float>(surface_depth));
            double intensity = capsule.is_shaded ? 0.55 + 0.45 * surface_height / radius : 1;
            if (capsule.stripe_contrast > 0)
                intensity *= 1 - capsule.stripe_contrast * std::pow(std::sin(12 * offset.dot(projection_axis)), 2);
            for (Index channel = 0; channel < shape.channels; ++channel) {
                float& pixel = frame[(y * shape.width + x) * shape.channels + channel];
                pixel += static_cast<float>(coverage * (intensity * colour[channel] - pixel));
            }
        }
    }
}

}  // namespace detail

/// Draws one frame, in grey for one channel and in colour for three.
inline void render(const Body& body, const Pose& pose, const Camera& camera, Display display, const Shape& shape,
                   std::span<float> frame) {
    constexpr double light_radius = 0.028;
    const Pose camera_pose = camera.view(pose);
    std::vector<detail::Capsule> capsules;
    if (display == Display::avatar) capsules = detail::make_avatar_capsules(body, camera_pose);
    for (Index light = 0; display == Display::points && light < joint::lights; ++light)
        capsules.push_back({camera_pose.col(light), camera_pose.col(light), light_radius, Colour::Ones(), 0, false});
    const auto get_depth_key = [](const detail::Capsule& capsule) { return capsule.from.z() + capsule.to.z(); };
    std::ranges::stable_sort(capsules,
                             [&](const auto& a, const auto& b) { return get_depth_key(a) < get_depth_key(b); });
    std::ranges::fill(frame, display == Display::avatar ? camera.background : 0);
    std::vector<float> depths(shape.height * shape.width, -HUGE_VALF);
    const double scale = static_cast<double>(shape.height) / camera.view_height_metres;
    const Point image_centre(static_cast<double>(shape.width - 1) / 2, static_cast<double>(shape.height - 1) / 2, 0);
    for (const detail::Capsule& capsule : capsules)
        detail::rasterise_capsule({image_centre + scale * capsule.from, image_centre + scale * capsule.to,
                                   scale * capsule.radius, capsule.colour, capsule.stripe_contrast, capsule.is_shaded},
                                  shape, frame, depths);
}

/// Returns a clip that renders its frames on demand, one per pose.
inline Clip make_rendered_clip(std::string name, std::function<Scene()> make_scene, Display display,
                               const Shape& shape) {
    if (!shape.is_known() || shape.size() == 0 || (shape.channels != 1 && shape.channels != 3))
        fail("rendering requires a fully specified, non-empty shape with 1 or 3 channels; got {}", format_shape(shape));
    return {std::move(name), shape, [=, scene_factory = std::move(make_scene)]() -> FrameReader {
                return [=, scene = scene_factory(), frame_index = std::size_t{0}](std::span<float> frame) mutable {
                    render(scene.body, scene.motion.poses.at(frame_index), scene.camera, display, shape, frame);
                    ++frame_index;
                };
            }};
}

/// Statistics of the point lights in the image plane, in metres.
struct DotStatistics {
    double speed = 0;    ///< The mean displacement from one frame to the next.
    double scatter = 0;  ///< The mean distance from each frame's centroid.
};

inline DotStatistics compute_dot_statistics(const Scene& scene) {
    DotStatistics means;
    const auto frame_count = static_cast<double>(scene.motion.poses.size());
    Eigen::Matrix2Xd previous_dots;
    for (const Pose& pose : scene.motion.poses) {
        const Eigen::Matrix2Xd dots = scene.camera.view(pose).topLeftCorner<2, joint::lights>();
        means.scatter +=
            (dots.colwise() - Eigen::Vector2d(dots.rowwise().mean())).colwise().norm().mean() / frame_count;
        if (previous_dots.size() > 0) means.speed += (dots - previous_dots).colwise().norm().mean() / (frame_count - 1);
        previous_dots = dots;
    }
    return means;
}

}  // namespace dorsal::stimuli
