#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/core/labels.hpp"
#include "dorsal/models/learned.hpp"

namespace dorsal {

enum class Architecture { model4, recurrent, spatial, temporal, two_stream, alexnet, original_alexnet };

inline constexpr std::array<std::string_view, 7> architecture_names{
    "model4", "recurrent", "spatial", "temporal", "two-stream", "alexnet", "original-alexnet"};

/// The input type of one stream of a network.
enum class InputModality {
    grey,    ///< All of a window's frames.
    colour,  ///< Its middle frame: the sixth of ten.
    flow,    ///< The optical flow of all its frames, as one frame: the horizontal components, then the vertical ones.
};

/// Quantises flow to tenths of a pixel, as in Peng's code.
inline constexpr ByteScale flow_byte_scale{127, 10, true};

/// A colour value v in [0, 1] is normalised to (v - mean) / deviation. Flow, in pixels, is quantised to a byte in
/// tenths of a pixel and divided by `flow_divisor`.
struct InputScaling {
    std::array<double, 3> mean{0.485, 0.456, 0.406};  ///< By default, torchvision's for ImageNet.
    std::array<double, 3> deviation{0.229, 0.224, 0.225};
    double flow_divisor = 16;

    /// Peng's scaling: byte values minus their mean.
    static InputScaling make_peng_scaling() {
        return {{123.68 / 255, 116.779 / 255, 103.939 / 255}, {1 / 255.0, 1 / 255.0, 1 / 255.0}, 1};
    }
};

/// The configuration of a learned model, excluding its weights. It takes a video as windows of `frames` frames.
struct LearnedModel {
    Architecture architecture = Architecture::model4;
    std::vector<std::string> classes{};
    double breadth = 1;  ///< Scales the number of filters and of hidden units.
    Index height = 128;
    Index width = 76;
    Index frames = 60;
    double frame_rate = 0;
    double dropout = 0.5;
    InputScaling scaling{};
    FlowOptions flow{};

    /// Returns a model of `architecture` with its published input size.
    static LearnedModel make_published(Architecture architecture, std::vector<std::string> classes) {
        LearnedModel model{architecture, std::move(classes)};
        if (model.get_modalities()[0] == InputModality::grey) return model;
        model.height = architecture == Architecture::original_alexnet ? 227 : 224;
        model.width = model.height;
        model.frames = 10;
        return model;
    }

    std::vector<InputModality> get_modalities() const {
        if (architecture == Architecture::two_stream) return {InputModality::colour, InputModality::flow};
        return {architecture <= Architecture::recurrent  ? InputModality::grey
                : architecture == Architecture::temporal ? InputModality::flow
                                                         : InputModality::colour};
    }

    /// Returns the shape of one video frame for `modality`.
    Shape get_frame_shape(InputModality modality) const {
        return {modality == InputModality::grey ? 1 : modality == InputModality::flow ? 2 : 3, 1, height, width};
    }

    /// Returns the network's input shape for one window of `modality`.
    Shape get_input_shape(InputModality modality) const {
        if (modality == InputModality::grey) return {1, frames, height, width};
        return {modality == InputModality::flow ? 2 * frames : 3, 1, height, width};
    }

    /// Returns the frames that `modality` uses from the window that starts at `first_frame`.
    Range get_frame_range(InputModality modality, Index first_frame) const {
        return modality == InputModality::colour ? Range{first_frame + frames / 2, first_frame + frames / 2 + 1}
                                                 : Range{first_frame, first_frame + frames};
    }

    /// Returns the number of windows that cover the video. A video shorter than one window repeats its last frame.
    Index count_windows(Index video_frame_count, Index hop) const {
        return ceil_div(std::max<Index>(video_frame_count - frames, 0), hop) + 1;
    }

    /// Windows start `hop` frames apart, but the last one ends with the video.
    Index get_window_start(Index video_frame_count, Index hop, Index window) const {
        return std::min(window * hop, std::max<Index>(video_frame_count - frames, 0));
    }

