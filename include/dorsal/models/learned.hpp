#pragma once

#include "dorsal/layers/activations.hpp"
#include "dorsal/layers/batch_norm.hpp"
#include "dorsal/layers/concat_channels.hpp"
#include "dorsal/layers/conv3d.hpp"
#include "dorsal/layers/lstm.hpp"
#include "dorsal/layers/max_pool.hpp"
#include "dorsal/layers/network.hpp"

// The learned networks of both papers. Give `dynamic` for a count, and set it with `with_counts`.

namespace dorsal {

/// Returns `model` with its dynamic filter, output and unit counts set from `counts`, in declaration order, and every
/// Dropout's rate set to `dropout`.
template <Module Model>
Model with_counts(Model model, const std::vector<Index>& counts, double dropout = 0.5) {
    std::size_t dynamic_count = 0;
    const auto set_count = [&](Index& count) {
        if (count != dynamic) return;
        if (dynamic_count < counts.size()) count = counts[dynamic_count];
        ++dynamic_count;
    };
    const auto visit_module = [&](const auto& self, auto& submodel) -> void {
        if constexpr (requires { submodel.members; })
            std::apply([&](auto&... members) { (self(self, members), ...); }, submodel.members);
        if constexpr (requires { submodel.filters; }) set_count(submodel.filters);
        if constexpr (requires { submodel.outputs; }) set_count(submodel.outputs);
        if constexpr (requires { submodel.units; }) set_count(submodel.units);
        if constexpr (std::same_as<decltype(submodel), Dropout&>) submodel.rate = dropout;
    };
    visit_module(visit_module, model);
    if (dynamic_count != counts.size())
        fail("the model has {} dynamic counts, but counts has {} elements", dynamic_count, counts.size());
    return model;
}

namespace tacchetti {

template <Index First = 72, Index Second = 60>
using LearnedFeatures = Sequential<
    Named<"conv1", Sequential<Conv3D<First, Window{.space = 9, .time = 9}, Stride{.space = 2, .time = 2}, Pad::same>,
                              BatchNorm>>,
    Named<"pool1", Sequential<MaxPool<Region{.space = 4}, Stride{.space = 2}>, BatchNorm>>,
    Named<"conv2", Sequential<Conv3D<Second, Window{.space = 17, .time = 3}, Stride{.time = 2}>, BatchNorm>>,
    Named<"pool2", Sequential<MaxPool<Region{.space = whole, .channels = 5}>, BatchNorm>>>;

template <Index Units>
using Hidden = Sequential<Linear<Units>, ReLU, BatchNorm>;

/// Its representation is "pool2".
template <Index Classes = 5, Index First = 72, Index Second = 60, Index Wide = 256, Index Narrow = 128>
using Model4 = Sequential<LearnedFeatures<First, Second>, Named<"fc1", Hidden<Wide>>, Named<"fc2", Hidden<Narrow>>,
                          Named<"fc3", Linear<Classes>>, LogSoftmax>;

/// Its representation is "lstm".
template <Index Classes = 5, Index First = 72, Index Second = 60, Index Units = 128>
using Recurrent =
    Sequential<LearnedFeatures<First, Second>, Named<"lstm", Lstm<Units>>, Named<"fc", Linear<Classes>>, LogSoftmax>;

}  // namespace tacchetti

namespace peng {

using Conv = Conv3D<dynamic, Window{.space = 3}, Stride{}, Pad::same>;
using Halve = MaxPool<Region{.space = 2}, Stride{.space = 2}>;
using Block2 = Sequential<Conv, ReLU, Conv, ReLU, Halve>;
using Block3 = Sequential<Conv, ReLU, Conv, ReLU, Conv, ReLU, Halve>;
using Trunk = Sequential<Named<"conv1", Block2>, Named<"conv2", Block2>, Named<"conv3", Block3>, Named<"conv4", Block3>,
                         Named<"conv5", Block3>>;

using Hidden = Sequential<Linear<dynamic>, ReLU, Dropout>;
using Head = Sequential<Named<"fc1", Hidden>, Named<"fc2", Hidden>, Named<"fc3", Linear<dynamic>>, LogSoftmax>;

/// VGG-16: the spatial stream on three channels, and the temporal stream on twenty.
using Stream = Sequential<Trunk, Head>;

using TwoStream =
    Sequential<Streams<Named<"spatial", Trunk>, Named<"temporal", Trunk>>, ConcatChannels,
               Named<"conv5", Sequential<Conv3D<dynamic, Window{.space = 7}, Stride{}, Pad::same>, ReLU>>, Head>;

using Overlap = MaxPool<Region{.space = 3}, Stride{.space = 2}>;

template <Index Side, Index Groups, class... After>
using AlexBlock = Sequential<Conv3D<dynamic, Window{.space = Side}, Stride{}, Pad::same, Groups>, ReLU, After...>;

template <Margin First, Index Groups, class... Norm>
using AlexNetWith = Sequential<
    Named<"conv1", Sequential<Conv3D<dynamic, Window{.space = 11}, Stride{.space = 4}, First>, ReLU, Norm..., Overlap>>,
    Named<"conv2", AlexBlock<5, Groups, Norm..., Overlap>>, Named<"conv3", AlexBlock<3, 1>>,
    Named<"conv4", AlexBlock<3, Groups>>, Named<"conv5", AlexBlock<3, Groups, Overlap>>,
    Named<"fc6", Sequential<Dropout, Linear<dynamic>, ReLU>>, Named<"fc7", Sequential<Dropout, Linear<dynamic>, ReLU>>,
    Named<"fc8", Linear<dynamic>>, LogSoftmax>;

/// The torchvision variant.
using AlexNet = AlexNetWith<Margin{.space = 2}, 1>;

/// With two groups and local response normalisation.
using OriginalAlexNet = AlexNetWith<Margin{}, 2, LocalResponseNorm>;

}  // namespace peng
}  // namespace dorsal
