#pragma once

#include <string_view>

#include "dorsal/core/shape.hpp"

// static_assert requires a string literal, so a macro shares the messages between compile-time and run-time errors.
#define DORSAL_SHAPE_FAULTS(FAULT)                                                                             \
    FAULT(window_too_large, "the window is larger than this layer's input; pad it or shrink the window")       \
    FAULT(window_too_long, "the window is longer than this layer's input; pad it or shorten the window")       \
    FAULT(too_small_to_downsample, "this layer's input is too small for so many scales")                       \
    FAULT(too_few_scales, "the region spans more scales than this layer's input has; add a Pyramid before it") \
    FAULT(too_many_scales, "this layer takes one scale, but its input has several")                            \
    FAULT(too_many_maps, "this layer takes one map, but its input has several; join them first")               \
    FAULT(input_size_mismatch, "this layer's weights were made for an input of another size")                  \
    FAULT(invalid_setting, "a setting of this layer is out of range")                                          \
    FAULT(map_size_mismatch, "the maps that this layer joins differ in size")                                  \
    FAULT(invalid_channel_count, "this layer cannot take that number of channels")                             \
    FAULT(indivisible_channel_count, "the region's channels do not divide this layer's input channels")        \
    FAULT(group_spans_maps, "a group of channels spans several maps; join them first")                         \
    FAULT(stream_count_mismatch, "this layer needs one input for each of its streams")                         \
    FAULT(not_positive, "counts, windows and strides must be positive")                                        \
    FAULT(static_size_mismatch, "a size given at run time differs from the one in this layer's type")          \
    FAULT(unresolved_dynamic_size, "a dynamic size was never given a value")                                   \
    FAULT(unsupported_input_shape, "this layer cannot take an input of that shape")

namespace dorsal {

/// The reason that a layer rejects its input shapes.
enum class Fault {
    none,
#define DORSAL_FAULT(name, message) name,
    DORSAL_SHAPE_FAULTS(DORSAL_FAULT)
#undef DORSAL_FAULT
};

constexpr std::string_view get_fault_message(Fault fault) {
#define DORSAL_FAULT(name, message) \
    if (fault == Fault::name) return message;
    DORSAL_SHAPE_FAULTS(DORSAL_FAULT)
#undef DORSAL_FAULT
    return "no fault";
}

/// Instantiated for the first invalid layer of a model, so that the compiler diagnostic names the layer and the fault.
template <Index Position, class Layer, Shape Input, Fault FaultKind>
constexpr void check_layer() {
#define DORSAL_FAULT(name, message) static_assert(FaultKind != Fault::name, message);
    DORSAL_SHAPE_FAULTS(DORSAL_FAULT)
#undef DORSAL_FAULT
}

/// The result of a layer's shape rule: the output shapes, or a fault and the input shape that caused it.
struct ShapeResult {
    constexpr ShapeResult(const Shapes& output) : shapes(output) {}
    constexpr ShapeResult(Fault fault_kind, const Shape& input) : fault(fault_kind), invalid_shape(input) {}

    Shapes shapes{};
    Fault fault = Fault::none;
    Shape invalid_shape{};

    constexpr bool is_valid() const { return fault == Fault::none; }
};

/// A size as given in a layer's template arguments (`static_value`) and in its data member (`value`).
struct DeclaredSize {
    Index static_value;
    Index value;
    bool allows_whole = false;
};

[[gnu::noinline]] constexpr Fault check_sizes(std::initializer_list<DeclaredSize> sizes) {
    for (const DeclaredSize& size : sizes) {
        if (size.static_value != dynamic && size.value != size.static_value) return Fault::static_size_mismatch;
        if (size.value < 1 && size.value != dynamic && !(size.allows_whole && size.value == whole))
            return Fault::not_positive;
    }
    return Fault::none;
}

}  // namespace dorsal

#undef DORSAL_SHAPE_FAULTS
