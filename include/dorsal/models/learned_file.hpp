#pragma once

#include "dorsal/models/learned_model.hpp"
#include "dorsal/train/weights.hpp"

// A learned model as a safetensors file: dorsal's own, or VGG-16 or AlexNet from torchvision or timm.
// docs/training.md describes the format.

namespace dorsal {

inline constexpr int learned_format_version = 1;

/// The model that a file describes, and the mapping from its parameter names to the file's tensor names.
struct LearnedFileInfo {
    LearnedModel model;
    TensorNameMapper get_tensor_name = std::identity();
};

namespace detail {

inline constexpr const char* learned_format = "dorsal.learned";

/// Calls `visit(key, field)` on each non-enum field. Serialisation and parsing share this list.
template <class Model, class Visitor>
void visit_learned_fields(Model& model, const Visitor& visit) {
    visit("classes", model.classes);
    visit("breadth", model.breadth);
    visit("height", model.height);
    visit("width", model.width);
    visit("frames", model.frames);
    visit("frame_rate", model.frame_rate);
    visit("dropout", model.dropout);
    visit("mean", model.scaling.mean);
    visit("deviation", model.scaling.deviation);
    visit("flow_divisor", model.scaling.flow_divisor);
    visit("flow_side", model.flow.longest_side);
}

/// torchvision and timm index all layers of `features` consecutively, including activations and pooling.
template <class Json>
LearnedFileInfo inspect_imagenet_file(const SafetensorsReader<Json>& file) {
    const bool is_vgg = file.contains("features.2.weight");
    if (!is_vgg && !file.contains("features.3.weight"))
        fail("the safetensors file is not a dorsal model, nor VGG-16 or AlexNet from torchvision or timm");
    if (file.contains(is_vgg ? "features.30.weight" : "features.11.weight") || file.contains("features.1.weight"))
        fail("unsupported ImageNet network: only VGG-16 without batch normalisation and AlexNet can be loaded");
    std::map<std::string, std::string> tensor_prefixes;
    Index feature_index = 0;
    for (Index block = 1; is_vgg && block <= 5; ++block) {
        for (Index index_in_block = 0; index_in_block < (block <= 2 ? 4 : 6); index_in_block += 2) {
            tensor_prefixes[format_text("conv{}.{}", block, index_in_block)] =
                format_text("features.{}", feature_index);
            feature_index += 2;
        }
        ++feature_index;  // The block's pooling layer.
    }
    if (!is_vgg) {
        tensor_prefixes = {{"conv1.0", "features.0"}, {"conv2.0", "features.3"},  {"conv3.0", "features.6"},
                           {"conv4.0", "features.8"}, {"conv5.0", "features.10"}, {"fc6.1", "classifier.1"},
                           {"fc7.1", "classifier.4"}, {"fc8", "classifier.6"}};
    } else if (file.contains("head.fc.weight")) {
        tensor_prefixes.insert({{"fc1.0", "pre_logits.fc1"}, {"fc2.0", "pre_logits.fc2"}, {"fc3", "head.fc"}});
    } else {
        tensor_prefixes.insert({{"fc1.0", "classifier.0"}, {"fc2.0", "classifier.3"}, {"fc3", "classifier.6"}});
    }
    const auto get_row_count = [&](const std::string& layer) {
        const std::vector<Index> shape = file.shape(tensor_prefixes.at(layer) + ".weight");
        if (shape.empty() || shape[0] < 1 || shape[0] > 1'000'000)
            fail("tensor {}.weight has invalid shape [{}]: its first extent must be from 1 to 1000000",
                 tensor_prefixes.at(layer), join(shape));
        return shape[0];
    };
    LearnedModel model =
        LearnedModel::make_published(is_vgg ? Architecture::spatial : Architecture::alexnet,
                                     Labels(make_indices(get_row_count(is_vgg ? "fc3" : "fc8"))).names());
    model.breadth = static_cast<double>(get_row_count(is_vgg ? "fc1.0" : "fc6.1")) / 4096;
    return {model, [tensor_prefixes](const std::string& parameter) {
                const std::size_t dot_index = parameter.rfind('.');
                const auto entry = tensor_prefixes.find(parameter.substr(0, dot_index));
                return entry == tensor_prefixes.end() ? parameter : entry->second + parameter.substr(dot_index);
            }};
}

}  // namespace detail

template <class Json = nlohmann::json>
Json serialise_settings(const LearnedModel& model) {
    Json settings{{"architecture", architecture_names[static_cast<int>(model.architecture)]},
                  {"flow", flow_method_names[static_cast<int>(model.flow.method)]}};
    detail::visit_learned_fields(model, [&](const char* key, const auto& field) { settings[key] = field; });
    return settings;
}

template <class Json = nlohmann::json>
LearnedFileInfo inspect_learned_file(const Path& path) {
    return read_safetensors<Json>(path, [](const SafetensorsReader<Json>& file) {
        if (!file.get_metadata("format").starts_with("dorsal.")) return detail::inspect_imagenet_file(file);
        file.require_format(detail::learned_format, learned_format_version, "a learned model");
        const Json settings = Json::parse(file.get_metadata("settings"));
        LearnedModel model{
            static_cast<Architecture>(find_index(settings.at("architecture"), architecture_names, "architecture"))};
        model.flow.method = static_cast<FlowMethod>(find_index(settings.at("flow"), flow_method_names, "flow method"));
        detail::visit_learned_fields(model, [&](const char* key, auto& field) { settings.at(key).get_to(field); });
        model.validate();
        return LearnedFileInfo{model};
    });
}

template <class B, class T = float>
struct LearnedNetwork {
    LearnedModel model;
    Network<B, T> network;
};

template <class T = float, Backend<T> B>
LearnedNetwork<B, T> load_learned(const B& backend, const Path& path) {
    const auto [model, get_tensor_name] = inspect_learned_file(path);
    LearnedNetwork<B, T> learned{model, with_error_context(path.string(), [&, &learned_model = model] {
                                     return make_network<T>(backend, learned_model);
                                 })};
    load_weights(learned.network, path, get_tensor_name);
    return learned;
}

/// For write_atomically. `weights` is the result of export_weights.
template <class Json = nlohmann::json>
OutputFile make_learned_file(Path path, const LearnedModel& model, const std::vector<NamedTensor>& weights) {
    return {
        std::move(path), [model, weights](std::ostream& stream) {
            write_safetensors<Json>(
                stream, weights,
                {{"format", detail::learned_format},
                 {"format_version", std::to_string(learned_format_version)},
                 {"settings", serialise_settings<Json>(model).dump(-1, ' ', false, Json::error_handler_t::replace)}});
        }};
}

template <class B, class T, class Json = nlohmann::json>
OutputFile make_learned_file(Path path, const LearnedNetwork<B, T>& learned) {
    return make_learned_file<Json>(std::move(path), learned.model, export_weights(learned.network));
}

}  // namespace dorsal
