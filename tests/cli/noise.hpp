#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/io.hpp"
#include "support/program.hpp"

// Seeded inputs without signal.

namespace dorsal::test {

inline Array make_noise_array(std::vector<Index> extents, Random& random) {
    std::vector<double> values(dorsal::detail::count_elements(extents));
    for (double& value : values) value = random.normal();
    return {std::move(extents), std::move(values)};
}

/// Uniform noise in cells of 4 x 4 pixels, as grey frames of 56 x 56.
inline std::vector<std::string> make_noise_frames(Index frame_count, Random& random) {
    constexpr Index side = 56;
    std::vector<std::string> frames(frame_count, std::string(side * side, '\0'));
    for (std::string& frame : frames) {
        for (Index y = 0; y < side; ++y) {
            for (Index x = 0; x < side; ++x) {
                const bool starts_cell = y % 4 == 0 && x % 4 == 0;
                frame[y * side + x] =
                    starts_cell ? static_cast<char>(random.generate_index(256)) : frame[y / 4 * 4 * side + x / 4 * 4];
            }
        }
    }
    return frames;
}

inline void write_grey_video(const TemporaryDirectory& directory, const std::string& name,
                             const std::vector<std::string>& frames) {
    directory.write_file(name, "YUV4MPEG2 W56 H56 F25:1 Ip A1:1 Cmono\nFRAME\n" + join(frames, "FRAME\n"));
}

/// clips.csv and its independent clips: 4 views of 3 actions by each actor.
inline void write_noise_clips(const TemporaryDirectory& directory, Index actor_count, Seed seed = {}) {
    Random random(seed);
    std::string manifest = "file,actor,action,view\n";
    for (Index clip = 0; clip < 12 * actor_count; ++clip) {
        write_grey_video(directory, format_text("c{}.y4m", clip), make_noise_frames(12, random));
        manifest += format_text("c{}.y4m,{},{},{}\n", clip, clip / 12, clip / 4 % 3, clip % 4);
    }
    directory.write_file("clips.csv", manifest);
}

inline Rdm make_noise_rdm(Index condition_count, Random& random) {
    std::vector<double> values(condition_count * (condition_count - 1) / 2);
    for (double& value : values) value = random.uniform();
    return Rdm(values);
}

}  // namespace dorsal::test
