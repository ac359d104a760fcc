#pragma once

#include "dorsal/layers/layer.hpp"

// Code shared by the filter layers. GaborBank and TemplateMatch differ only in their weights and response function.

namespace dorsal {

/// A layer that is one bank of filters. Its parameters are the weights, then optionally a bias. It needs no
/// forward(): the network runs it, fused with any pooling that follows.
template <class L>
concept FilterLayer = Layer<L> && HasParameters<L> && requires(const L layer) {
    { layer.get_filter_descriptor() } -> std::same_as<FilterDescriptor>;
};

enum class Match {
    normalised,  ///< The dot product divided by the norms of the filter and the patch.
    plain,       ///< The dot product alone.
};

/// Keeps noise in black regions from being amplified by normalisation.
inline constexpr double norm_epsilon = 1e-3;

/// The shape rule of the filter bank `bank`, whose template arguments are `declared`. Scales that are smaller than the
/// window are skipped, but at least one must fit.
[[gnu::noinline]] constexpr ShapeResult infer_filter_shapes(const FilterDescriptor& declared,
                                                            const FilterDescriptor& bank, const Shapes& input) {
    const Fault fault = check_sizes({{declared.filter_count, bank.filter_count},
                                     {declared.window.space, bank.window.space},
                                     {declared.window.time, bank.window.time},
                                     {declared.stride.space, bank.stride.space},
                                     {declared.stride.time, bank.stride.time}});
    if (fault != Fault::none) return {fault, input[0].shape};
    Shapes shapes;
    for (const auto& [shape, label] : input) {
        if (!are_extents_compatible(shape.channels, input[0].shape.channels))
            return {Fault::invalid_channel_count, shape};
        const Shape output = bank.infer_output(shape);
        if (output.height != 0 && output.width != 0) {
            if (output.time == 0) return {Fault::window_too_long, shape};
            shapes.push_back({output, label});
        } else if (shapes.empty() || shapes[shapes.size() - 1].label.branch != label.branch) {
            return {Fault::window_too_large, shape};
        }
    }
    return shapes;
}

constexpr Reach get_filter_reach(const FilterDescriptor& bank) {
    const Index before = bank.get_leading_padding(bank.window.time);
    return {before, bank.window.time - 1 - before, bank.stride.time};
}

/// Returns the specification of the weights: count x time x rows x columns x channels.
[[gnu::noinline]] inline std::vector<ParameterSpec> make_filter_parameters(const char* name,
                                                                           const FilterDescriptor& bank,
                                                                           const Shapes& input,
                                                                           const Initialiser& initialiser = {}) {
    return {{name,
             {bank.filter_count, bank.window.time, bank.window.space, bank.window.space, input[0].shape.channels},
             initialiser}};
}

}  // namespace dorsal
