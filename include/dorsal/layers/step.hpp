#pragma once

#include "dorsal/layers/combinators.hpp"

// The run-time representation of a model: a list of type-erased steps. Shape checking, fusion, streaming and execution
// are therefore compiled once per backend, not once per model.

namespace dorsal::detail {

template <class B, class T>
struct Step;

/// Steps are immutable after construction, so networks and their fused versions share them.
template <class B, class T>
using Steps = std::vector<std::shared_ptr<const Step<B, T>>>;

template <class B, class T>
using StepSpan = std::span<const std::shared_ptr<const Step<B, T>>>;

/// A layer with its type erased.
template <class B, class T>
class Operation {
public:
    virtual ~Operation() = default;
    virtual ShapeResult output(const Shapes& input) const = 0;
    virtual Reach reach() const = 0;
    virtual void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const = 0;

    /// Returns false if the layer does not define `backward`.
    virtual bool backward(const Context<B, T>& /*context*/, const BackwardPass<B, T>& /*pass*/) const { return false; }
};

template <class B, class T, Layer L>
class LayerOperation final : public Operation<B, T> {
public:
    explicit LayerOperation(L source_layer) : layer(std::move(source_layer)) {}

    ShapeResult output(const Shapes& input) const override { return layer.output(input); }
    Reach reach() const override { return layer.reach(); }
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const override {
        layer.forward(context, input, output);
    }

    bool backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const override {
        constexpr bool has_backward = requires { layer.backward(context, pass); };
        if constexpr (has_backward) layer.backward(context, pass);
        return has_backward;
    }

    L layer;
};

template <class B, class T>
struct Branch {
    Index stream = all_streams;
    Steps<B, T> steps{};
};

/// Either one operation, or branches.
template <class B, class T>
struct Step {
    std::string display_name{};               ///< Identifies the layer in error messages.
    std::vector<std::string> output_names{};  ///< The names by which its output can be read.
    std::shared_ptr<const Operation<B, T>> operation{};
    Parameters<B, T> parameters{};
    std::vector<Branch<B, T>> branches{};
    Index stream_count = 0;

    /// Returns the step's layer, or null if its type is not `L`.
    template <Layer L>
    const L* get_layer_as() const {
        const auto* typed = dynamic_cast<const LayerOperation<B, T, L>*>(operation.get());
        return typed != nullptr ? &typed->layer : nullptr;
    }
};

/// Appends a copy of `original` to `steps`, and returns a mutable reference to it.
template <class B, class T>
[[gnu::noinline]] Step<B, T>& append_step(Steps<B, T>& steps, const Step<B, T>& original = {}) {
    const auto step = std::make_shared<Step<B, T>>(original);
    steps.push_back(step);
    return *step;
}

[[gnu::noinline]] inline bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

/// A shape fault found at run time.
class ShapeError : public InputError {
public:
    [[gnu::noinline]] ShapeError(const std::string& display_name, Fault fault_kind, const Shape& input)
        : InputError(format_text("{}: {} (its input is {})", display_name, get_fault_message(fault_kind),
                                 format_shape(input))),
          fault(fault_kind) {}

