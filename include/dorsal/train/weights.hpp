#pragma once

#include "dorsal/store/safetensors.hpp"
#include "dorsal/train/tape.hpp"

// Parameters in PyTorch's layout: filters as count x channels x time x rows x columns, and a Linear's inputs flattened
// with channels first.

namespace dorsal {
namespace detail {

/// Transposes `values` from channels-last to channels-first layout, or the reverse if `to_channels_last` is set.
template <class B, class T>
std::vector<T> convert_layout(const Parameter<B, T>& parameter, std::vector<T> values, bool to_channels_last) {
    if (parameter.extents.size() != 5) return values;
    const Index filter_size = parameter.size / parameter.extents[0];
    const Index column_count = to_channels_last ? filter_size / parameter.extents[4] : parameter.extents[4];
    parallel_for_ranges(
        get_default_thread_count(), column_count == 1 || column_count == filter_size ? 0 : parameter.extents[0],
        [&](Range filters, Index) {
            for (T* filter_values = values.data() + filters.begin * filter_size;
                 filter_values < values.data() + filters.end * filter_size; filter_values += filter_size) {
                const std::vector<T> original(filter_values, filter_values + filter_size);
                Index destination_index = 0;
                for (Index column = 0; column < column_count; ++column) {
                    for (Index source_index = column; source_index < filter_size; source_index += column_count) {
                        filter_values[destination_index] = original[source_index];
                        ++destination_index;
                    }
                }
            }
        });
    return values;
}

/// Ignores axes of extent 1, and accepts a Linear that was saved as a convolution over its entire input.
template <class B, class T>
bool is_compatible_shape(const Parameter<B, T>& parameter, std::vector<Index> shape) {
    std::vector<Index> exported_shape = parameter.exported_extents;
    std::vector<Index> convolution_shape = parameter.extents;
    if (convolution_shape.size() == 5)
        std::rotate(convolution_shape.begin() + 1, convolution_shape.begin() + 4, convolution_shape.end());
    for (std::vector<Index>* extents : {&shape, &exported_shape, &convolution_shape}) std::erase(*extents, 1);
    return shape == exported_shape || shape == convolution_shape;
}

}  // namespace detail

/// Returns lazy tensors, each downloaded when it is written. They share ownership of the parameters.
template <class B, class T>
std::vector<NamedTensor> export_weights(const Network<B, T>& network) {
    network.require_parameters();
    std::vector<NamedTensor> tensors;
    for (const auto& parameter : network.parameters()) {
        tensors.push_back(NamedTensor::from_generator<T>(
            parameter->name, parameter->exported_extents, [backend = network.backend(), parameter] {
                return detail::convert_layout(*parameter, copy_to_host<T>(backend, parameter->values), false);
            }));
    }
    return tensors;
}

template <class B, class T>
void save_weights(const Path& path, const Network<B, T>& network) {
    write_atomically({{path, [&](std::ostream& stream) {
                           write_safetensors(stream, export_weights(network), {{"format", "pt"}});
                       }}});
}

/// Maps a parameter name to a tensor name, or to an empty string to leave the parameter unchanged.
using TensorNameMapper = std::function<std::string(const std::string& parameter)>;

/// Validates all names and shapes before any parameter changes. The error lists every mismatch.
template <class B, class T, class Json = nlohmann::json>
void load_weights(Network<B, T>& network, const Path& path, const TensorNameMapper& get_tensor_name = std::identity()) {
    read_safetensors<Json>(path, [&](SafetensorsReader<Json>& file) {
        std::vector<std::string> errors;
        for (const auto& parameter : network.parameters()) {
            const std::string name = get_tensor_name(parameter->name);
            if (name.empty()) continue;
            if (!file.contains(name)) {
                errors.push_back(format_text("parameter {} requires the missing tensor {}", parameter->name, name));
            } else if (!detail::is_compatible_shape(*parameter, file.shape(name))) {
                errors.push_back(format_text("parameter {} has shape {}, but tensor {} has shape {}", parameter->name,
                                             join(parameter->exported_extents, " x "), name,
                                             join(file.shape(name), " x ")));
            }
        }
        if (!errors.empty()) fail("{}", join(errors, "; "));
        for (const auto& parameter : network.parameters()) {
            const std::string name = get_tensor_name(parameter->name);
            if (name.empty()) continue;
            std::vector<T> values = file.template read<T>(name, file.shape(name));
            if (!is_all_finite(values)) fail("tensor {} contains NaN or infinite values", name);
            network.set_parameter(parameter->name, detail::convert_layout(*parameter, std::move(values), true));
        }
    });
}

enum class WeightInitializer {
    he,      ///< Uniform, with variance 2 / fan-in, as required to train a deep ReLU network from scratch.
    glorot,  ///< Uniform, with variance 2 / (fan-in + fan-out).
    small,   ///< Normal, with a standard deviation of 0.01.
};

/// Reinitialises the `weight` of each Conv3D and Linear whose name starts with `prefix`, and zeroes its `bias`.
/// Filters without a bias, such as a GaborBank's, are unchanged.
template <class B, class T>
void initialise_weights(Network<B, T>& network, WeightInitializer initialiser, Seed seed,
                        const std::string& prefix = "") {
    Index random_stream = 0;
    for (const auto& parameter : network.parameters()) {
        --random_stream;
        Random random(seed, random_stream);
        const std::string& name = parameter->name;
        if (!name.starts_with(prefix) || !name.ends_with("weight") || parameter->extents.size() != 5) continue;
        const std::string bias_name = name.substr(0, name.rfind("weight")) + "bias";
        const auto is_bias = [&](const auto& other) { return other->name == bias_name; };
        if (std::none_of(network.parameters().begin(), network.parameters().end(), is_bias)) continue;
        const Index fan_in = parameter->size / parameter->extents[0];
        const Index fan_out = parameter->size / parameter->exported_extents[1];
        const double bound =
            std::sqrt(6 / static_cast<double>(initialiser == WeightInitializer::he ? fan_in : fan_in + fan_out));
        std::vector<T> values(parameter->size);
        for (T& value : values)
            value = static_cast<T>(initialiser == WeightInitializer::small ? 0.01 * random.normal()
                                                                           : random.uniform(-bound, bound));
        network.set_parameter(name, values);
        network.set_parameter(bias_name, std::vector<T>(parameter->extents[0]));
    }
}

}  // namespace dorsal
