#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/layers/clip_runner.hpp"

namespace dorsal {

/// Returns the number of output values per clip. Throws, naming the clip, if one is rejected or has a different count.
template <class B, class T>
Index count_features(const Network<B, T>& network, std::span<const Clip> clips) {
    Index feature_total = 0;
    for (const Clip& clip : clips) {
        Index clip_feature_count = 0;
        for (const MapShape& map : network.infer_output_shapes({get_padded_shape(network, clip)}))
            clip_feature_count += map.shape.size();
        if (feature_total != 0 && clip_feature_count != feature_total) {
            fail(
                "{} and {} give different numbers of features ({} and {}); clips that differ in size or length require "
                "a layer that pools "
                "over all of space and time",
                clip.name, clips[0].name, clip_feature_count, feature_total);
        }
        feature_total = clip_feature_count;
    }
    return feature_total;
}

/// Returns one row per clip, in order: the concatenated output maps, each time x rows x columns x channels.
/// For an inner layer, pass `network.up_to("name")`.
template <class B, class T>
Matrix<T> extract(const Network<B, T>& network, std::span<const Clip> clips, const Progress& progress = {}) {
    Matrix<T> features(std::ssize(clips), count_features(network, clips));
    std::vector<T> staging_buffer;
    const auto fill_rows = [&](std::span<const Index> rows, const Maps<B, T>& output) {
        std::vector<Index> column_offsets(rows.size());
        for (const auto& map : output) {
            // Each download synchronises with the backend, so a small map is staged in one. A large map is not copied
            // twice.
            constexpr Index max_staged_values = Index{1} << 23;
            staging_buffer.resize(map.layout.size() <= max_staged_values ? map.layout.size() : 0);
            if (!staging_buffer.empty()) network.backend().download(map.values, 0, std::span<T>(staging_buffer));
            parallel_for(network.backend().threads, std::ssize(rows), [&](Index batch_index, Index) {
                const Index offset = map.layout.frame_offsets[batch_index] * map.layout.get_frame_size();
                const std::span<T> row(&features(rows[batch_index], column_offsets[batch_index]),
                                       map.layout.shape_of(batch_index).size());
                if (staging_buffer.empty()) {
                    network.backend().download(map.values, offset, row);
                } else {
                    std::copy_n(staging_buffer.data() + offset, row.size(), row.begin());
                }
                column_offsets[batch_index] += std::ssize(row);
            });
        }
    };
    ClipRunner<B, T>(network, clips).run_batches(fill_rows, progress, "Extracting features");
    return features;
}

}  // namespace dorsal
