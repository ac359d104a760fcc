#pragma once

#include "dorsal/layers/channel_pool.hpp"
#include "dorsal/layers/combinators.hpp"
#include "dorsal/layers/concat_channels.hpp"
#include "dorsal/layers/gabor_bank.hpp"
#include "dorsal/layers/max_pool.hpp"
#include "dorsal/layers/pyramid.hpp"
#include "dorsal/layers/template_match.hpp"

/// The fixed-template models of Tacchetti, Isik and Poggio (2017).
namespace dorsal::tacchetti {

inline constexpr Shape paper_clip{.channels = 1, .time = 60, .height = 128, .width = 76};

/// The minimum frame side, in pixels, for which the largest templates fit Pool1's output.
inline constexpr Index least_side = 52;

inline constexpr std::array<Window, 3> template_windows{
    {{.space = 9, .time = 3}, {.space = 17, .time = 7}, {.space = 25, .time = 11}}};

using Gabors = Parallel<GaborBank<Window{.space = 7, .time = 3}>, GaborBank<Window{.space = 9, .time = 4}>,
                        GaborBank<Window{.space = 11, .time = 5}>>;
using Conv1 = Sequential<Pyramid<3>, Gabors, ConcatChannels>;
using Pool1 = MaxPool<Region{.space = 4, .scales = 2}, Stride{.space = 2}>;
using Conv2 = Parallel<TemplateMatch<dynamic, template_windows[0]>, TemplateMatch<dynamic, template_windows[1]>,
                       TemplateMatch<dynamic, template_windows[2]>>;
using Pool2 = MaxPool<Region{.space = whole, .scales = whole}>;

/// The layers whose output templates are sampled from.
using FirstStage = Sequential<Named<"conv1", Conv1>, Named<"pool1", Pool1>>;

/// One value for each template and frame.
using Model1 = Sequential<FirstStage, Named<"conv2", Conv2>, Named<"pool2", Pool2>>;

/// Models 2 and 3, which differ only in their groups.
using Pooled = Sequential<Model1, Named<"groups", ChannelPool<dynamic>>>;

/// The maximum over time, which gives clips of any length the same features.
template <Module Model>
using OverTime = Sequential<Model, Named<"features", MaxPool<Region{.time = whole}>>>;

}  // namespace dorsal::tacchetti
