#pragma once

#include "dorsal/cpu/responses.hpp"

namespace dorsal::cpu {

/// In the channels-last layout, one row of a window is contiguous, and the windows along an output row form a strided
/// matrix in place. So each row of the window costs one matrix product, and no patch is copied.
template <class T>
void filter_direct(const Resources& resources, const HostMap<T>& input, const ResponseWriter<T>& responses) {
    constexpr Index max_filter_count = 64;
    const auto multiply = DORSAL_DISPATCH(resources.instruction_set, multiply<T>);
    const FilterDescriptor& bank = responses.get_descriptor();
    const BatchLayout& input_layout = input.layout;
    const BatchLayout& output_layout = responses.get_layout();
    const Index window_row_size = bank.window.space * input_layout.channels;
    const Index band_height = std::clamp<Index>(512 / output_layout.width, 1, output_layout.height);

    for (Index first_filter = 0; first_filter < bank.filter_count; first_filter += max_filter_count) {
        const Range filters{first_filter, std::min(first_filter + max_filter_count, bank.filter_count)};
        const Index panel_width = round_up(filters.size(), 16);
        auto weights = resources.allocate<T>(responses.get_tap_count() * panel_width);
        std::fill_n(weights.data(), weights.size(), T(0));
        DORSAL_DISPATCH(resources.instruction_set, transpose<T, false>)
        ({responses.get_weights(first_filter), responses.get_tap_count()}, {weights.data(), panel_width},
         filters.size(), responses.get_tap_count());

        const Index row_size = output_layout.width * panel_width;
        auto scratch = resources.allocate_scratch<T>((band_height + 1) * row_size);
        parallel_for(resources.thread_count, output_layout.frames(), [&](Index frame, Index worker) {
            const T* source = input.values.data() + responses.get_input_frame(frame) * input_layout.get_frame_size();
            for (Index first_row = 0; first_row < output_layout.height; first_row += band_height) {
                const FrameBlock<T> band{scratch[worker],
                                         {first_row, std::min(first_row + band_height, output_layout.height)},
                                         {0, output_layout.width},
                                         row_size,
                                         panel_width};
                for (Index window_row = 0; window_row < bank.window.time * bank.window.space; ++window_row) {
                    const T* origin = source + window_row / bank.window.space * input_layout.get_frame_size() +
                                      window_row % bank.window.space * input_layout.get_row_size();
                    for (Index y = first_row; y < band.rows.end; ++y) {
                        multiply({.a = {origin + y * bank.stride.space * input_layout.get_row_size(),
                                        bank.stride.space * input_layout.channels},
                                  .b = {weights.data() + window_row * window_row_size * panel_width, panel_width},
                                  .c = {band.data + (y - first_row) * row_size, panel_width},
                                  .m = output_layout.width,
                                  .n = panel_width,
                                  .k = window_row_size,
                                  .store_mode = window_row == 0 ? StoreMode::assign : StoreMode::add});
                    }
                }
                responses.write_block(frame, filters, band, band.data + band_height * row_size);
            }
        });
    }
}

}  // namespace dorsal::cpu
