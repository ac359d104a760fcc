#pragma once

#include "dorsal/layers/extract.hpp"
#include "dorsal/models/stcnn_network.hpp"

// Low-level video features, for use as control models.

namespace dorsal {

/// The intended frame size of both baselines.
inline constexpr Shape baseline_frame_shape{.channels = 1, .height = 64, .width = 64};

/// Returns, for each clip, the mean frame of each of 8 temporal segments.
inline Matrix<float> compute_pixel_features(std::span<const Clip> clips, int threads = get_default_thread_count()) {
    constexpr Index segment_count = 8;
    const Index frame_size = clips.empty() ? 0 : clips[0].shape.get_frame_size();
    Matrix<float> features(std::ssize(clips), segment_count * frame_size);
    parallel_for(threads, features.rows(), [&](Index clip, Index) {
        if (clips[clip].shape.get_frame_size() != frame_size)
            fail("{} and {} must have the same frame size; got {} and {} values per frame", clips[clip].name,
                 clips[0].name, clips[clip].shape.get_frame_size(), frame_size);
        ClipWindow window(clips[clip]);
        for (Index segment_index = 0; segment_index < segment_count; ++segment_index) {
            const Range frame_range = partition_range(clips[clip].shape.time, segment_count, segment_index);
            const Index frame_count = std::max<Index>(frame_range.size(), 1);
            Matrix<double> sum = Matrix<double>::Zero(1, frame_size);
            for (Index frame = frame_range.begin; frame < frame_range.begin + frame_count; ++frame)
                sum += matrix_view(window.read({frame, frame + 1}).data(), 1, frame_size).cast<double>();
            features.row(clip).segment(segment_index * frame_size, frame_size) =
                (sum / static_cast<double>(frame_count)).cast<float>();
        }
    });
    return features;
}

/// Outputs the maximum over time of each of Conv1's moving Gabor responses, in each band and coarse spatial patch.
template <Backend B>
Network<B> make_motion_energy_network(const B& backend) {
    detail::NetworkBuilder<B> builder(backend);
    builder.add_first_stage({});
    builder.template add_named<"patches">(MaxPool<Region{.space = 7}, Stride{.space = 6}>{});
    builder.template add_named<"features">(MaxPool<Region{.time = whole}>{});
    return builder.build_network();
}

}  // namespace dorsal
