#pragma once

#include "dorsal/layers/layer.hpp"

namespace dorsal {
namespace detail {

// Each stage computes the maximum, unless its forward() is passed another operation.

/// The part of a MaxPool that spans space and scales.
struct SpacePool {
    static constexpr std::string_view kind = "MaxPool";

    struct Link {
        Index input;
        Index output;
        PoolAxis axis;
    };

    Index window = 1;
    Index stride = 1;
    Index scale_count = 1;

    constexpr bool is_needed() const { return window != 1 || stride != 1 || scale_count != 1; }
    constexpr Reach reach() const { return {}; }

    /// Returns the indices of map `first` and the next scales of its branch that are pooled with it; empty if too few.
    constexpr Range get_band_range(const Shapes& input, Index first) const {
        const auto is_in_branch = [&](Index map) {
            return map >= 0 && map < input.size() && input[map].label.branch == input[first].label.branch;
        };
        if (scale_count != whole)
            return is_in_branch(first + scale_count - 1) ? Range{first, first + scale_count} : Range{};
        Range range{first, first};
        while (!is_in_branch(first - 1) && is_in_branch(range.end)) ++range.end;
        return range;
    }

    constexpr ShapeResult output(const Shapes& input) const {
        Shapes shapes;
        if (scale_count == dynamic) return shapes;
        for (Index first = 0; first < input.size(); ++first) {
            const auto& [finest, label] = input[first];
            const Range maps = get_band_range(input, first);
            if (maps.empty()) {
                if (first == 0 || input[first - 1].label.branch != label.branch) return {Fault::too_few_scales, finest};
                continue;
            }
            for (Index map = maps.begin; map < maps.end; ++map) {
                const Shape& other = input[map].shape;
                if (!are_extents_compatible(other.time, finest.time) ||
                    !are_extents_compatible(other.channels, finest.channels))
                    return {Fault::map_size_mismatch, other};
            }
            const Shape pooled{finest.channels, finest.time, placements(finest.height, window, stride),
                               placements(finest.width, window, stride)};
            if (pooled.height == 0 || pooled.width == 0) return {Fault::window_too_large, finest};
            shapes.push_back({pooled, label});
        }
        return shapes;
    }

    /// Returns the input-output pairs. Those of one output are ordered from the finest scale.
    std::vector<Link> make_links(const Shapes& input) const {
        std::vector<Link> result;
        Index output_index = 0;
        for (Index first = 0; first < input.size(); ++first) {
            const Range maps = get_band_range(input, first);
            for (Index map = maps.begin; map < maps.end; ++map) {
                result.push_back(
                    {map, output_index, {window, stride, input[map].label.scale - input[first].label.scale}});
            }
            if (!maps.empty()) ++output_index;
        }
        return result;
    }

    template <class B, class T, class... Op>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output, const Op&... op) const {
        for (const Link& link : make_links(get_shapes(input))) {
            context.backend.pool_space(input[link.input], output[link.output], link.axis, link.axis.scale_shift > 0,
                                       op...);
        }
    }
};

struct TimePool {
    static constexpr std::string_view kind = "MaxPool";

    Index window = 1;
    Index stride = 1;

    constexpr bool is_needed() const { return window != 1 || stride != 1; }
    constexpr Reach reach() const {
        return window == whole ? Reach{.whole_clip = true, .is_max_reducible = true}
                               : Reach{.after = window - 1, .stride = stride};
    }

    constexpr ShapeResult output(Shapes shapes) const {
        for (auto& [shape, label] : shapes) {
            const Index time = placements(shape.time, window, stride);
            if (time == 0) return {Fault::window_too_long, shape};
            shape.time = time;
        }
        return shapes;
    }

    template <class B, class T, class... Op>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output, const Op&... op) const {
        for (std::size_t map = 0; map < input.size(); ++map)
            context.backend.pool_time(input[map], output[map], {window, stride}, op...);
    }
};

struct ChannelWindowPool {
    static constexpr std::string_view kind = "MaxPool";

    Index window = 1;

    constexpr bool is_needed() const { return window != 1; }
    constexpr Reach reach() const { return {}; }

    constexpr ShapeResult output(Shapes shapes) const {
        for (auto& [shape, label] : shapes) {
            if (window > 0 && shape.channels > 0 && shape.channels % window != 0)
                return {Fault::indivisible_channel_count, shape};
            shape.channels = placements(shape.channels, window, window);
        }
        return shapes;
    }

    template <class B, class T, class... Op>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output, const Op&... op) const {
        for (std::size_t map = 0; map < input.size(); ++map)
            context.backend.pool_channels(input[map], output[map],
                                          make_group_indices(input[map].layout.channels, output[map].layout.channels),
                                          op...);
    }

    static ChannelGroupIndices make_group_indices(Index channel_count, Index group_count) {
        ChannelGroupIndices group_indices{{}, make_indices(channel_count)};
        for (Index group = 0; group <= group_count; ++group)
            group_indices.starts.push_back(group * channel_count / group_count);
        return group_indices;
    }
};

/// Max pooling is separable by axis. The network runs these stages as separate steps, so that the spatial stage can be
/// fused with the preceding filters, and long clips can be streamed through it.
struct PoolStages {
    SpacePool space;
    TimePool time;
    ChannelWindowPool channels;

    [[gnu::noinline]] constexpr ShapeResult output(const Shapes& input) const {
        ShapeResult result = space.output(input);
        if (result.is_valid()) result = time.output(result.shapes);
        return result.is_valid() ? channels.output(result.shapes) : result;
    }
};

template <class L>
concept PoolLayer = requires(const L layer) {
    { layer.get_stages() } -> std::same_as<PoolStages>;
};

}  // namespace detail

/// The maximum over a region of space, time, scales and channels, any of which may be `whole`. Nothing is padded.
///
/// Pooled scales are aligned to the finest one's grid: a coarser map contributes the cells that the window overlaps.
template <Region PoolRegion, Stride PoolStride = Stride{}>
struct MaxPool {
    static constexpr std::string_view kind = "MaxPool";

    Region region = PoolRegion;
    Stride stride = PoolStride;

    constexpr detail::PoolStages get_stages() const {
        return {{region.space, stride.space, region.scales}, {region.time, stride.time}, {region.channels}};
    }

    constexpr ShapeResult output(const Shapes& input) const {
        const Fault fault = check_sizes({{PoolRegion.space, region.space, true},
                                         {PoolRegion.time, region.time, true},
                                         {PoolRegion.scales, region.scales, true},
                                         {PoolRegion.channels, region.channels, true},
                                         {PoolStride.space, stride.space},
                                         {PoolStride.time, stride.time}});
        return fault == Fault::none ? get_stages().output(input) : ShapeResult(fault, input[0].shape);
    }

    constexpr Reach reach() const { return get_stages().time.reach(); }
};

}  // namespace dorsal
