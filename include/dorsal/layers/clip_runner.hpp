#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/core/progress.hpp"
#include "dorsal/layers/network.hpp"

namespace dorsal {

/// Returns the shape of `clip`, padded in time to the network's minimum length by repeating the last frame.
/// Throws an error that names the clip and the layer if the network rejects the clip.
template <class B, class T>
Shape get_padded_shape(const Network<B, T>& network, const Clip& clip) {
    constexpr Index max_padded_frame_count = 4096;
    return with_error_context(clip.name, [&] {
        if (!clip.shape.is_known())
            fail("the clip's shape must have no dynamic extent; got {}", format_shape(clip.shape));
        for (Shape shape = clip.shape;; ++shape.time) {
            try {
                network.infer_output_shapes({shape});
                return shape;
            } catch (const detail::ShapeError& error) {
                if (error.fault == Fault::window_too_large || error.fault == Fault::too_small_to_downsample) {
                    fail("frames of {} x {} pixels are too small for the model: {}", shape.width, shape.height,
                         error.what());
                }
                if (error.fault != Fault::window_too_long || shape.time > max_padded_frame_count) throw;
            }
        }
    });
}

/// Runs a network on clips of any size and length within the backend's memory budget. Clips with the same frame size
/// share batches. A clip that is too long for a batch is streamed in overlapping chunks.
template <class B, class T>
class ClipRunner {
public:
    /// Receives a clip's index, the output of its batch, and its index in that batch. The clip order is unspecified.
    using Sink = std::function<void(Index clip, const Maps<B, T>& output, Index batch_index)>;

    /// Receives the index of each clip of a batch, and the batch's output.
    using BatchSink = std::function<void(std::span<const Index> clips, const Maps<B, T>& output)>;

    /// Validates every clip, so that an invalid one is reported before any computation.
    ClipRunner(const Network<B, T>& network, std::span<const Clip> clips)
        : backend_(network.backend()), clips_(clips), steps_(detail::fuse_steps(network.steps(), {}, cache_.get())) {
        network.require_parameters();
        for (const Clip& clip : clips) shapes_.push_back(get_padded_shape(network, clip));
    }

    void run(const Sink& sink, const Progress& progress, std::string_view task) const {
        const auto visit_clips = [&](std::span<const Index> clips, const Maps<B, T>& output) {
            for (Index batch_index = 0; batch_index < std::ssize(clips); ++batch_index)
                sink(clips[batch_index], output, batch_index);
        };
        run_batches(visit_clips, progress, task);
    }

    void run_batches(const BatchSink& sink, const Progress& progress, std::string_view task) const {
        ProgressCounter counter{progress, task};
        for (const Shape& shape : shapes_) counter.total_value_count += shape.size();
        counter.advance(0);
        for (std::vector<Index> remaining_clips = make_indices(std::ssize(clips_)); !remaining_clips.empty();) {
            std::vector<Index> same_size_clips;
            std::vector<Index> other_clips;
            for (const Index clip : remaining_clips) {
                const bool has_same_size = shapes_[clip].height == shapes_[remaining_clips[0]].height &&
                                           shapes_[clip].width == shapes_[remaining_clips[0]].width;
                (has_same_size ? same_size_clips : other_clips).push_back(clip);
            }
            run_same_frame_size(same_size_clips, sink, counter);
            *cache_ = {};
            remaining_clips.swap(other_clips);
        }
    }

private:
    using StepSpan = detail::StepSpan<B, T>;

    /// Reports progress in units of input values.
    struct ProgressCounter {
        const Progress& progress;
        std::string_view task;
        Index total_value_count = 0;
        Index processed_value_count = 0;

        void advance(Index value_count) {
            processed_value_count += value_count;
            progress.update(task, processed_value_count, total_value_count);
        }
    };

    static constexpr Index max_batch_frames = 4096;

    /// Returns the peak size of the live maps, in bytes per input frame.
    Index estimate_frame_bytes(Index clip) const {
        Shape probe_shape = shapes_[clip];
        probe_shape.time += max_batch_frames;
        Index peak_value_count = 0;
        try {
            detail::infer_shapes<B, T>(steps_, {probe_shape}, &peak_value_count);
        } catch (const detail::ShapeError&) {  // The model takes clips of a fixed length.
            probe_shape = shapes_[clip];
            detail::infer_shapes<B, T>(steps_, {probe_shape}, &peak_value_count);
        }
        return ceil_div(peak_value_count, probe_shape.time) * Index{sizeof(T)};
    }

