#pragma once

#include "dorsal/layers/learned.hpp"

// Layers that have no parameters and preserve their input's shape.

namespace dorsal {

struct ReLU {
    static constexpr std::string_view kind = "ReLU";

    constexpr ShapeResult output(const Shapes& input) const { return input; }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        apply_mask<B, T>(context.backend, input, input, result);
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        apply_mask<B, T>(context.backend, pass.of_output, pass.output, pass.of_input);
    }

private:
    template <class B, class T>
    static void apply_mask(const B& backend, const Maps<B, T>& source, const Maps<B, T>& masks,
                           const Maps<B, T>& destination) {
        for (std::size_t map = 0; map < destination.size(); ++map)
            plan::launch_flat(backend, destination[map].layout.size(),
                              plan::ReluKernel<T>{{},
                                                  source[map].values.get_address(),
                                                  masks[map].values.get_address(),
                                                  destination[map].values.get_address()});
    }
};

/// In training, zeroes each value with probability `rate` and scales the rest by 1 / (1 - `rate`). The mask depends
/// only on `context.seed`.
struct Dropout {
    static constexpr std::string_view kind = "Dropout";

    double rate = 0.5;

    constexpr ShapeResult output(const Shapes& input) const {
        return rate >= 0 && rate < 1 ? ShapeResult(input) : ShapeResult(Fault::invalid_setting, input[0].shape);
    }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        if (context.mode == Mode::inference) {
            result = input;
            return;
        }
        for (std::size_t map = 0; map < result.size(); ++map) {
            plan::launch_flat(context.backend, result[map].layout.size(),
                              plan::DropoutKernel<T>{{},
                                                     input[map].values.get_address(),
                                                     result[map].values.get_address(),
                                                     Seed{context.seed.value + map},
                                                     rate});
        }
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        forward(context, pass.of_output, pass.of_input);
    }
};

/// Divides each value by (k + alpha / size * the sum of squares of `size` nearby channels)^beta, as in PyTorch.
struct LocalResponseNorm {
    static constexpr std::string_view kind = "LocalResponseNorm";

    int size = 5;
    double alpha = 1e-4;
    double beta = 0.75;
    double k = 2;

    constexpr ShapeResult output(const Shapes& input) const {
        return detail::infer_single_map_shape(input, input[0].shape,
                                              size > 0 && alpha >= 0 && k > 0 ? Fault::none : Fault::invalid_setting);
    }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        const auto bases = context.keep(input[0].layout.size());
        launch_kernel(context.backend, make_arguments<T>(input[0], bases.get_address(), result[0].values.get_address(),
                                                         nullptr, nullptr));
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        launch_kernel(
            context.backend,
            make_arguments<T>(pass.input[0], context.kept(0).get_address(), pass.output[0].values.get_address(),
                              pass.of_output[0].values.get_address(), pass.of_input[0].values.get_address()));
    }

private:
    template <class T, class Buffer>
    plan::LocalResponseNormKernel<T> make_arguments(const FeatureMap<Buffer>& input, T* bases, T* result,
                                                    const T* gradient, T* input_gradient) const {
        return {detail::make_cell_grid(input),
                input.values.get_address(),
                bases,
                result,
                gradient,
                input_gradient,
                size,
                T(alpha),
                T(beta),
                T(k)};
    }
};

/// Log-softmax over the channels of each cell.
struct LogSoftmax {
    static constexpr std::string_view kind = "LogSoftmax";

    constexpr ShapeResult output(const Shapes& input) const {
        return detail::infer_single_map_shape(input, input[0].shape);
    }
    constexpr Reach reach() const { return {}; }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        launch_kernel(context.backend, make_arguments<T>(input[0], nullptr, result[0]));
    }

    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        launch_kernel(context.backend,
                      make_arguments<T>(pass.output[0], pass.of_output[0].values.get_address(), pass.of_input[0]));
    }

private:
    template <class T, class Buffer>
    static plan::LogSoftmaxKernel<T> make_arguments(const FeatureMap<Buffer>& source, const T* gradient,
                                                    const FeatureMap<Buffer>& destination) {
        return {plan::make_grid(1, detail::count_cells(source)), source.layout.channels, source.values.get_address(),
                gradient, destination.values.get_address()};
    }
};

}  // namespace dorsal
