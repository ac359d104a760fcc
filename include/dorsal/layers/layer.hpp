#pragma once

#include <functional>
#include <memory>
#include <string>

#include "dorsal/core/random.hpp"
#include "dorsal/layers/fault.hpp"
#include "dorsal/plan/backend.hpp"
#include "dorsal/plan/streaming.hpp"

namespace dorsal {

/// A layer is a small value that describes one step of a model. In addition to this concept's requirements, it defines
///
///     template <class B, class T>
///     void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const;
///
/// which writes to `output`, preallocated according to its shape rule. It may also define
///
///     std::vector<ParameterSpec> parameters(const Shapes& input) const;
///     L bind_input_shape(const Shapes& input) const;  // The value to store, if its parameters fix the input size.
///
///     template <class B, class T>
///     void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const;
template <class L>
concept Layer = requires(const L layer, const Shapes& input) {
    { L::kind } -> std::convertible_to<std::string_view>;
    { layer.output(input) } -> std::convertible_to<ShapeResult>;
    { layer.reach() } -> std::same_as<Reach>;
};

using Initialiser = std::function<void(std::span<double> values, Random& random)>;

struct ParameterSpec {
    std::string name;
    std::vector<Index> extents;

    /// Writes the initial values. If empty, the parameter must be set before the network runs.
    Initialiser initialiser{};

    bool learned = true;  ///< False for state that the layer updates itself, such as running statistics.

    /// The extents in a weights file, if they differ from `extents`. A rank-5 parameter is saved with channels first.
    std::vector<Index> exported_extents{};
};

template <class L>
concept HasParameters = requires(const L layer, const Shapes& input) {
    { layer.parameters(input) } -> std::same_as<std::vector<ParameterSpec>>;
};

template <class B, class T>
struct Parameter {
    std::string name;  ///< The layer's path, a dot, and the `ParameterSpec::name`.
    std::vector<Index> extents;
    Index size = 0;
    BufferOf<B, T> values;
    bool is_set = false;
    std::vector<Index> exported_extents;
    bool learned = true;
    bool frozen = false;
    BufferOf<B, T> gradient;  ///< From the last backward pass.

    bool is_trainable() const { return learned && !frozen; }
};

template <class B, class T>
using Parameters = std::vector<std::shared_ptr<Parameter<B, T>>>;

template <class B, class T>
using Maps = std::vector<FeatureMap<BufferOf<B, T>>>;

/// Layers are fused only for inference, since training needs every layer's output.
enum class Mode { inference, training };

/// The execution context of a layer's `forward` and `backward`.
template <class B, class T>
struct Context {
    const B& backend;
    const Parameters<B, T>& parameters;  ///< In the order that the layer declared them.
    Mode mode;
    Seed seed{};  ///< Specific to this layer and batch; equal in the forward and backward passes.
    std::vector<BufferOf<B, T>>* tape = nullptr;

    const BufferOf<B, T>& parameter(Index index) const { return parameters[index]->values; }
    const BufferOf<B, T>& gradient(Index index) const { return parameters[index]->gradient; }

    /// Allocates a buffer and saves it on the tape. `backward` retrieves these as `kept(0)`, `kept(1)` and so on.
    BufferOf<B, T> keep(Index size) const {
        auto buffer = backend.template allocate<T>(size);
        if (tape != nullptr) tape->push_back(buffer);
        return buffer;
    }

    const BufferOf<B, T>& kept(Index index) const { return tape->at(index); }
};

/// Arguments of the backward pass. `backward` overwrites `of_input` and the parameter gradients; it does not
/// accumulate.
template <class B, class T>
struct BackwardPass {
    const Maps<B, T>& input;
    const Maps<B, T>& output;
    const Maps<B, T>& of_output;
    Maps<B, T>& of_input;            ///< Has the input's layout, or is empty if no earlier layer is trainable.
    bool needs_parameter_gradients;  ///< Whether to write context.gradient() for each learned parameter.
};

/// Uploads `frames` as clip `batch_index` of `batch`.
template <class T, class B>
void upload_clip(const B& backend, std::span<const float> frames, FeatureMap<BufferOf<B, T>>& batch,
                 Index batch_index) {
    const Index offset = batch.layout.frame_offsets[batch_index] * batch.layout.get_frame_size();
    if constexpr (std::same_as<T, float>) {
        backend.upload(frames, batch.values, offset);
    } else {
        backend.upload(std::span<const T>(std::vector<T>(frames.begin(), frames.end())), batch.values, offset);
    }
}

/// Returns the shape of each of `maps` for the clip at index `clip` of the batch.
template <class Buffer>
[[gnu::noinline]] Shapes get_shapes(const std::vector<FeatureMap<Buffer>>& maps, Index clip = 0) {
    Shapes shapes;
    for (const FeatureMap<Buffer>& map : maps) shapes.push_back({map.layout.shape_of(clip), map.label});
    return shapes;
}

/// Returns whether extents `a` and `b` are equal, or either is `dynamic`.
constexpr bool are_extents_compatible(Index a, Index b) {
    return a == b || a == dynamic || b == dynamic;
}

}  // namespace dorsal
