#pragma once

#include <memory>
#include <span>

#include "dorsal/cuda/kernels/common.hpp"
#include "dorsal/plan/convolution.hpp"

// The GPU backend is written against a small Device, which only allocates, copies, launches kernels and calls NVIDIA's
// libraries. CudaDevice does those on a GPU, and the tests' EmulatedDevice on the host.

namespace dorsal::gpu {

struct DeviceSettings {
    int device = 0;
    Index memory_budget = 0;
    bool tf32 = false;

    bool operator==(const DeviceSettings&) const = default;
};

/// Uninitialised device memory, with shared ownership between copies.
template <class T>
class Buffer {
public:
    Buffer() = default;
    Buffer(std::shared_ptr<void> bytes, Index size) : bytes_(std::move(bytes)), size_(size) {}

    template <class Device>
    Buffer(Device& device, Index size) : Buffer(device.allocate(size * Index{sizeof(T)}), size) {}

    Index size() const { return size_; }

    /// For kernels and the device's libraries; the host must not dereference it.
    T* get_address() const { return static_cast<T*>(bytes_.get()); }

private:
    std::shared_ptr<void> bytes_;
    Index size_ = 0;
};

template <class T>
using DeviceMap = FeatureMap<Buffer<T>>;

template <class T, class Device>
Buffer<T> upload_buffer(Device& device, const T* values, Index size) {
    Buffer<T> buffer(device, size);
    device.upload(buffer.get_address(), values, size * Index{sizeof(T)});
    return buffer;
}

template <class T, class Device>
Buffer<T> upload_buffer(Device& device, const std::vector<T>& values) {
    return upload_buffer(device, values.data(), std::ssize(values));
}

template <class T, class Device>
std::vector<T> download_buffer(Device& device, const Buffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    device.download(values.data(), buffer.get_address(), buffer.size() * Index{sizeof(T)});
    return values;
}

/// Returns a read-only device copy of `values`, a table that is likely to be reused. The device caches recent tables.
template <class T, class Device>
Buffer<T> get_table(Device& device, const std::vector<T>& values) {
    return {device.get_table(std::as_bytes(std::span(values))), std::ssize(values)};
}

/// Converts `extent` to the int that kernels take. Throws if 32-bit indices could overflow.
inline int narrow_extent(Index extent) {
    return plan::make_grid(1, extent).inner;
}

/// Reinterprets `values` as Lanes. It must have the alignment of Lanes.
template <class T>
Lanes<T>* as_lanes(T* values) {
    return reinterpret_cast<Lanes<T>*>(values);
}

template <class Device, class Kernel>
void enqueue_kernel(Device& device, const Kernel& kernel) {
    device.launch(kernel.get_launch_shape(), kernel);
}

template <class Device, class Body>
void launch_for_each(Device& device, const Body& body) {
    device.launch(ForEachKernel<Body>::cover_threads(body.grid.outer * body.grid.inner), ForEachKernel<Body>{{}, body});
}

/// Equally spaced matrices, each stored row by row.
template <class T>
struct StridedBatch {
    T* first = nullptr;
    Index batch_stride = 0;
    Index row_stride = 0;  ///< 0 for contiguous rows.

    Index get_row_stride(Index column_count) const { return row_stride > 0 ? row_stride : column_count; }
};

/// c (m x n) = a (m x k) b (k x n), `count` times.
template <class T>
struct GemmArguments {
    StridedBatch<const T> a;
    StridedBatch<const T> b;
    StridedBatch<T> c;
    Index m = 0;
    Index n = 0;
    Index k = 0;
    Index count = 1;
    bool transpose_a = false;  ///< a is stored as k x m.
    bool transpose_b = false;  ///< b is stored as n x k.
    bool accumulate = false;   ///< Adds to c.
};

/// The limit on a learned convolution's scratch memory, so that its summation order is the same on all large devices.
inline constexpr Index max_scratch_bytes = Index{2} << 30;

/// A convolution of `count` clips of one shape.
template <class T>
struct UniformConvolution {
    ConvolutionDescriptor convolution;
    ConvolutionPass pass;
    Index count;
    Shape shape;
    T* input;
    T* weights;
    T* output;
    bool accumulate;  ///< Adds to the weights' gradient.

    Shape get_filter_shape() const {
        const Window& window = convolution.window;
        return {shape.channels / convolution.group_count, window.time, window.space, window.space};
    }
};

}  // namespace dorsal::gpu
