#pragma once

#include "dorsal/layers/learned.hpp"

namespace dorsal {

/// Standardises each channel, by the batch's moments in training and by their running estimates otherwise, and then
/// applies `weight` and `bias`. As in PyTorch, `running_var` is unbiased.
struct BatchNorm {
    static constexpr std::string_view kind = "BatchNorm";

    double epsilon = 1e-5;
    double momentum = 0.1;

    constexpr ShapeResult output(const Shapes& input) const {
        return detail::infer_single_map_shape(
            input, input[0].shape,
            epsilon > 0 && momentum >= 0 && momentum <= 1 ? Fault::none : Fault::invalid_setting);
    }
    constexpr Reach reach() const { return {}; }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        const std::vector channels{input[0].shape.channels};
        return {{"weight", channels, detail::make_constant_initialiser(1)},
                {"bias", channels, detail::make_constant_initialiser(0)},
                {"running_mean", channels, detail::make_constant_initialiser(0), false},
                {"running_var", channels, detail::make_constant_initialiser(1), false}};
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        const B& backend = context.backend;
        const Index channel_count = input[0].layout.channels;
        const Index cell_count = detail::count_cells(input[0]);
        const auto sample_count = static_cast<double>(cell_count);
        const T* values = input[0].values.get_address();
        const auto moments = context.keep(3 * channel_count);
        T* mean = moments.get_address();
        T* scale = mean + channel_count;
        T* variance = context.mode == Mode::training ? scale + channel_count : nullptr;
        if (variance != nullptr) {
            if (cell_count < 2)
                fail("batch normalisation requires at least 2 values per channel; got {}; use a larger batch",
                     cell_count);
            plan::sum_cells<B, T>(backend, cell_count, channel_count, values, nullptr, nullptr, sample_count, mean,
                                  nullptr);
            plan::sum_cells<B, T>(backend, cell_count, channel_count, nullptr, values, mean, sample_count, nullptr,
                                  variance);
        }
        launch_kernel(backend, plan::FinalizeMomentsKernel<T>{
                                   plan::make_grid(1, channel_count), variance, mean, scale,
                                   context.parameter(2).get_address(), context.parameter(3).get_address(), T(momentum),
                                   T(sample_count / std::max(sample_count - 1, 1.0)), T(epsilon)});
        launch_kernel(backend, plan::BatchNormForwardKernel<T>{detail::make_cell_grid(input[0]), values, mean, scale,
                                                               context.parameter(0).get_address(),
                                                               context.parameter(1).get_address(),
                                                               result[0].values.get_address()});
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        const B& backend = context.backend;
        const Index channel_count = pass.input[0].layout.channels;
        const Index cell_count = detail::count_cells(pass.input[0]);
        const T* values = pass.input[0].values.get_address();
        const T* gradient = pass.of_output[0].values.get_address();
        const T* mean = context.kept(0).get_address();
        const T* scale = mean + channel_count;
        const auto products =
            pass.needs_parameter_gradients ? context.gradient(0) : backend.template allocate<T>(channel_count);
        const auto sums =
            pass.needs_parameter_gradients ? context.gradient(1) : backend.template allocate<T>(channel_count);
        plan::sum_cells<B, T>(backend, cell_count, channel_count, gradient, values, mean, 1, sums.get_address(),
                              products.get_address());
        plan::launch_flat(backend, channel_count, plan::MultiplyKernel<T>{{}, scale, products.get_address()});
        if (pass.of_input.empty()) return;
        launch_kernel(backend, plan::BatchNormBackwardKernel<T>{
                                   detail::make_cell_grid(pass.input[0]), values, gradient, mean, scale,
                                   context.parameter(0).get_address(), sums.get_address(), products.get_address(),
                                   context.mode == Mode::training ? 1 / static_cast<T>(cell_count) : 0,
                                   pass.of_input[0].values.get_address()});
    }
};

}  // namespace dorsal
