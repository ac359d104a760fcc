#pragma once

#include "dorsal/cuda/device_bank.hpp"
#include "dorsal/cuda/kernels/folded_filter.hpp"
#include "dorsal/plan/algorithm.hpp"
#include "dorsal/plan/parity_parts.hpp"

// Direct and folded filtering.

namespace dorsal::gpu {

/// A bank's parity parts, as FoldedFilterKernel takes them.
struct FoldedWeights {
    Buffer<FoldedGroup> groups;
    Buffer<float> weights;
};

inline bool fits_accumulators(const plan::ParityParts<float>& split) {
    return std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int parity) {
        return std::ssize(split.parts[parity]) <= get_part_capacity(parity);
    });
}

/// Splits the longest prefix of `filters` whose parts fit a block.
inline plan::ParityParts<float> split_leading_filters(std::span<const float> filters, Window window) {
    const Index max_count = std::min<Index>(std::ssize(filters) / window.count_cells(), filters_per_block);
    plan::ParityParts<float> split = plan::split_by_parity(filters.data(), max_count, window);
    if (fits_accumulators(split)) return split;
    Index count = 1;
    while (fits_accumulators(plan::split_by_parity(filters.data(), count + 1, window))) ++count;
    return plan::split_by_parity(filters.data(), count, window);
}

/// Writes one group's parts in the order of FoldedWeightLayout. `packed` starts as zeros.
inline void pack_parts(const plan::ParityParts<float>& split, Window window, std::span<float> packed) {
    const auto layout = FoldedWeightLayout::choose_for_window(window.time);
    const Index pair_count = plan::get_folded_length(window.space);
    for (int parity = 0; parity < 4; ++parity) {
        const Index height = plan::get_parity_length(window.space, parity / 2);
        const Index width = plan::get_parity_length(window.space, parity % 2);
        for (Index part = 0; part < std::ssize(split.parts[parity]); ++part) {
            for (Index tap = 0; tap < window.time * height * width; ++tap) {
                const Index frame = tap / (height * width);
                const Index pair =
                    (frame / layout.tap_count * pair_count + tap / width % height) * pair_count + tap % width;
                const Index first = 4 * (pair * layout.get_parity_offset(4) + layout.get_parity_offset(parity));
                packed[first + frame % layout.tap_count * get_part_capacity(parity) + part] =
                    split.parts[parity][part][tap];
            }
        }
    }
}

template <class Device>
FoldedWeights fold_weights(Device& device, const FilterBank<Buffer<float>>& bank) {
    const Window window = bank.descriptor.window;
    const Index group_size = 4 * FoldedWeightLayout::choose_for_window(window.time).get_group_size(window);
    const std::vector<float> weights = download_buffer(device, *bank.weights);
    std::vector<FoldedGroup> groups;
    std::vector<float> packed;
    for (Index first = 0; first < bank.descriptor.filter_count; first = groups.back().filters.end) {
        const auto split = split_leading_filters(std::span(weights).subspan(first * window.count_cells()), window);
        groups.emplace_back();
        FoldedGroup& group = groups.back();
        group.filters = {first, first + std::ssize(split.terms)};
        for (Index filter = 0; filter < group.filters.size(); ++filter) {
            for (int parity = 0; parity < 4; ++parity) {
                group.parts[filter][parity] =
                    get_first_part(parity) + static_cast<int>(split.terms[filter][parity].part_index);
                group.signs[filter][parity] = split.terms[filter][parity].sign;
            }
        }
        packed.resize(packed.size() + group_size);
        pack_parts(split, window, std::span(packed).last(group_size));
    }
    return {upload_buffer(device, groups), upload_buffer(device, packed)};
}

/// Folding downloads the weights, which synchronizes with the device, so the result is cached.
template <class Device>
FoldedWeights get_folded_weights(Device& device, const FilterBank<Buffer<float>>& bank) {
    if (bank.cache == nullptr) return fold_weights(device, bank);
    std::any& entry = bank.cache->entries[{bank.weights, 0, 0}];
    if (!entry.has_value()) entry = fold_weights(device, bank);
    return std::any_cast<FoldedWeights>(entry);
}

/// Launches the folded kernel if it applies, and is `requested_algorithm` or expected to be faster. Otherwise returns
/// false, with nothing launched.
template <class Device>
bool try_folded_filter(Device& device, Algorithm requested_algorithm, SpatialFilterArguments<float> arguments,
                       const FilterBank<Buffer<float>>& bank) {
    const FilterDescriptor& filtering = bank.descriptor;
    const auto layout = FoldedWeightLayout::choose_for_window(filtering.window.time);
    if (requested_algorithm == Algorithm::direct ||
        !plan::is_applicable(Algorithm::folded, filtering, arguments.channel_count) ||
        layout.get_shared_bytes(filtering.window) > max_shared_bytes)
        return false;
    const FoldedWeights folded = get_folded_weights(device, bank);
    // A folded group has about a quarter of the arithmetic of a direct one.
    if (requested_algorithm != Algorithm::folded && folded.groups.size() > Index{4} * arguments.filter_group_count)
        return false;
    arguments.filter_group_count = narrow_extent(folded.groups.size());
    const auto launch_folded_kernel = [&]<int TapCount> {
        enqueue_kernel(device, FoldedFilterKernel<TapCount>{
                                   {}, arguments, folded.groups.get_address(), as_lanes(folded.weights.get_address())});
    };
    if (layout.tap_count == 3) launch_folded_kernel.template operator()<3>();
    if (layout.tap_count == 4) launch_folded_kernel.template operator()<4>();
    if (layout.tap_count == 5) launch_folded_kernel.template operator()<5>();
    return true;
}

template <class Device, class T>
void filter_spatial(Device& device, Algorithm requested_algorithm, const DeviceMap<T>& input,
                    const DeviceBank<T>& bank) {
    const FilterDescriptor& filtering = bank.view.filtering;
    const BatchLayout& in = input.layout;
    narrow_extent(in.get_frame_size());
    std::vector<FrameGroup> frame_groups;
    for (Index clip = 0; clip < in.clips(); ++clip) {
        const Range frames = bank.layout.get_frame_range(clip);
        for (Index frame = 0; frame < frames.size(); frame += Lanes<T>::size) {
            frame_groups.push_back({.first_output = frames.begin + frame,
                                    .output_count = std::min<Index>(Lanes<T>::size, frames.size() - frame),
                                    .first_input = in.frame_offsets[clip] + frame * filtering.stride.time -
                                                   filtering.get_leading_padding(filtering.window.time),
                                    .clip = in.get_frame_range(clip)});
        }
    }
    const Buffer<FrameGroup> table = upload_buffer(device, frame_groups);
    const Index group_count = ceil_div(filtering.filter_count, filters_per_block);
    const SpatialFilterArguments<T> arguments{input.values.get_address(), narrow_extent(in.height),
                                              narrow_extent(in.width),    narrow_extent(in.channels),
                                              table.get_address(),        table.size(),
                                              narrow_extent(group_count), bank.view};
    if constexpr (std::is_same_v<T, float>) {
        if (try_folded_filter(device, requested_algorithm, arguments, *bank.source)) return;
    }
    const Index group_size = filtering.window.count_cells() * in.channels * filters_per_block;
    const Buffer<T> weights(device, group_count * group_size);
    launch_for_each(device,
                    GroupWeights<T>{plan::make_grid(group_count, group_size), bank.source->weights->get_address(),
                                    filtering.filter_count, weights.get_address()});
    enqueue_kernel(device, DirectFilterKernel<T>{{}, arguments, weights.get_address()});
}

}  // namespace dorsal::gpu
