#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "dorsal/core/error.hpp"
#include "dorsal/core/huge_pages.hpp"
#include "dorsal/cpu/memory_limit.hpp"

namespace dorsal::cpu {

/// 4.5 GiB, which holds a batch of 32 of the paper's clips, or half of get_memory_limit() if that is less.
inline Index get_default_memory_budget() {
    return std::min<Index>(Index{9} << 29, get_memory_limit() / 2);
}

/// Retains the pages of freed large buffers for reuse: page faults on fresh pages cost as much as the arithmetic done
/// on them. Free blocks are split and coalesced as needed, so any mix of sizes reuses them.
class PagePool {
public:
    PagePool() = default;
    PagePool(const PagePool&) = delete;
    PagePool& operator=(const PagePool&) = delete;
    ~PagePool() {
        for (const auto& [address, bytes] : free_blocks_) munmap(address, bytes);
    }

    /// Unmaps free blocks as needed to keep the total of mapped bytes within `budget`.
    char* allocate(Index requested_bytes, Index budget) {
        const Index bytes = round_allocation_size(requested_bytes);
        const std::scoped_lock lock(mutex_);
        void* address = bytes < huge_page_size ? std::aligned_alloc(64, bytes) : allocate_pages(bytes, budget);
        if (address == nullptr || address == MAP_FAILED)
            fail<OutOfMemoryError>(
                "out of memory: cannot allocate {} MiB of host memory with a budget of {} MiB; a smaller --memory "
                "gives smaller batches",
                bytes >> 20, budget >> 20);
        used_bytes_ += bytes;
        return static_cast<char*>(address);
    }

    void deallocate(char* address, Index requested_bytes) {
        const Index bytes = round_allocation_size(requested_bytes);
        const std::scoped_lock lock(mutex_);
        used_bytes_ -= bytes;
        if (bytes < huge_page_size) return std::free(address);
        free_blocks_[address] = bytes;
        auto block = free_blocks_.begin();
        for (auto next = std::next(block); next != free_blocks_.end(); next = std::next(block)) {
            if (block->first + block->second == next->first) {
                block->second += next->second;
                free_blocks_.erase(next);
            } else {
                block = next;
            }
        }
    }

    Index get_used_bytes() const {
        const std::scoped_lock lock(mutex_);
        return used_bytes_;
    }

private:
    static Index round_allocation_size(Index bytes) {
        return round_up(std::max<Index>(bytes, 1), bytes < huge_page_size ? 64 : huge_page_size);
    }

    void* allocate_pages(Index bytes, Index budget) {
        Index total_bytes = used_bytes_ + bytes;
        auto best_fit = free_blocks_.end();
        for (auto block = free_blocks_.begin(); block != free_blocks_.end(); ++block) {
            total_bytes += block->second;
            if (block->second >= bytes && (best_fit == free_blocks_.end() || block->second < best_fit->second))
                best_fit = block;
        }
        if (best_fit != free_blocks_.end()) return split_free_block(best_fit, bytes);
        while (total_bytes > budget && !free_blocks_.empty()) {
            const Index excess_bytes =
                std::min(round_up(total_bytes - budget, huge_page_size), free_blocks_.begin()->second);
            munmap(split_free_block(free_blocks_.begin(), excess_bytes), excess_bytes);
            total_bytes -= excess_bytes;
        }
        void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef MADV_HUGEPAGE
        if (address != MAP_FAILED) madvise(address, bytes, MADV_HUGEPAGE);
#endif
        return address;
    }

    /// Removes the last `bytes` bytes from the free `block`, and returns their address.
    char* split_free_block(std::map<char*, Index>::iterator block, Index bytes) {
        block->second -= bytes;
        char* address = block->first + block->second;
        if (block->second == 0) free_blocks_.erase(block);
        return address;
    }

    mutable std::mutex mutex_;
    std::map<char*, Index> free_blocks_;
    Index used_bytes_ = 0;
};

/// Aligned, uninitialised values. Copies share them, and the last copy returns them to their pool.
template <class T>
class Buffer {
public:
    Buffer() = default;
    [[gnu::noinline]] Buffer(const std::shared_ptr<PagePool>& pool, Index size, Index budget)
        : bytes_(pool->allocate(size * Index{sizeof(T)}, budget),
                 [pool, size](char* address) { pool->deallocate(address, size * Index{sizeof(T)}); }),
          size_(size) {}

    Index size() const { return size_; }
    /// As for a device buffer, a const handle gives mutable access to the values.
    T* get_address() const { return reinterpret_cast<T*>(bytes_.get()); }
    T* data() { return reinterpret_cast<T*>(bytes_.get()); }
    const T* data() const { return reinterpret_cast<const T*>(bytes_.get()); }

private:
    std::shared_ptr<char> bytes_;
    Index size_ = 0;
};

}  // namespace dorsal::cpu