    /// Converts `frame_values`, the frames of `get_frame_range`, to the network's `input`.
    void prepare_input(InputModality modality, std::span<const float> frame_values, std::span<float> input) const {
        const Index cell_count = height * width;
        if (modality == InputModality::grey) {
            std::ranges::copy(frame_values, input.begin());
        } else if (modality == InputModality::colour) {
            for (Index cell = 0; cell < cell_count; ++cell) {
                for (Index channel = 0; channel < 3; ++channel)
                    input[3 * cell + channel] = static_cast<float>(
                        (frame_values[3 * cell + channel] - scaling.mean[channel]) / scaling.deviation[channel]);
            }
        } else {
            const auto gain = static_cast<float>(1 / scaling.flow_divisor);
            for (Index cell = 0; cell < cell_count; ++cell) {
                for (Index axis = 0; axis < 2; ++axis) {
                    for (Index frame = 0; frame < frames; ++frame) {
                        const float displacement = frame_values[2 * (frame * cell_count + cell) + axis];
                        input[(2 * cell + axis) * frames + frame] =
                            gain * static_cast<float>(flow_byte_scale.quantize(displacement) - 128);
                    }
                }
            }
        }
    }

    /// Returns the name of the layer that the paper uses as the representation, or else of the last hidden layer.
    std::string get_representation_layer() const {
        return architecture == Architecture::model4      ? "pool2"
               : architecture == Architecture::recurrent ? "lstm"
               : architecture >= Architecture::alexnet   ? "fc7"
                                                         : "fc2";
    }

    void validate() const {
        if (!(breadth > 0 && breadth <= 4)) fail("the width multiplier (breadth) must be in (0, 4]; got {:g}", breadth);
        if (std::min({height, width, frames}) < 1 || std::max({height, width, frames}) > 4096)
            fail("a window's height, width and frames must be from 1 to 4096; got height={}, width={}, frames={}",
                 height, width, frames);
        if (classes.size() < 2) fail("a model requires at least 2 classes; got {}", classes.size());
        Preparation{flow.longest_side == 0 ? 1 : flow.longest_side, frame_rate}.validate();
        if (!(std::min({scaling.deviation[0], scaling.deviation[1], scaling.deviation[2], scaling.flow_divisor}) > 0))
            fail("scaling.deviation and scaling.flow_divisor must be positive; got deviation=[{}], flow_divisor={:g}",
                 join(scaling.deviation), scaling.flow_divisor);
    }
};

template <class T = float, Backend<T> B>
Network<B, T> make_network(const B& backend, const LearnedModel& model, Seed seed = {}) {
    model.validate();
    const auto scale_counts = [&](std::vector<Index> counts, Index multiple = 1) {
        for (Index& count : counts)
            count = multiple *
                    std::max<Index>(
                        std::lround(model.breadth * static_cast<double>(count) / static_cast<double>(multiple)), 1);
        return counts;
    };
    const auto build_network = [&]<class Model>(Model dynamic_model,
                                                std::initializer_list<std::vector<Index>> count_lists) {
        std::vector<Index> counts;
        for (const std::vector<Index>& count_list : count_lists)
            counts.insert(counts.end(), count_list.begin(), count_list.end());
        counts.push_back(std::ssize(model.classes));
        Shapes input;
        for (const InputModality modality : model.get_modalities())
            input.push_back({model.get_input_shape(modality), {.branch = input.size()}});
        return with_error_context(
            format_text("windows of {} frames of {} x {} pixels", model.frames, model.width, model.height),
            [&] { return make_network<T>(backend, with_counts(dynamic_model, counts, model.dropout), input, seed); });
    };
    const std::vector<Index> trunk_counts =
        scale_counts({64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512});
    const std::vector<Index> hidden_counts = scale_counts({4096, 4096});
    switch (model.architecture) {
        case Architecture::model4:
            return build_network(tacchetti::Model4<dynamic, dynamic, dynamic, dynamic, dynamic>{},
                                 {scale_counts({72}), scale_counts({60}, 5), scale_counts({256, 128})});
        case Architecture::recurrent:
            return build_network(tacchetti::Recurrent<dynamic, dynamic, dynamic, dynamic>{},
                                 {scale_counts({72}), scale_counts({60}, 5), scale_counts({128})});
        case Architecture::two_stream:
            return build_network(peng::TwoStream{}, {trunk_counts, trunk_counts, scale_counts({512}), hidden_counts});
        case Architecture::alexnet:
            return build_network(peng::AlexNet{}, {scale_counts({64, 192, 384, 256, 256}), hidden_counts});
        case Architecture::original_alexnet:
            return build_network(peng::OriginalAlexNet{}, {scale_counts({96, 256, 384, 384, 256}, 2), hidden_counts});
        default:
            return build_network(peng::Stream{}, {trunk_counts, hidden_counts});
    }
}

}  // namespace dorsal
