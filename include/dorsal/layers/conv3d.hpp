#pragma once

#include "dorsal/layers/filters.hpp"
#include "dorsal/layers/learned.hpp"

namespace dorsal {

/// w.x + bias at every position, by correlation. A window of one frame makes it two-dimensional. `Padding` is
/// Pad::none, Pad::same or a Margin. Parameters `weight` and `bias` start uniform in +-1/sqrt(fan-in).
template <Index Filters, Window WindowSize, Stride WindowStride = Stride{}, auto Padding = Pad::none, Index Groups = 1>
struct Conv3D {
    static constexpr std::string_view kind = "Conv3D";

    Index filters = Filters;
    Window window = WindowSize;
    Stride stride = WindowStride;

    constexpr ConvolutionDescriptor make_convolution() const {
        if constexpr (std::same_as<std::remove_const_t<decltype(Padding)>, Pad>) {
            static_assert(Padding != Pad::replicate, "a learned layer is padded with zeros");
            const auto compute_margin = [&](Index reduction) {
                return Padding == Pad::same ? Margin{(window.space - reduction) / 2, (window.time - reduction) / 2}
                                            : Margin{};
            };
            return {filters, window, stride, compute_margin(1), compute_margin(0), Groups};
        } else {
            static_assert(Padding.space >= 0 && Padding.time >= 0, "a margin cannot be negative");
            return {filters, window, stride, Padding, Padding, Groups};
        }
    }

    constexpr ShapeResult output(Shapes input) const {
        static_assert(Groups > 0);
        for (auto& [shape, label] : input) {
            if ((shape.channels > 0 && shape.channels % Groups != 0) || (filters > 0 && filters % Groups != 0))
                return {Fault::invalid_channel_count, shape};
            shape = make_convolution().add_padding(shape);
        }
        return infer_filter_shapes({Filters, WindowSize, WindowStride}, make_convolution().make_filter_descriptor(),
                                   input);
    }

    constexpr Reach reach() const {
        const ConvolutionDescriptor descriptor = make_convolution();
        // Streaming requires that the total padding is less than the window, so that it adds no output frames.
        if (descriptor.padding_before.time + descriptor.padding_after.time >= window.time && window.time > 0)
            return {.whole_clip = true};
        return {descriptor.padding_before.time, window.time - 1 - descriptor.padding_before.time, stride.time};
    }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        const Index channels = input[0].shape.channels / Groups;
        const Initialiser uniform = detail::make_uniform_initialiser(window.count_cells() * channels);
        ParameterSpec weight{"weight", {filters, window.time, window.space, window.space, channels}, uniform};
        weight.exported_extents = {filters, channels, window.time, window.space, window.space};
        if (window.time == 1) weight.exported_extents.erase(weight.exported_extents.begin() + 2);
        return {weight, {"bias", {filters}, uniform}};
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        for (auto& map : result)
            run_convolution(context.backend, Arguments<B, T>{make_convolution(), ConvolutionPass::forward,
                                                             input[get_shapes(input).find(map.label)],
                                                             context.parameter(0), map, &context.parameter(1)});
    }

    /// All scales that fit the window share the filters, so their parameter gradients are summed.
    template <class B, class T>
    void backward(const Context<B, T>& context, const BackwardPass<B, T>& pass) const {
        const B& backend = context.backend;
        for (auto& map : pass.of_input) {
            const Index output_index = get_shapes(pass.output).find(map.label);
            if (output_index == std::ssize(pass.output)) {
                backend.fill(map.values, T(0));
            } else {
                run_convolution(backend, Arguments<B, T>{make_convolution(), ConvolutionPass::backward_data, map,
                                                         context.parameter(0), pass.of_output[output_index]});
            }
        }
        for (std::size_t map_index = 0; pass.needs_parameter_gradients && map_index < pass.output.size(); ++map_index) {
            const auto& gradient = pass.of_output[map_index];
            std::array partial_gradients{context.gradient(0), context.gradient(1)};
            for (auto& buffer : partial_gradients)
                buffer = map_index == 0 ? buffer : backend.template allocate<T>(buffer.size());
            run_convolution(backend, Arguments<B, T>{make_convolution(), ConvolutionPass::backward_weights,
                                                     pass.input[get_shapes(pass.input).find(gradient.label)],
                                                     partial_gradients[0], gradient});
            plan::sum_cells<B, T>(backend, detail::count_cells(gradient), filters, gradient.values.get_address(),
                                  partial_gradients[1].get_address());
            for (Index parameter_index = 0; map_index > 0 && parameter_index < 2; ++parameter_index)
                detail::add_in_place<T>(backend, partial_gradients[parameter_index], context.gradient(parameter_index));
        }
    }

private:
    template <class B, class T>
    using Arguments = ConvolutionArguments<BufferOf<B, T>>;
};

}  // namespace dorsal