    Fault fault;
};

/// Returns `result.shapes`. Throws `ShapeError` if `result` has a fault, or is empty because a size is still dynamic.
inline const Shapes& require_valid_shapes(const ShapeResult& result, const std::string& display_name,
                                          const Shapes& input) {
    if (!result.is_valid()) throw ShapeError(display_name, result.fault, result.invalid_shape);
    if (result.shapes.empty()) throw ShapeError(display_name, Fault::unresolved_dynamic_size, input[0].shape);
    return result.shapes;
}

/// Applies the shape rules of `steps`, and throws `ShapeError` for the first invalid layer. If `peak_value_count` is
/// not null, it is raised to the maximum number of simultaneously live values, including the caller's
/// `live_value_count`.
template <class B, class T>
[[gnu::noinline]] Shapes infer_shapes(StepSpan<B, T> steps, Shapes shapes, Index* peak_value_count = nullptr,
                                      Index live_value_count = 0) {
    for (const auto& step : steps) {
        if (step->stream_count != 0 && step->stream_count != count_branches(shapes))
            throw ShapeError(step->display_name, Fault::stream_count_mismatch, shapes[0].shape);
        Shapes output = step->operation
                            ? require_valid_shapes(step->operation->output(shapes), step->display_name, shapes)
                            : Shapes{};
        for (const Branch<B, T>& branch : step->branches) {
            append_branch(output,
                          infer_shapes<B, T>(branch.steps, select_stream(shapes, branch.stream), peak_value_count,
                                             live_value_count + shapes.values() + output.values()));
        }
        if (peak_value_count != nullptr)
            *peak_value_count = std::max(*peak_value_count, live_value_count + shapes.values() + output.values());
        shapes = output;
    }
    return shapes;
}

template <class B, class T>
[[gnu::noinline]] Reach get_receptive_field(StepSpan<B, T> steps) {
    Reach total_reach;
    for (const auto& step : steps) {
        Reach step_reach =
            step->operation ? step->operation->reach() : get_receptive_field<B, T>(step->branches[0].steps);
        for (const Branch<B, T>& branch : step->branches)
            step_reach = step_reach.compose_parallel(get_receptive_field<B, T>(branch.steps));
        total_reach = total_reach.compose_sequential(step_reach);
    }
    return total_reach;
}

/// Appends every step's output names to `names` and its parameters to `parameters`, in declaration order.
template <class B, class T>
[[gnu::noinline]] void collect_names_and_parameters(const Steps<B, T>& steps, std::vector<std::string>& names,
                                                    Parameters<B, T>& parameters) {
    for (const auto& step : steps) {
        for (const Branch<B, T>& branch : step->branches) collect_names_and_parameters(branch.steps, names, parameters);
        for (const std::string& name : step->output_names) names.push_back(name);
        for (const auto& parameter : step->parameters) parameters.push_back(parameter);
    }
}

/// Returns the steps that compute the output `name`, or an empty list if no output has that name.
template <class B, class T>
Steps<B, T> truncate_steps(const Steps<B, T>& steps, const std::string& name) {
    Steps<B, T> truncated;
    for (const auto& step : steps) {
        for (const Branch<B, T>& branch : step->branches) {
            if (Steps<B, T> branch_steps = truncate_steps(branch.steps, name); !branch_steps.empty()) {
                append_step(truncated).branches.push_back({branch.stream, std::move(branch_steps)});
                return truncated;
            }
        }
        truncated.push_back(step);
        if (contains(step->output_names, name)) return truncated;
    }
    return {};
}

/// Allocates maps with the output shapes of `operation` for each clip of the batch `input`.
template <class B, class T, class ShapeRule>
Maps<B, T> allocate_output(const B& backend, const ShapeRule& operation, const Maps<B, T>& input) {
    const Shapes first_clip_shapes = operation.output(get_shapes(input)).shapes;
    Maps<B, T> output(first_clip_shapes.size());
    for (Index clip = 0; clip < input[0].layout.clips(); ++clip) {
        const Shapes shapes = operation.output(get_shapes(input, clip)).shapes;
        for (Index map = 0; map < first_clip_shapes.size(); ++map) output[map].layout.append(shapes[map].shape);
    }
    for (Index map = 0; map < first_clip_shapes.size(); ++map) {
        output[map].label = first_clip_shapes[map].label;
        output[map].values = backend.template allocate<T>(output[map].layout.size());
    }
    return output;
}

template <class B, class T>
using StepObserver = std::function<void(const Step<B, T>& step, const Maps<B, T>& output)>;

/// Runs `steps`, whose shapes must have been validated. `maps` holds the input on entry and the output on return.
template <class B, class T>
[[gnu::noinline]] void run_steps(const B& backend, StepSpan<B, T> steps, Maps<B, T>& maps, Mode mode = Mode::inference,
                                 const StepObserver<B, T>& observer = {}) {
    for (const auto& step : steps) {
        Maps<B, T> output = step->operation ? allocate_output<B, T>(backend, *step->operation, maps) : Maps<B, T>();
        if (step->operation) step->operation->forward({backend, step->parameters, mode}, maps, output);
        for (const Branch<B, T>& branch : step->branches) {
            Maps<B, T> branch_maps = select_stream(maps, branch.stream);
            run_steps<B, T>(backend, branch.steps, branch_maps, mode, observer);
            append_branch(output, branch_maps);
        }
        maps.swap(output);
        if (observer) observer(*step, maps);
    }
}

}  // namespace dorsal::detail
