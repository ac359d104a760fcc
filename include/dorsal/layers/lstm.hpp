#pragma once

#include "dorsal/layers/linear.hpp"

namespace dorsal {

/// Reads a clip frame by frame, and outputs the last hidden state. Clips may have any length. The parameters are those
/// of torch.nn.LSTM with one layer.
template <Index Units>
struct Lstm {
    static constexpr std::string_view kind = "Lstm";

    Index units = Units;
    Shape frame_shape{dynamic};  ///< Set when the network is constructed.

    constexpr ShapeResult output(const Shapes& input) const {
        const bool has_mismatch = frame_shape.is_known() && frame_shape != get_frame_shape(input);
        return detail::infer_single_map_shape(
            input, {units, 1, 1, 1}, has_mismatch ? Fault::input_size_mismatch : check_sizes({{Units, units}}));
    }

    constexpr Reach reach() const { return {.whole_clip = true}; }
    Lstm bind_input_shape(const Shapes& input) const { return {units, get_frame_shape(input)}; }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        const Initialiser uniform = detail::make_uniform_initialiser(units);
        return {detail::make_dense_weight_spec("weight_ih_l0", 4 * units, get_frame_shape(input), units),
                {"bias_ih_l0", {4 * units}, uniform},
                {"weight_hh_l0", {4 * units, units}, uniform},
                {"bias_hh_l0", {4 * units}, uniform}};
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        const B& backend = context.backend;
        const BatchLayout& layout = input[0].layout;
        const auto gates = context.keep(4 * layout.frames() * units);
        const auto cells = context.keep(layout.frames() * units);
        const auto previous_hidden = context.keep(layout.frames() * units);
        const auto step_gates = backend.template allocate<T>(4 * layout.clips() * units);
        const auto starts = plan::copy_to_device(backend, layout.frame_offsets);
        T* hidden = result[0].values.get_address();
        backend.fill(result[0].values, T(0));
        make_input_transform(context).apply(backend, layout.frames(), input[0].values.get_address(),
                                            context.parameter(1).get_address(), gates.get_address());
        for (Index time = 0; time < get_max_frame_count(layout); ++time) {
            make_hidden_transform(context).apply(backend, layout.clips(), hidden, context.parameter(3).get_address(),
                                                 step_gates.get_address());
            launch_kernel(backend, plan::LstmStepKernel<T>{plan::make_grid(layout.clips(), units), starts.get_address(),
                                                           time, false, gates.get_address(), cells.get_address(),
                                                           previous_hidden.get_address(), step_gates.get_address(),
                                                           hidden, nullptr, nullptr});
        }
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        const B& backend = context.backend;
        const BatchLayout& layout = pass.input[0].layout;
        const auto gate_gradient = backend.template allocate<T>(4 * layout.frames() * units);
        const auto step_gate_gradient = plan::allocate_zeros<T>(backend, 4 * layout.clips() * units);
        const auto hidden_gradient = backend.template allocate<T>(layout.clips() * units);
        const auto cell_gradient = backend.template allocate<T>(layout.clips() * units);
        const auto starts = plan::copy_to_device(backend, layout.frame_offsets);
        for (Index time = get_max_frame_count(layout) - 1; time >= 0; --time) {
            launch_kernel(backend,
                          plan::LstmStepKernel<T>{plan::make_grid(layout.clips(), units), starts.get_address(), time,
                                                  true, context.kept(0).get_address(), context.kept(1).get_address(),
                                                  gate_gradient.get_address(), step_gate_gradient.get_address(),
                                                  hidden_gradient.get_address(), cell_gradient.get_address(),
                                                  pass.of_output[0].values.get_address()});
            make_hidden_transform(context).compute_input_gradient(
                backend, layout.clips(), step_gate_gradient.get_address(), hidden_gradient.get_address());
        }
        if (!pass.of_input.empty())
            make_input_transform(context).compute_input_gradient(backend, layout.frames(), gate_gradient.get_address(),
                                                                 pass.of_input[0].values.get_address());
        if (!pass.needs_parameter_gradients) return;
        make_input_transform(context).compute_parameter_gradients(
            backend, layout.frames(), pass.input[0].values.get_address(), gate_gradient.get_address(),
            context.gradient(0).get_address(), context.gradient(1).get_address());
        make_hidden_transform(context).compute_parameter_gradients(
            backend, layout.frames(), context.kept(2).get_address(), gate_gradient.get_address(),
            context.gradient(2).get_address(), context.gradient(3).get_address());
    }

private:
    static constexpr Shape get_frame_shape(const Shapes& input) {
        return {input[0].shape.channels, 1, input[0].shape.height, input[0].shape.width};
    }

    static Index get_max_frame_count(const BatchLayout& layout) {
        Index max_frame_count = 0;
        for (Index clip = 0; clip < layout.clips(); ++clip)
            max_frame_count = std::max(max_frame_count, layout.get_frame_range(clip).size());
        return max_frame_count;
    }

    template <class B, class T>
    detail::AffineTransform<T> make_input_transform(const Context<B, T>& context) const {
        return {context.parameter(0).get_address(), frame_shape.size(), 4 * units};
    }

    template <class B, class T>
    detail::AffineTransform<T> make_hidden_transform(const Context<B, T>& context) const {
        return {context.parameter(2).get_address(), units, 4 * units};
    }
};

}  // namespace dorsal
