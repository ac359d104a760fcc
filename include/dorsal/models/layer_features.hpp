#pragma once

#include "dorsal/core/matrix.hpp"
#include "dorsal/models/stream_inputs.hpp"

namespace dorsal {

enum class SpatialPooling { maximum, mean, median, keep };
enum class WindowPooling { mean, maximum, concatenate };

inline const std::vector<std::string> spatial_pooling_names{"max", "mean", "median", "keep"};
inline const std::vector<std::string> window_pooling_names{"mean", "max", "concatenate"};

struct LayerFeatureOptions {
    std::vector<std::string> layers{};  ///< Empty selects every named layer.
    SpatialPooling space = SpatialPooling::maximum;
    WindowPooling windows = WindowPooling::mean;  ///< `concatenate` requires equal window counts in all videos.
    Index batch = 16;
    Progress progress{};
};

namespace detail {

/// Reduces `values` from time x cells x channels to time x channels.
template <class T>
std::vector<T> pool_over_space(std::vector<T> values, const Shape& shape, SpatialPooling pooling) {
    const Index cell_count = shape.height * shape.width;
    if (pooling == SpatialPooling::keep || cell_count == 1) return values;
    std::vector<T> pooled(shape.time * shape.channels);
    for (Index frame = 0; frame < shape.time; ++frame) {
        const auto map = matrix_view(&values[frame * shape.get_frame_size()], cell_count, shape.channels);
        Eigen::Map<Matrix<T>> result(&pooled[frame * shape.channels], 1, shape.channels);
        if (pooling == SpatialPooling::median) {
            Matrix<T> channels_by_cells = map.transpose();
            for (Index channel = 0; channel < shape.channels; ++channel) {
                T* channel_values = &channels_by_cells(channel, 0);
                std::nth_element(channel_values, channel_values + cell_count / 2, channel_values + cell_count);
                result(0, channel) = (channel_values[cell_count / 2] +
                                      *std::max_element(channel_values, channel_values + (cell_count + 1) / 2)) /
                                     2;
            }
            continue;
        }
        Matrix<double> accumulator = map.row(0).template cast<double>();
        for (Index cell = 1; cell < cell_count; ++cell) {
            if (pooling == SpatialPooling::mean) accumulator += map.row(cell).template cast<double>();
            if (pooling == SpatialPooling::maximum)
                accumulator = accumulator.cwiseMax(map.row(cell).template cast<double>());
        }
        result =
            (accumulator / (pooling == SpatialPooling::mean ? static_cast<double>(cell_count) : 1)).template cast<T>();
    }
    return pooled;
}

/// The read state of a video whose windows are read in order.
struct VideoCursor {
    Index video;
    Index frame_count;
    Index window_count;
    std::vector<ClipWindow> streams;
    Range batch_windows{};        ///< The video's windows in the current batch.
    Index first_batch_index = 0;  ///< The batch index of the first of them.
};

/// Divides a batch of `batch_size` windows among the videos of `cursors`, and reads them in parallel.
template <class T, class B>
Maps<B, T> read_next_batch(const B& backend, const LearnedModel& model, std::vector<VideoCursor>& cursors,
                           Index batch_size) {
    const std::vector<InputModality> modalities = model.get_modalities();
    Index window_total = 0;
    for (std::size_t index = 0; index < cursors.size(); ++index) {
        VideoCursor& cursor = cursors[index];
        cursor.batch_windows = {
            cursor.batch_windows.end,
            std::min(cursor.window_count, cursor.batch_windows.end + (batch_size - window_total) /
                                                                         static_cast<Index>(cursors.size() - index))};
        cursor.first_batch_index = window_total;
        window_total += cursor.batch_windows.size();
    }
    Maps<B, T> maps(modalities.size());
    for (std::size_t stream = 0; stream < modalities.size(); ++stream) {
        for (Index batch_index = 0; batch_index < window_total; ++batch_index)
            maps[stream].layout.append(model.get_input_shape(modalities[stream]));
        maps[stream].values = backend.template allocate<T>(maps[stream].layout.size());
    }
    parallel_for(backend.threads, std::ssize(cursors) * std::ssize(modalities), [&](Index item, Index) {
        VideoCursor& cursor = cursors[item / std::ssize(modalities)];
        const Index stream = item % std::ssize(modalities);
        std::vector<float> input(model.get_input_shape(modalities[stream]).size());
        for (Index window = cursor.batch_windows.begin; window < cursor.batch_windows.end; ++window) {
            const Index first_frame = model.get_window_start(cursor.frame_count, model.frames, window);
            model.prepare_input(modalities[stream],
                                cursor.streams[stream].read(model.get_frame_range(modalities[stream], first_frame)),
                                input);
            upload_clip<T>(backend, input, maps[stream],
                           cursor.first_batch_index + window - cursor.batch_windows.begin);
        }
    });
    return maps;
}

}  // namespace detail

/// Throws unless the windows of `videos` can be concatenated into rows of one length.
inline void require_equal_window_counts(const LearnedModel& model, const std::vector<StreamInputs>& videos) {
    const auto count_windows = [&](const StreamInputs& video) {
        return model.count_windows(video[0].shape.time, model.frames);
    };
    for (const StreamInputs& video : videos) {
        if (count_windows(video) != count_windows(videos[0]))
            fail("concatenation requires equal window counts, but {} has {} and {} has {}; use the mean over windows",
                 video[0].name, count_windows(video), videos[0][0].name, count_windows(videos[0]));
    }
}

/// Returns each named layer's activations, with one row per video, from a single pass. A video is split into
/// consecutive windows, the last of which ends at its last frame. Each layer is pooled over space, preserving its
/// frames and channels, and then combined over the windows.
template <class B, class T>
std::vector<std::pair<std::string, Matrix<T>>> layer_features(const Network<B, T>& network, const LearnedModel& model,
                                                              const std::vector<StreamInputs>& videos,
                                                              const LayerFeatureOptions& options = {}) {
    validate_stream_inputs(model, videos);
    if (options.batch < 1) fail("the batch size must be at least 1; got {}", options.batch);
    const B& backend = network.backend();
    const std::vector<std::string> names = options.layers.empty() ? network.get_layer_names() : options.layers;
    const auto count_windows = [&](Index video) {
        return model.count_windows(videos[video][0].shape.time, model.frames);
    };
    const bool concatenates = options.windows == WindowPooling::concatenate;
    if (concatenates) require_equal_window_counts(model, videos);
    Index total_window_count = 0;
    for (Index video = 0; video < std::ssize(videos); ++video) total_window_count += count_windows(video);
    std::vector<std::pair<std::string, Matrix<T>>> features;
    features.reserve(names.size());
    for (const std::string& name : names) features.emplace_back(name, Matrix<T>());
    std::vector<detail::VideoCursor> cursors;
    Index opened_count = 0;
    Index processed_window_count = 0;
    while (processed_window_count < total_window_count) {
        options.progress.update("Extracting features", processed_window_count, total_window_count);
        for (; opened_count < std::ssize(videos) && std::ssize(cursors) < options.batch; ++opened_count)
            cursors.push_back({opened_count, videos[opened_count][0].shape.time, count_windows(opened_count),
                               std::vector<ClipWindow>(videos[opened_count].begin(), videos[opened_count].end())});
        const RunResult<B, T> result =
            network.run(detail::read_next_batch<T>(backend, model, cursors, options.batch), {.keep = names});
        for (auto& [name, rows] : features) {
            const auto& map = result.kept.at(name)[0];
            const Shape shape = map.layout.shape_of(0);
            const Index feature_count =
                options.space == SpatialPooling::keep ? shape.size() : shape.time * shape.channels;
            if (processed_window_count == 0)
                rows.setZero(std::ssize(videos), feature_count * (concatenates ? count_windows(0) : 1));
            parallel_for(backend.threads, std::ssize(cursors), [&, &feature_matrix = rows](Index index, Index) {
                const detail::VideoCursor& cursor = cursors[index];
                for (Index window = cursor.batch_windows.begin; window < cursor.batch_windows.end; ++window) {
                    std::vector<T> values(shape.size());
                    backend.download(map.values,
                                     (cursor.first_batch_index + window - cursor.batch_windows.begin) * shape.size(),
                                     std::span<T>(values));
                    values = detail::pool_over_space(std::move(values), shape, options.space);
                    const auto pooled = matrix_view(values.data(), 1, feature_count);
                    auto row = feature_matrix.row(cursor.video)
                                   .segment(concatenates ? window * feature_count : 0, feature_count);
                    if (concatenates || window == 0) {
                        row = pooled;
                    } else if (options.windows == WindowPooling::maximum) {
                        row = row.cwiseMax(pooled);
                    } else {
                        // A window is weighted by its new frames, because the last one may overlap its predecessor.
                        const Index covered_frame_count = std::min((window + 1) * model.frames, cursor.frame_count);
                        const auto new_frame_count = static_cast<double>(covered_frame_count - window * model.frames);
                        row +=
                            (pooled - row) / static_cast<T>(static_cast<double>(covered_frame_count) / new_frame_count);
                    }
                }
            });
        }
        processed_window_count += result.output[0].layout.clips();
        std::erase_if(
            cursors, [](const detail::VideoCursor& cursor) { return cursor.batch_windows.end == cursor.window_count; });
    }
    options.progress.update("Extracting features", total_window_count, total_window_count);
    return features;
}

}  // namespace dorsal
