#pragma once

#include <mutex>

#include "dorsal/core/parallel.hpp"
#include "dorsal/cuda/filter_spatial.hpp"
#include "dorsal/cuda/filter_spectral.hpp"
#include "dorsal/plan/backend.hpp"

namespace dorsal {
namespace gpu {

template <class Device, class T>
void filter(Device& device, Algorithm requested_algorithm, const DeviceMap<T>& input,
            std::span<const FilterBank<Buffer<T>>> banks) {
    std::vector<DeviceBank<T>> spectral_banks;
    for (const FilterBank<Buffer<T>>& bank : banks) {
        DeviceBank<T> device_bank(device, input.layout, bank);
        if (prefers_spectral(requested_algorithm, input.layout, bank.descriptor, get_scratch_value_count<T>(device))) {
            spectral_banks.push_back(std::move(device_bank));
        } else {
            filter_spatial(device, requested_algorithm, input, device_bank);
        }
    }
    if (!spectral_banks.empty()) SpectralFilter<Device, T>(device, input, spectral_banks).run();
}

template <class Device>
struct LazyDevice {
    std::mutex mutex;
    std::shared_ptr<Device> device;
    DeviceSettings settings;  ///< The settings that `device` was opened with.
};

}  // namespace gpu

/// The backend for a device with its own memory; see Cuda. The device opens on first use, and copies share it.
/// Work is queued in order and runs asynchronously. Only download() waits for it.
template <class Device>
struct DeviceBackend {
    int device = 0;

    /// Bytes of device memory. The default, and the maximum, is 90% of the memory that is free when the device opens.
    Index memory_budget = 0;

    /// Lets float32 matrix products and convolutions round their inputs to TF32's 11 bits.
    bool tf32 = false;

    Algorithm algorithm = Algorithm::automatic;
    int threads = get_default_thread_count();  ///< On the host, for reading clips.
    std::shared_ptr<gpu::LazyDevice<Device>> state = std::make_shared<gpu::LazyDevice<Device>>();

    template <class T>
    using Buffer = gpu::Buffer<T>;

    /// Throws a DeviceError if `device` does not exist, and an InputError if it is already open with other settings.
    Device& open() const {
        const gpu::DeviceSettings settings{device, memory_budget, tf32};
        const std::scoped_lock lock(state->mutex);
        if (!state->device) {
            state->device = std::make_shared<Device>(settings);
            state->settings = settings;
        }
        if (settings != state->settings)
            fail(
                "device, memory_budget and tf32 cannot change once a backend or a copy of it is in use: opened with "
                "device={}, memory_budget={}, tf32={}; got device={}, memory_budget={}, tf32={}; construct a new "
                "backend",
                state->settings.device, state->settings.memory_budget, state->settings.tf32, device, memory_budget,
                tf32);
        return *state->device;
    }

    Index free_memory() const { return open().get_free_memory(); }

    template <class T>
    Buffer<T> allocate(Index size) const {
        return {open(), size};
    }

    template <class T>
    void upload(std::span<const T> values, Buffer<T>& buffer, Index offset) const {
        open().upload(buffer.get_address() + offset, values.data(), static_cast<Index>(values.size_bytes()));
    }

    template <class T>
    void download(const Buffer<T>& buffer, Index offset, std::span<T> values) const {
        open().download(values.data(), buffer.get_address() + offset, static_cast<Index>(values.size_bytes()));
    }

    template <class T>
    void fill(Buffer<T>& buffer, T value) const {
        open().fill(buffer.get_address(), buffer.size(), value);
    }

    template <class T>
    void resample(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, const Resampling& row_resampling,
                  const Resampling& column_resampling) const {
        gpu::resample(open(), input, output, row_resampling, column_resampling);
    }

    template <class T>
    void filter(const FeatureMap<Buffer<T>>& input, std::span<const FilterBank<Buffer<T>>> banks) const {
        gpu::filter(open(), algorithm, input, banks);
    }

    template <class T, class Op = gpu::Maximum>
    void pool_space(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis, bool merge,
                    const Op& op = {}) const {
        gpu::pool_space(open(), input, output, axis, merge, op);
    }

    template <class T, class Op = gpu::Maximum>
    void pool_time(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis,
                   const Op& op = {}) const {
        gpu::pool_time(open(), input, output, axis, op);
    }

    template <class T, class Op = gpu::Maximum>
    void pool_channels(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output,
                       const ChannelGroupIndices& channel_groups, const Op& op = {}) const {
        gpu::pool_channels(open(), input, output, channel_groups, op);
    }

    template <class T>
    void copy_channels(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, Index first_channel) const {
        gpu::copy_channels(open(), input, output, first_channel);
    }
};

}  // namespace dorsal
