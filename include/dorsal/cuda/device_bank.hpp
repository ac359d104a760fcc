#pragma once

#include "dorsal/cuda/kernels/responses.hpp"
#include "dorsal/cuda/pooling.hpp"

namespace dorsal::gpu {

template <class Device, class T>
Buffer<T> compute_squared_row_norms(Device& device, const T* values, Index row_count, Index row_length) {
    Buffer<T> squared_norms(device, row_count);
    enqueue_kernel(device, SquaredRowNormKernel<T>{{}, values, row_count, row_length, squared_norms.get_address()});
    return squared_norms;
}

template <class Device, class T>
Buffer<PatchNorm<T>> compute_norms(Device& device, const Buffer<T>& squared_norms, double epsilon) {
    Buffer<PatchNorm<T>> norms(device, squared_norms.size());
    launch_for_each(device, ComputePatchNorms<T>{plan::make_grid(squared_norms.size(), 1), squared_norms.get_address(),
                                                 epsilon, norms.get_address()});
    return norms;
}

/// A filter bank on one input. It owns what its `view` points to.
template <class T>
class DeviceBank {
public:
    template <class Device>
    DeviceBank(Device& device, const BatchLayout& input, const FilterBank<Buffer<T>>& bank)
        : source(&bank), layout(bank.descriptor.infer_output(input)) {
        const FilterDescriptor& filtering = bank.descriptor;
        std::vector<Target<T>> targets;
        targets.reserve(bank.targets.size());
        for (const auto& target : bank.targets)
            targets.push_back(
                {target.map->values.get_address() + target.first_channel, target.map->layout.shape_of(0), target.axis});
        targets_ = upload_buffer(device, targets);
        if (filtering.response.normalised) {
            // One axis at a time, so that no sum is long enough to lose precision.
            const Window window = filtering.window;
            const Index row_count = filtering.filter_count * window.time * window.space;
            const Buffer<T> squared_row_norms = compute_squared_row_norms<Device, T>(
                device, bank.weights->get_address(), row_count, window.space * input.channels);
            const Buffer<T> squared_norms(device, filtering.filter_count);
            pool_axis(device, squared_row_norms.get_address(), {filtering.filter_count, window.time * window.space, 1},
                      {{0, window.time * window.space}}, squared_norms.get_address(), false, plan::Sum{});
            filter_norms_ = compute_norms(device, squared_norms, filtering.response.filter_epsilon);
        }
        view = {filtering,
                narrow_extent(layout.height),
                narrow_extent(layout.width),
                filter_norms_.get_address(),
                bank.bias != nullptr ? bank.bias->get_address() : nullptr,
                targets_.get_address(),
                narrow_extent(targets_.size())};
    }

    const FilterBank<Buffer<T>>* source;
    BatchLayout layout;  ///< The layout of the bank's responses.
    BankView<T> view{};

private:
    Buffer<Target<T>> targets_;
    Buffer<PatchNorm<T>> filter_norms_;
};

}  // namespace dorsal::gpu
