#pragma once

#include "dorsal/layers/combinators.hpp"

// The compile-time shape check. It evaluates constexpr values and instantiates a template only for the first invalid
// layer, so a shape error gives one short diagnostic at any nesting depth.

namespace dorsal {
namespace detail {

struct ShapeTrace {
    ShapeResult result;
    Index layer_index = 0;  ///< Counts layers, and each Streams, in declaration order, up to the first invalid one.
};

template <Module M>
constexpr void trace_shapes(const M& submodel, ShapeTrace& trace) {
    if (!trace.result.is_valid()) return;
    const Shapes input = trace.result.shapes;
    if constexpr (Layer<M>) {
        if (!input.empty()) trace.result = submodel.output(input);
        if (trace.result.is_valid()) ++trace.layer_index;
    } else if constexpr (M::composite_kind == CompositeKind::sequential || M::composite_kind == CompositeKind::named) {
        std::apply([&](const auto&... members) { (trace_shapes(members, trace), ...); }, submodel.members);
    } else {
        if constexpr (M::composite_kind == CompositeKind::streams) {
            if (!input.empty() && count_branches(input) != Index{std::tuple_size_v<decltype(submodel.members)>}) {
                trace.result = {Fault::stream_count_mismatch, input[0].shape};
                return;
            }
            ++trace.layer_index;
        }
        Shapes output;
        bool all_known = true;
        Index stream = 0;
        const auto trace_branch = [&](const auto& branch) {
            if (!trace.result.is_valid()) return;
            trace.result = select_stream(input, M::composite_kind == CompositeKind::streams ? stream : all_streams);
            ++stream;
            trace_shapes(branch, trace);
            all_known = all_known && !trace.result.shapes.empty();
            append_branch(output, trace.result.shapes);
        };
        std::apply([&](const auto&... branches) { (trace_branch(branches), ...); }, submodel.members);
        if (trace.result.is_valid()) trace.result = all_known ? output : Shapes{};
    }
}

/// Returns a tuple of null pointers to the types that `ShapeTrace::layer_index` counts.
template <Module M>
constexpr auto make_layer_pointer_tuple(const M& submodel) {
    if constexpr (Layer<M>) {
        return std::tuple<const M*>{};
    } else {
        using Self =
            std::conditional_t<M::composite_kind == CompositeKind::streams, std::tuple<const M*>, std::tuple<>>;
        return std::apply(
            [](const auto&... members) { return std::tuple_cat(Self{}, make_layer_pointer_tuple(members)...); },
            submodel.members);
    }
}

template <Module M>
constexpr ShapeTrace trace_default_model(const Shapes& input) {
    ShapeTrace trace{input};
    trace_shapes(M{}, trace);
    return trace;
}

}  // namespace detail

/// Returns the output shapes of `Model` for `Inputs`, one shape per stream. An invalid model fails to compile.
template <Module Model, Shape... Inputs>
constexpr Shapes infer_output_shapes() {
    constexpr detail::ShapeTrace trace = detail::trace_default_model<Model>({Inputs...});
    if constexpr (!trace.result.is_valid()) {
        using LayerPointer =
            std::tuple_element_t<trace.layer_index, decltype(detail::make_layer_pointer_tuple(Model{}))>;
        check_layer<trace.layer_index, std::remove_cvref_t<decltype(*LayerPointer{})>, trace.result.invalid_shape,
                    trace.result.fault>();
    }
    return trace.result.shapes;
}

/// The shape of the first output map of `Model`.
template <Module Model, Shape... Inputs>
inline constexpr Shape output_shape = infer_output_shapes<Model, Inputs...>()[0].shape;

}  // namespace dorsal