    void run_same_frame_size(const std::vector<Index>& clip_indices, const BatchSink& sink,
                             ProgressCounter& counter) const {
        // Over half of the free memory is left for the backend's scratch, and a cache may take half of that.
        const Index frame_bytes = estimate_frame_bytes(clip_indices[0]);
        const Index frame_capacity = std::min(backend_.free_memory() / 9 * 4 / frame_bytes, max_batch_frames);
        Index total_frame_count = 0;
        for (const Index clip : clip_indices) total_frame_count += shapes_[clip].time;
        if (total_frame_count > frame_capacity)
            cache_->free_bytes = (backend_.free_memory() - frame_capacity * frame_bytes) / 2;
        std::vector<Index> pending_clips;
        Index remaining_frame_count = 0;
        for (const Index clip : clip_indices) {
            if (shapes_[clip].time > frame_capacity) {
                stream_long_clip(clip, frame_capacity, sink, counter);
            } else {
                pending_clips.push_back(clip);
                remaining_frame_count += shapes_[clip].time;
            }
        }
        Maps<B, T> running_output;
        std::span<const Index> running_clips;
        Index running_value_count = 0;
        const auto collect_output = [&] {
            if (running_output.empty()) return;
            sink(running_clips, running_output);
            running_output.clear();
            counter.advance(running_value_count);
        };
        for (auto next = pending_clips.begin(); next != pending_clips.end();) {
            // Batches have similar sizes, because a small final batch would have the full per-batch overhead.
            const Index target_frame_count =
                ceil_div(remaining_frame_count, ceil_div(remaining_frame_count, frame_capacity));
            const auto first = next;
            BatchLayout layout;
            while (next != pending_clips.end() && layout.frames() < target_frame_count &&
                   layout.frames() + shapes_[*next].time <= frame_capacity) {
                layout.append(shapes_[*next]);
                ++next;
            }
            Maps<B, T> maps;
            add_map(maps, layout);
            parallel_for(backend_.threads, layout.clips(), [&](Index batch_index, Index) {
                upload_clip<T>(
                    backend_,
                    ClipWindow(clips_[first[batch_index]]).read({0, layout.get_frame_range(batch_index).size()}),
                    maps[0], batch_index);
            });
            // The previous batch is collected after this one is read, so reading overlaps with the computation of an
            // asynchronous backend.
            collect_output();
            detail::run_steps<B, T>(backend_, steps_, maps);
            running_output.swap(maps);
            running_clips = {first, next};
            running_value_count = layout.size();
            remaining_frame_count -= layout.frames();
        }
        collect_output();
    }

    /// Runs the steps before the first `whole_clip` step on chunks, and the remaining steps once on the joined output.
    void stream_long_clip(Index clip, Index frame_capacity, const BatchSink& sink, ProgressCounter& counter) const {
        auto split = steps_.begin();
        while (split != steps_.end() && !detail::get_receptive_field<B, T>({split, 1}).whole_clip) ++split;
        const StepSpan streamed_steps(steps_.begin(), split);
        const Reach reach = detail::get_receptive_field<B, T>(streamed_steps);
        const bool reduces_time =
            split != steps_.end() && (*split)->operation && (*split)->operation->reach().is_max_reducible;
        if (frame_capacity <= reach.before + reach.after) {
            fail<OutOfMemoryError>(
                "{}: the memory budget holds {} frames, but the model requires {} at once; raise the budget or reduce "
                "the frame size",
                clips_[clip].name, frame_capacity, reach.before + reach.after + 1);
        }

        ClipWindow window(clips_[clip]);
        Shapes accumulated_shapes = detail::infer_shapes<B, T>(streamed_steps, {shapes_[clip]});
        std::vector<std::vector<T>> accumulated(accumulated_shapes.size());
        Index processed_frame_count = 0;
        for (const plan::Chunk& chunk : plan::split_into_chunks(shapes_[clip].time, reach, frame_capacity)) {
            Shape shape = shapes_[clip];
            shape.time = chunk.input.size();
            Maps<B, T> output;
            add_map(output, BatchLayout::from_clip_shape(shape));
            upload_clip<T>(backend_, window.read(chunk.input), output[0], 0);
            detail::run_steps<B, T>(backend_, streamed_steps, output);
            for (std::size_t map = 0; map < output.size(); ++map)
                append_frames(output[map], chunk.valid_outputs, reduces_time, accumulated[map]);
            counter.advance((chunk.input.end - processed_frame_count) * shape.get_frame_size());
            processed_frame_count = chunk.input.end;
        }
        Maps<B, T> maps;
        for (MapShape& map : accumulated_shapes) {
            if (reduces_time) map.shape.time = 1;
            add_map(maps, BatchLayout::from_clip_shape(map.shape), map.label);
            backend_.upload(std::span<const T>(accumulated[maps.size() - 1]), maps.back().values, 0);
        }
        detail::run_steps<B, T>(backend_, {split, steps_.end()}, maps);
        sink({&clip, 1}, maps);
    }

    /// Appends `valid_frames` of `map` to `accumulated`. With `reduces_time`, `accumulated` holds one frame: the
    /// running maximum.
    void append_frames(const FeatureMap<BufferOf<B, T>>& map, Range valid_frames, bool reduces_time,
                       std::vector<T>& accumulated) const {
        const Range frames = valid_frames.within({0, map.layout.frames()});
        const Index frame_size = map.layout.get_frame_size();
        const Index previous_size = std::ssize(accumulated);
        accumulated.resize(previous_size + frames.size() * frame_size);
        backend_.download(map.values, frames.begin * frame_size, std::span<T>(accumulated).subspan(previous_size));
        if (!reduces_time) return;
        for (Index index = frame_size; index < std::ssize(accumulated); ++index) {
            if (accumulated[index] > accumulated[index % frame_size] || std::isnan(accumulated[index]))
                accumulated[index % frame_size] = accumulated[index];
        }
        accumulated.resize(frame_size);
    }

    [[gnu::noinline]] void add_map(Maps<B, T>& maps, const BatchLayout& layout, MapLabel label = {}) const {
        maps.push_back({layout, backend_.template allocate<T>(layout.size()), label});
    }

    B backend_;
    std::span<const Clip> clips_;
    std::unique_ptr<FilterCache> cache_ = std::make_unique<FilterCache>();
    detail::Steps<B, T> steps_;
    std::vector<Shape> shapes_;
};

}  // namespace dorsal
