#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/analysis/video_files.hpp"
#include "dorsal/io/manifest.hpp"
#include "dorsal/models/learned_settings.hpp"
#include "dorsal/store/duplicates.hpp"
#include "dorsal/store/npy.hpp"

namespace dorsal::analysis {

/// Probes every file of `manifest`, reporting progress and suppressing FFmpeg's log.
inline std::vector<video::VideoInfo> probe_manifest(const Manifest& manifest, const ExecutionContext& context) {
    context.with_backend([](const auto&) {});  // Probing is slow, so an unavailable device is reported first.
    video::silence_ffmpeg();
    return video::probe(manifest.files(), context.progress, context.threads);
}

/// Rejects duplicate clips, for a manifest whose rows are scored or split into folds.
inline void require_distinct_clips(const Manifest& manifest) {
    const std::vector<Path> files = manifest.files();
    with_error_context(manifest.get_path().string(), [&] { require_distinct_files(files, "clip"); });
}

/// Returns the videos of `manifest`. If it has a column `flow`, that names files of precomputed optical flow.
inline VideoSet open_manifest_videos(const Manifest& manifest, const ExecutionContext& context) {
    VideoSet videos = make_video_set(probe_manifest(manifest, context));
    if (!manifest.has_column("flow")) return videos;
    videos.open_rows = [manifest, open_rows = videos.open_rows](const ModelInput& input, Range rows,
                                                                const ClipTransform& transform) {
        std::vector<StreamInputs> inputs = open_rows(input, rows, transform);
        if (!has_flow_stream(input)) return inputs;
        const std::vector<Path> flow_files = manifest.files("flow");
        for (Index row = rows.begin; row < rows.end; ++row) {
            Clip& flow_clip = inputs[row - rows.begin].back();
            const Shape shape = flow_clip.shape;
            const Path& file = flow_files[row];
            flow_clip = video::make_precomputed_flow_clip(
                file.string(), [file] { return read_npy(file); }, shape.time, shape.height, shape.width);
        }
        return inputs;
    };
    return videos;
}

}  // namespace dorsal::analysis
