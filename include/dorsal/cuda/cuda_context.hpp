#pragma once

#include "dorsal/cuda/handles.hpp"

namespace dorsal::gpu {

/// Makes a device current for the calling thread, and restores the previous one when it is destroyed.
class ScopedDevice {
public:
    explicit ScopedDevice(int device) : device_(device) {
        if (cudaGetDevice(&previous_) != cudaSuccess) previous_ = device;
        cudaSetDevice(device);  // A failure is reported by the next call, so that destructors can use this class.
    }
    ScopedDevice(const ScopedDevice&) = delete;
    ScopedDevice& operator=(const ScopedDevice&) = delete;
    ~ScopedDevice() {
        if (previous_ != device_) cudaSetDevice(previous_);
    }

private:
    int device_;
    int previous_ = 0;
};

/// Throws a DeviceError if the CUDA runtime is unavailable.
inline int count_devices() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        cudaGetLastError();
        fail<DeviceError>("no CUDA device is available: {}", cudaGetErrorString(status));
    }
    return count;
}

inline int get_device_attribute(int device, cudaDeviceAttr attribute) {
    int value = 0;
    check_status(cudaDeviceGetAttribute(&value, attribute, device), "read an attribute of the device");
    return value;
}

inline std::string describe_device(int device) {
    cudaDeviceProp properties{};
    check_status(cudaGetDeviceProperties(&properties, device), "read the properties of the device");
    return format_text("{}, {} GiB, compute capability {}.{}", std::string_view(properties.name),
                       properties.totalGlobalMem >> 30, properties.major, properties.minor);
}

/// Returns `device`. Throws a DeviceError unless it exists, has compute capability >= 8.0 and supports memory pools.
inline int require_device(int device) {
    const int device_count = count_devices();
    if (device < 0 || device >= device_count)
        fail<DeviceError>("no CUDA device has index {}; the device count is {}", device, device_count);
    if (const int major = get_device_attribute(device, cudaDevAttrComputeCapabilityMajor); major < 8)
        fail<DeviceError>("CUDA device {} has compute capability {}.x; 8.0 or later is required", device, major);
    if (get_device_attribute(device, cudaDevAttrMemoryPoolsSupported) == 0)
        fail<DeviceError>("CUDA device {} does not support stream-ordered memory pools", device);
    return device;
}

using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;
using MemoryPool = std::shared_ptr<CUmemPoolHandle_st>;

inline Stream make_stream() {
    return make_handle(
        cudaStreamDestroy,
        [](cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking); },
        "create a stream");
}

inline Event make_event() {
    return make_handle(
        cudaEventDestroy, [](cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDisableTiming); },
        "create an event");
}

/// A pool that keeps up to `retained_bytes` of freed memory. Reusing it never makes one stream wait for another.
inline MemoryPool make_memory_pool(int device, std::uint64_t retained_bytes) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    MemoryPool pool = make_handle(
        cudaMemPoolDestroy, [&](cudaMemPool_t* handle) { return cudaMemPoolCreate(handle, &properties); },
        "create a memory pool");
    int disabled = 0;
    check_status(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold, &retained_bytes),
                 "configure a memory pool");
    check_status(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolReuseAllowInternalDependencies, &disabled),
                 "configure a memory pool");
    return pool;
}

}  // namespace dorsal::gpu
