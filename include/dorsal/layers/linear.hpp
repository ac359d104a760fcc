#pragma once

#include "dorsal/layers/learned.hpp"

namespace dorsal {
namespace detail {

/// Computes input * weights^T + bias, where `weights` is `output_count` x `count_features`.
template <class T>
struct AffineTransform {
    const T* weights;
    Index feature_count;
    Index output_count;

    template <class B>
    void apply(const B& backend, Index row_count, const T* input, const T* bias, T* output) const {
        gemm(backend,
             DenseGemmArguments<T>{input, weights, output, row_count, output_count, feature_count, false, true});
        launch_kernel(backend, plan::AddBiasKernel<T>{plan::make_grid(row_count, output_count), bias, output});
    }

    template <class B>
    void compute_input_gradient(const B& backend, Index row_count, const T* gradient, T* input_gradient) const {
        gemm(backend, DenseGemmArguments<T>{gradient, weights, input_gradient, row_count, feature_count, output_count});
    }

    template <class B>
    void compute_parameter_gradients(const B& backend, Index row_count, const T* input, const T* gradient,
                                     T* weight_gradient, T* bias_gradient) const {
        gemm(backend,
             DenseGemmArguments<T>{gradient, input, weight_gradient, output_count, feature_count, row_count, true});
        plan::sum_cells<B, T>(backend, row_count, output_count, gradient, bias_gradient);
    }
};

/// The weights are stored with channels last, like the input, and exported flattened with channels first, as in
/// PyTorch.
inline ParameterSpec make_dense_weight_spec(const char* name, Index output_count, const Shape& input, Index fan_in) {
    return {name,
            {output_count, input.time, input.height, input.width, input.channels},
            make_uniform_initialiser(fan_in),
            true,
            {output_count, input.size()}};
}

}  // namespace detail

/// A weighted sum of all of a clip's values, plus a bias. The network must be constructed with a fully known input
/// shape, and then accepts only clips for which this layer's input shape is the same.
template <Index Outputs>
struct Linear {
    static constexpr std::string_view kind = "Linear";

    Index outputs = Outputs;
    Shape input_shape{dynamic};  ///< Set when the network is constructed.

    constexpr ShapeResult output(const Shapes& input) const {
        const Shape& shape = input[0].shape;
        Fault fault = check_sizes({{Outputs, outputs}});
        if (input_shape.is_known() && shape != input_shape)
            fault =
                shape.time < input_shape.time && shape.height == input_shape.height && shape.width == input_shape.width
                    ? Fault::window_too_long
                    : Fault::input_size_mismatch;
        return detail::infer_single_map_shape(input, {outputs, 1, 1, 1}, fault);
    }

    constexpr Reach reach() const { return {.whole_clip = true}; }
    Linear bind_input_shape(const Shapes& input) const { return {outputs, input[0].shape}; }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        const Index feature_count = std::max<Index>(input[0].shape.size(), 1);
        return {detail::make_dense_weight_spec("weight", outputs, input[0].shape, feature_count),
                {"bias", {outputs}, detail::make_uniform_initialiser(feature_count)}};
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        make_transform(context).apply(context.backend, input[0].layout.clips(), input[0].values.get_address(),
                                      context.parameter(1).get_address(), result[0].values.get_address());
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        const Index clip_count = pass.input[0].layout.clips();
        const T* gradient = pass.of_output[0].values.get_address();
        if (!pass.of_input.empty())
            make_transform(context).compute_input_gradient(context.backend, clip_count, gradient,
                                                           pass.of_input[0].values.get_address());
        if (pass.needs_parameter_gradients)
            make_transform(context).compute_parameter_gradients(
                context.backend, clip_count, pass.input[0].values.get_address(), gradient,
                context.gradient(0).get_address(), context.gradient(1).get_address());
    }

private:
    template <class B, class T>
    detail::AffineTransform<T> make_transform(const Context<B, T>& context) const {
        return {context.parameter(0).get_address(), input_shape.size(), outputs};
    }
};

}  // namespace dorsal
