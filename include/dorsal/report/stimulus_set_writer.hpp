#pragma once

#include "dorsal/core/progress.hpp"
#include "dorsal/io/csv.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "dorsal/video/encoder.hpp"

namespace dorsal {

/// Writes a video of each clip, then manifest.csv with their labels and dot statistics. Returns the file stems, which
/// are numbered so that labels never become paths. Throws if another run is writing `output_directory`.
inline std::vector<std::string> write_stimulus_set(const Path& output_directory, const stimuli::ActionSet& set,
                                                   double frame_rate, int threads = get_default_thread_count(),
                                                   const Progress& progress = {}) {
    const Path manifest_path = output_directory / "manifest.csv";
    require_writable(manifest_path);
    std::filesystem::create_directories(std::filesystem::absolute(manifest_path).parent_path());
    const DirectoryLock lock(output_directory / ".");
    if (lock.try_lock_exclusive() == DirectoryLock::Status::contended)
        fail<FileError>("{}: another run is writing this directory; wait for it, or specify another --out",
                        output_directory.string());
    // After an interruption, a previous manifest would mislabel the videos that have been replaced.
    std::filesystem::remove(manifest_path);
    std::vector<std::string> names(set.clips.size());
    std::vector<std::vector<std::string>> rows(
        set.clips.size() + 1, {"file", "actor", "action", "class", "view", "dot_speed", "dot_scatter"});
    const std::size_t digit_count = std::to_string(set.clips.size()).size();
    parallel_for_with_progress(threads, std::ssize(set.clips), progress, "Rendering", [&](Index clip) {
        names[clip] = format_text("clip_{:0{}}", clip + 1, digit_count);
        write_atomically(
            {video::make_video_file(output_directory / (names[clip] + ".mp4"), set.clips[clip], frame_rate)});
        const auto [speed, scatter] = stimuli::compute_dot_statistics(set.scene_factories[clip]());
        rows[clip + 1] = {names[clip] + ".mp4",        set.actors.name_of(clip), set.actions.name_of(clip),
                          set.kinds.name_of(clip),     set.views.name_of(clip),  format_text("{:g}", speed),
                          format_text("{:g}", scatter)};
    });
    write_atomically({make_csv_file(manifest_path, rows)});
    return names;
}

}  // namespace dorsal
