#pragma once

#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

#include "dorsal/core/shape.hpp"

namespace dorsal {

/// One clip's values on the host: time x height x width x channels.
template <class T>
using Tensor = xt::xtensor<T, 4>;

/// Returns an uninitialised tensor.
template <class T>
Tensor<T> make_tensor(const Shape& shape) {
    const auto to_size = [](Index value) { return static_cast<std::size_t>(value); };
    return Tensor<T>(typename Tensor<T>::shape_type{to_size(shape.time), to_size(shape.height), to_size(shape.width),
                                                    to_size(shape.channels)});
}

template <class T>
Shape shape_of(const Tensor<T>& tensor) {
    const auto get_extent = [&](std::size_t axis) { return static_cast<Index>(tensor.shape()[axis]); };
    return {.channels = get_extent(3), .time = get_extent(0), .height = get_extent(1), .width = get_extent(2)};
}

}  // namespace dorsal
