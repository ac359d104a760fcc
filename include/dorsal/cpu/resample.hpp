#pragma once

#include "dorsal/cpu/kernels.hpp"
#include "dorsal/cpu/resources.hpp"

namespace dorsal::cpu {

template <class T>
void resample(const Resources& resources, const HostMap<T>& input, HostMap<T>& output, const Resampling& vertical,
              const Resampling& horizontal) {
    const auto multiply = DORSAL_DISPATCH(resources.instruction_set, multiply<T>);
    const BatchLayout& input_layout = input.layout;
    const BatchLayout& output_layout = output.layout;
    const std::vector<T> row_weights(vertical.weights.begin(), vertical.weights.end());
    const std::vector<T> column_weights(horizontal.weights.begin(), horizontal.weights.end());
    auto scratch = resources.allocate_scratch<T>(input_layout.get_row_size());
    parallel_for(resources.thread_count, input_layout.frames(), [&](Index frame, Index worker) {
        T* resampled_row = scratch[worker];
        T* destination = output.values.data() + frame * output_layout.get_frame_size();
        for (Index y = 0; y < output_layout.height; ++y) {
            multiply({.a = {row_weights.data() + y * vertical.tap_count, 0},
                      .b = {input.values.data() + frame * input_layout.get_frame_size() +
                                vertical.first_indices[y] * input_layout.get_row_size(),
                            input_layout.get_row_size()},
                      .c = {resampled_row, 0},
                      .m = 1,
                      .n = input_layout.get_row_size(),
                      .k = vertical.tap_count});
            for (Index x = 0; x < output_layout.width; ++x) {
                for (Index channel = 0; channel < input_layout.channels; ++channel) {
                    const T* source = resampled_row + horizontal.first_indices[x] * input_layout.channels + channel;
                    T sum = 0;
                    for (Index tap = 0; tap < horizontal.tap_count; ++tap)
                        sum += column_weights[x * horizontal.tap_count + tap] * source[tap * input_layout.channels];
                    *destination = sum;
                    ++destination;
                }
            }
        }
    });
}

}  // namespace dorsal::cpu
