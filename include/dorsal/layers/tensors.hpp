#pragma once

#include "dorsal/core/tensor.hpp"
#include "dorsal/layers/clip_runner.hpp"

// Maps as xtensor arrays.

namespace dorsal {

/// Uploads `clips`, which must have the same frame size, to `backend` as one batch.
template <class T, Backend<T> B>
FeatureMap<BufferOf<B, T>> upload(const B& backend, const std::vector<Tensor<T>>& clips) {
    BatchLayout layout;
    for (const Tensor<T>& clip : clips) {
        const Shape shape = shape_of(clip);
        if (layout.clips() > 0 && shape != Shape{layout.channels, shape.time, layout.height, layout.width}) {
            fail("the clips of a batch may differ only in length; got shapes {} and {}",
                 format_shape(layout.shape_of(0)), format_shape(shape));
        }
        layout.append(shape);
    }
    FeatureMap<BufferOf<B, T>> map{layout, backend.template allocate<T>(layout.size())};
    for (Index clip = 0; clip < layout.clips(); ++clip) {
        backend.upload(std::span<const T>(clips[clip].data(), clips[clip].size()), map.values,
                       layout.frame_offsets[clip] * layout.get_frame_size());
    }
    return map;
}

/// Copies the clip at index `clip` of the batch `map` to the host.
template <class T = float, Backend<T> B>
Tensor<T> download(const B& backend, const FeatureMap<BufferOf<B, T>>& map, Index clip) {
    if (!Range{0, map.layout.clips()}.contains(clip))
        fail("clip index {} is out of range for a batch of {} clips", clip, map.layout.clips());
    Tensor<T> tensor = make_tensor<T>(map.layout.shape_of(clip));
    backend.download(map.values, map.layout.frame_offsets[clip] * map.layout.get_frame_size(),
                     std::span<T>(tensor.data(), tensor.size()));
    return tensor;
}

/// Returns the network's output maps for `clip`, as tensors.
template <class B, class T>
std::vector<Tensor<T>> activations(const Network<B, T>& network, const Clip& clip) {
    std::vector<Tensor<T>> maps;
    const auto collect_maps = [&](Index, const Maps<B, T>& output, Index batch_index) {
        for (const auto& map : output) maps.push_back(download<T>(network.backend(), map, batch_index));
    };
    ClipRunner<B, T>(network, {&clip, 1}).run(collect_maps, {}, "");
    return maps;
}

}  // namespace dorsal
