#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/core/labels.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/layers/layer.hpp"

namespace dorsal {

/// Labelled clips. They are read on demand, one batch at a time, so they may be files of any total size.
struct Examples {
    Examples() = default;
    Examples(std::vector<Clip> clips, Labels labels)
        : Examples(std::vector<std::vector<Clip>>{std::move(clips)}, std::move(labels)) {}

    /// A list of clips for each of the network's streams.
    Examples(std::vector<std::vector<Clip>> clips, Labels labels)
        : streams(std::move(clips)), classes(std::move(labels)) {
        for (const std::vector<Clip>& stream : streams) {
            if (std::ssize(stream) != size())
                fail("clips and labels must have the same size; got {} clips and {} labels", stream.size(), size());
            for (const Clip& clip : stream) {
                const Shape& first_shape = stream[0].shape;
                if (clip.shape != Shape{first_shape.channels, clip.shape.time, first_shape.height, first_shape.width} ||
                    !clip.shape.is_known())
                    fail(
                        "{}: shape {} is incompatible with shape {} of {}; examples must have known shapes that differ "
                        "only in length",
                        clip.name, format_shape(clip.shape), format_shape(first_shape), stream[0].name);
            }
        }
    }

    Index size() const { return classes.size(); }

    template <class T, class B>
    Maps<B, T> batch(const B& backend, std::span<const Index> indices) const {
        Maps<B, T> maps(streams.size());
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            auto& map = maps[stream];
            for (const Index index : indices) map.layout.append(streams[stream][index].shape);
            map.values = backend.template allocate<T>(map.layout.size());
            parallel_for(backend.threads, std::ssize(indices), [&](Index batch_index, Index) {
                const Clip& clip = streams[stream][indices[batch_index]];
                upload_clip<T>(backend, ClipWindow(clip).read({0, clip.shape.time}), map, batch_index);
            });
        }
        return maps;
    }

    std::vector<std::vector<Clip>> streams;
    Labels classes;  ///< Category i is the network's output i.
};

}  // namespace dorsal
