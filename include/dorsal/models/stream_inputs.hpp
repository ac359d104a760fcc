#pragma once

#include "dorsal/models/learned_model.hpp"
#include "dorsal/store/frame_store.hpp"
#include "dorsal/train/examples.hpp"

namespace dorsal {

/// The input of one video: a clip for each of the model's modalities, with the model's frame shape and equal lengths.
using StreamInputs = std::vector<Clip>;

inline void validate_stream_inputs(const LearnedModel& model, const std::vector<StreamInputs>& videos) {
    if (videos.empty()) fail("videos is empty");
    const std::vector<InputModality> modalities = model.get_modalities();
    for (const StreamInputs& video : videos) {
        if (video.size() != modalities.size())
            fail("the model expects {} clips per video, one per stream; got {}", modalities.size(), video.size());
        for (std::size_t stream = 0; stream < modalities.size(); ++stream) {
            Shape expected_shape = model.get_frame_shape(modalities[stream]);
            expected_shape.time = std::max<Index>(video[0].shape.time, 1);
            if (video[stream].shape != expected_shape)
                fail("{}: the model expects shape {}; got {}", video[stream].name, format_shape(expected_shape),
                     format_shape(video[stream].shape));
        }
    }
}

/// Stores videos that are decoded once, for random access to their windows as training examples.
class StreamInputStore {
public:
    StreamInputStore(LearnedModel model, const std::vector<StreamInputs>& videos, const Path& scratch_directory,
                     int threads, const Progress& progress = {})
        : model_(std::move(model)) {
        validate_stream_inputs(model_, videos);
        std::vector<ByteScale> scales;
        for (const StreamInputs& video : videos) {
            clips_.insert(clips_.end(), video.begin(), video.end());
            for (const InputModality modality : model_.get_modalities())
                scales.push_back(modality == InputModality::flow ? flow_byte_scale : ByteScale{});
        }
        store_ = std::make_shared<const FrameStore>(clips_, scales, scratch_directory, threads, progress);
    }

    Index count_windows(Index video, Index hop) const {
        return model_.count_windows(clips_.at(video * std::ssize(model_.get_modalities())).shape.time, hop);
    }

    /// Returns the windows of `videos`, in order, for `modalities`, a subset of the model's.
    Examples make_examples(const std::vector<Index>& videos, const Labels& classes, Index hop,
                           const std::vector<InputModality>& modalities) const {
        if (hop < 1) fail("the hop between windows must be at least 1 frame; got {}", hop);
        const std::vector<InputModality> model_modalities = model_.get_modalities();
        const auto model = std::make_shared<const LearnedModel>(model_);
        std::vector<std::vector<Clip>> streams(modalities.size());
        std::vector<Index> video_indices;
        for (const Index video : videos) {
            for (Index window = 0; window < count_windows(video, hop); ++window) {
                video_indices.push_back(video);
                for (std::size_t stream = 0; stream < modalities.size(); ++stream) {
                    const InputModality modality = modalities[stream];
                    const Index clip = video * std::ssize(model_modalities) +
                                       (std::ranges::find(model_modalities, modality) - model_modalities.begin());
                    const Index first_frame = model_.get_window_start(clips_[clip].shape.time, hop, window);
                    const auto open_reader = [model, store = store_, modality, clip, first_frame] {
                        std::vector<float> input(model->get_input_shape(modality).size());
                        model->prepare_input(modality, store->read(clip, model->get_frame_range(modality, first_frame)),
                                             input);
                        return make_clip("", model->get_input_shape(modality), std::move(input)).open();
                    };
                    streams[stream].push_back(
                        {format_text("{} from frame {}", Path(clips_[clip].name).filename().string(), first_frame + 1),
                         model_.get_input_shape(modality), open_reader});
                }
            }
        }
        return {std::move(streams), classes.select(video_indices)};
    }

private:
    LearnedModel model_;
    std::vector<Clip> clips_;
    std::shared_ptr<const FrameStore> store_;
};

}  // namespace dorsal
