#pragma once

#include "dorsal/cpu/filter_direct.hpp"
#include "dorsal/cpu/filter_folded.hpp"
#include "dorsal/cpu/filter_spectral.hpp"
#include "dorsal/plan/algorithm.hpp"

namespace dorsal::cpu {

/// Returns a copy of `input` with the padding that `bank` specifies.
template <class T>
HostMap<T> pad_input(const Resources& resources, const HostMap<T>& input, const FilterDescriptor& bank) {
    const BatchLayout& input_layout = input.layout;
    const Window window = bank.window;
    BatchLayout output_layout;
    for (Index clip = 0; clip < input_layout.clips(); ++clip) {
        output_layout.append({input_layout.channels, input_layout.get_frame_range(clip).size() + window.time - 1,
                              input_layout.height + window.space - 1, input_layout.width + window.space - 1});
    }
    HostMap<T> padded{output_layout, resources.allocate<T>(output_layout.size())};
    const Index padding = bank.get_leading_padding(window.space);
    const bool replicate = bank.pad == Pad::replicate;
    parallel_for(resources.thread_count, output_layout.frames(), [&](Index frame, Index) {
        const Index clip = output_layout.find_clip_index(frame);
        const Range frames = input_layout.get_frame_range(clip);
        const Index input_frame =
            frames.begin + frame - output_layout.frame_offsets[clip] - bank.get_leading_padding(window.time);
        const T* source =
            input.values.data() + std::clamp(input_frame, frames.begin, frames.end - 1) * input_layout.get_frame_size();
        T* destination = padded.values.data() + frame * output_layout.get_frame_size();
        if (!replicate) std::fill_n(destination, output_layout.get_frame_size(), T(0));
        for (Index y = -padding; y < output_layout.height - padding; ++y) {
            T* row = destination + (y + padding) * output_layout.get_row_size();
            if (!replicate && !(frames.contains(input_frame) && Range{0, input_layout.height}.contains(y))) continue;
            std::copy_n(source + std::clamp<Index>(y, 0, input_layout.height - 1) * input_layout.get_row_size(),
                        input_layout.get_row_size(), row + padding * input_layout.channels);
            if (!replicate) continue;
            for (Index index = padding * input_layout.channels - 1; index >= 0; --index)
                row[index] = row[index + input_layout.channels];
            for (Index index = padding * input_layout.channels + input_layout.get_row_size();
                 index < output_layout.get_row_size(); ++index)
                row[index] = row[index - input_layout.channels];
        }
    });
    return padded;
}

template <class T>
void filter(const Resources& resources, Algorithm requested, const HostMap<T>& input,
            std::span<const FilterBank<Buffer<T>>> banks) {
    std::vector<ResponseWriter<T>> spectral_banks;
    Buffer<T> cell_squared_norms;
    for (FilterBank<Buffer<T>> bank : banks) {
        if (bank.descriptor.pad != Pad::none) {
            const HostMap<T> padded = pad_input(resources, input, bank.descriptor);
            bank.descriptor.pad = Pad::none;
            filter<T>(resources, requested, padded, {&bank, 1});
            continue;
        }
        const Algorithm algorithm = plan::choose_algorithm(
            requested, input.layout, bank.descriptor,
            plan::CostModelParameters::from_free_memory<T>(resources.get_free_memory(), resources.thread_count));
        ResponseWriter<T> responses(resources, input, std::move(bank), cell_squared_norms);
        if (algorithm == Algorithm::spectral) {
            spectral_banks.push_back(std::move(responses));
        } else if (algorithm == Algorithm::folded) {
            FoldedFilter<T>(resources, input, responses).run();
        } else {
            filter_direct(resources, input, responses);
        }
    }
    if (!spectral_banks.empty()) filter_spectral(resources, input, spectral_banks);
}

}  // namespace dorsal::cpu
