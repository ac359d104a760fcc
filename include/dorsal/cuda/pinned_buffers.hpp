#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include "dorsal/cuda/cuda_context.hpp"

namespace dorsal::gpu {

/// A ring of page-locked host buffers for uploads, so that a thread can fill one while others are being transferred.
/// Each is allocated on first use.
class PinnedBuffers {
public:
    static constexpr Index buffer_bytes = Index{4} << 20;

    /// Copies `bytes` (at most buffer_bytes) from `source` to a pinned buffer, and calls `enqueue(buffer, event)`,
    /// which must record `event` after the last operation that reads `buffer`.
    template <class Enqueue>
    void stage(const void* source, Index bytes, const Enqueue& enqueue) {
        const std::size_t sequence_number = next_slot_.fetch_add(1);
        Slot& slot = slots_[sequence_number % slots_.size()];
        const std::scoped_lock lock(slot.mutex);
        if (!slot.memory) {
            slot.copy_event = make_event();
            slot.memory = make_handle(
                cudaFreeHost, [](void** address) { return cudaMallocHost(address, buffer_bytes); }, "pin host memory");
        }
        check_status(cudaEventSynchronize(slot.copy_event.get()), "finish an upload");
        std::memcpy(slot.memory.get(), source, bytes);
        enqueue(slot.memory.get(), slot.copy_event.get());
    }

private:
    struct Slot {
        std::mutex mutex;
        std::shared_ptr<void> memory;
        Event copy_event;
    };

    std::array<Slot, 16> slots_;
    std::atomic<std::size_t> next_slot_ = 0;
};

}  // namespace dorsal::gpu
