#pragma once

#include <limits>

#include "dorsal/layers/filters.hpp"
#include "dorsal/layers/learned.hpp"

namespace dorsal {

/// As TemplateMatch, but the dot product and both norms use only the entries where the template's mask is 1.
/// It takes two passes of the filters, and is not fused with pooling.
///
/// Set `templates`, with zeros outside the mask; `mask`, of ones and zeros; and `energies`, each template's |w|^2.
struct MaskedMatch {
    static constexpr std::string_view kind = "MaskedMatch";

    Index count = 1;
    Window window{};
    double radial_width = 0;  ///< If not 0, the response is exp(-|x - w|^2 / (2 radial_width^2)).

    constexpr ShapeResult output(const Shapes& input) const {
        return infer_filter_shapes(make_filter_descriptor(), make_filter_descriptor(), input);
    }
    constexpr Reach reach() const { return get_filter_reach(make_filter_descriptor()); }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        return {make_filter_parameters("templates", make_filter_descriptor(), input)[0],
                make_filter_parameters("mask", make_filter_descriptor(), input)[0],
                {"energies", {count}}};
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        const B& backend = context.backend;
        const auto correlate = [&](const FeatureMap<BufferOf<B, T>>& input_map, Index parameter_index,
                                   FeatureMap<BufferOf<B, T>>& output_map) {
            backend.fill(output_map.values, -std::numeric_limits<T>::infinity());
            const FilterBank<BufferOf<B, T>> filters{
                make_filter_descriptor(), &context.parameter(parameter_index), nullptr, {{&output_map}}};
            backend.filter(input_map, std::span(&filters, 1));
        };
        for (auto& responses : result) {
            const auto& source = input[get_shapes(input).find(responses.label)];
            FeatureMap<BufferOf<B, T>> squares{source.layout, plan::allocate_zeros<T>(backend, source.layout.size())};
            detail::add_in_place<T>(backend, source.values, squares.values);
            plan::launch_flat(backend, source.layout.size(),
                              plan::MultiplyKernel<T>{{}, source.values.get_address(), squares.values.get_address()});
            FeatureMap<BufferOf<B, T>> patch_squared_norms{responses.layout,
                                                           backend.template allocate<T>(responses.layout.size())};
            correlate(source, 0, responses);
            correlate(squares, 1, patch_squared_norms);
            launch_kernel(backend, plan::FinalizeMatchKernel<T>{
                                       detail::make_cell_grid(responses), patch_squared_norms.values.get_address(),
                                       context.parameter(2).get_address(), responses.values.get_address(),
                                       T(radial_width), T(norm_epsilon)});
        }
    }

private:
    constexpr FilterDescriptor make_filter_descriptor() const { return {count, window}; }
};

}  // namespace dorsal
