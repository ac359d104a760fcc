#pragma once

#include <map>

#include "dorsal/layers/lowering.hpp"
#include "dorsal/layers/static_shapes.hpp"

namespace dorsal {

struct RunOptions {
    std::vector<std::string> keep{};  ///< Named layers whose outputs are also returned, in `RunResult::kept`.
    Mode mode = Mode::inference;
};

template <class B, class T>
struct RunResult {
    Maps<B, T> output;
    std::map<std::string, Maps<B, T>> kept;
};

/// A model with its parameters on a backend. Its type does not depend on the model. Copies share the parameters.
template <class B, class T = float>
    requires Backend<B, T>
class Network {
public:
    Network(B backend, detail::Steps<B, T> steps, const Shapes& input)
        : backend_(std::move(backend)), steps_(std::move(steps)), input_shapes_(input) {
        detail::collect_names_and_parameters(steps_, layer_names_, parameters_);
        for (const std::string& name : layer_names_) {
            if (std::count(layer_names_.begin(), layer_names_.end(), name) > 1)
                fail("duplicate layer name \"{}\"", name);
        }
    }

    const B& backend() const { return backend_; }
    const detail::Steps<B, T>& steps() const { return steps_; }
    Reach reach() const { return detail::get_receptive_field<B, T>(steps_); }

    const std::vector<std::string>& get_layer_names() const { return layer_names_; }
    const Parameters<B, T>& parameters() const { return parameters_; }

    /// Returns the network truncated after the layer `name`.
    Network up_to(const std::string& name) const {
        require_layer(name);
        return {backend_, detail::truncate_steps(steps_, name), input_shapes_};
    }

    /// Returns the output shapes for `input`. Throws an `InputError` that names the first layer that rejects it.
    Shapes infer_output_shapes(const Shapes& input) const {
        if (input.size() != input_shapes_.size())
            fail("the network expects {} input streams; got {}", input_shapes_.size(), input.size());
        for (Index map = 0; map < input.size(); ++map) {
            const Shape& shape = input[map].shape;
            if (shape.channels != input_shapes_[map].shape.channels) {
                fail("the network expects {} input channels; got shape {}", input_shapes_[map].shape.channels,
                     format_shape(shape));
            }
            if (shape.time == 0 || shape.height == 0 || shape.width == 0)
                fail("the input is empty: got shape {}", format_shape(shape));
        }
        return detail::infer_shapes<B, T>(steps_, input);
    }

    void set_parameter(const std::string& name, std::span<const T> values) {
        Parameter<B, T>& parameter = find_parameter(name);
        if (std::ssize(values) != parameter.size) {
            fail("parameter {} has shape {}, which requires {} values; got {}", name, join(parameter.extents, " x "),
                 parameter.size, values.size());
        }
        backend_.upload(values, parameter.values, 0);
        parameter.is_set = true;
    }

    std::vector<T> get_parameter(const std::string& name) const {
        const Parameter<B, T>& parameter = require_parameter_set(find_parameter(name));
        std::vector<T> values(parameter.size);
        backend_.download(parameter.values, 0, std::span<T>(values));
        return values;
    }

    void require_parameters() const {
        for (const auto& parameter : parameters()) require_parameter_set(*parameter);
    }

    /// Validates `input`, which has one map per stream, and returns it with each map labelled by its stream index.
    Maps<B, T> validate_batch(Maps<B, T> input) const {
        if (input.empty() || input[0].layout.clips() == 0) fail("the input batch is empty");
        for (Index map = 0; map < std::ssize(input); ++map) {
            if (input[map].layout.clips() != input[0].layout.clips())
                fail("all streams must have the same clip count; stream 0 has {} and stream {} has {}",
                     input[0].layout.clips(), map, input[map].layout.clips());
            input[map].label = {.branch = map};
        }
        for (Index clip = 0; clip < input[0].layout.clips(); ++clip) infer_output_shapes(get_shapes(input, clip));
        require_parameters();
        return input;
    }

    /// Runs one batch, and leaves the results on the backend.
    RunResult<B, T> run(Maps<B, T> input, const RunOptions& options = {}) const {
        RunResult<B, T> result;
        for (const std::string& name : options.keep) require_layer(name);
        const auto steps = options.mode == Mode::inference ? detail::fuse_steps(steps_, options.keep) : steps_;
        result.output = validate_batch(std::move(input));
        detail::run_steps<B, T>(backend_, steps, result.output, options.mode,
                                [&](const detail::Step<B, T>& step, const Maps<B, T>& output) {
                                    for (const std::string& name : step.output_names) {
                                        if (detail::contains(options.keep, name)) result.kept[name] = output;
                                    }
                                });
        return result;
    }

private:
    void require_layer(const std::string& name) const {
        if (!detail::contains(layer_names_, name))
            fail("unknown layer \"{}\"; valid names: {}", name, join(layer_names_));
    }

    Parameter<B, T>& find_parameter(const std::string& name) const {
        std::vector<std::string> names;
        for (const auto& parameter : parameters()) {
            if (parameter->name == name) return *parameter;
            names.push_back(parameter->name);
        }
        fail("unknown parameter \"{}\"; valid names: {}", name, join(names));
    }

    static const Parameter<B, T>& require_parameter_set(const Parameter<B, T>& parameter) {
        if (!parameter.is_set) fail("parameter {} has not been set", parameter.name);
        return parameter;
    }

    B backend_;
    detail::Steps<B, T> steps_;
    Shapes input_shapes_;
    std::vector<std::string> layer_names_;
    Parameters<B, T> parameters_;
};

/// Builds a network from a model's value, which holds its dynamic sizes and options. `input` gives a shape for each
/// stream. Only its channel counts are fixed: other extents are checked here if given, and again for each clip.
template <class T = float, Backend<T> B, Module Model>
Network<B, T> make_network(const B& backend, const Model& model, const Shapes& input = {Shape{}}, Seed seed = {}) {
    if (input.empty()) fail("input must contain at least one shape; use Shape{{}} for a greyscale clip of any size");
    typename detail::Lowering<B, T>::StepSequence sequence{{}, input};
    detail::Lowering<B, T>(backend, seed).add_module(model, {}, sequence);
    return {backend, std::move(sequence.steps), input};
}

/// Builds a network from a model's type. A model that is invalid for every input shape fails to compile.
template <Module Model, class T = float, Backend<T> B>
Network<B, T> make_network(const B& backend, const Shape& input = {}, Seed seed = {}) {
    infer_output_shapes<Model, Shape{.channels = dynamic}>();
    return make_network<T>(backend, Model{}, {input}, seed);
}

}  // namespace dorsal
