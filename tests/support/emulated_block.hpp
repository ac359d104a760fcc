#pragma once

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <functional>
#include <memory>

#include "dorsal/core/random.hpp"
#include "dorsal/cuda/kernels/common.hpp"

namespace dorsal::test {

/// Runs a kernel's blocks on the host sequentially, with each block's threads as fibers.
///
/// Threads start and resume in a shuffled order, and each runs until it reaches a barrier, so a missing barrier gives
/// incorrect values. Shared memory starts as NaN, as does the destination of an asynchronous copy until it is awaited.
class EmulatedBlock {
public:
    using Body = std::function<void(int thread_index)>;

    /// The values that a lane sends to the other lanes in a warp-wide operation.
    using Payload = std::array<float, 32>;

    /// Throws a DeviceError if the threads do not all reach the same barriers.
    void run(int thread_count, Index shared_bytes, const Body& body) {
        body_ = &body;
        shared_.assign(ceil_div(shared_bytes, sizeof(SharedUnit)), SharedUnit{~0ULL, ~0ULL});
        if (std::ssize(threads_) < thread_count) threads_.resize(thread_count);
        thread_count_ = thread_count;
        warp_waiters_.resize(ceil_div(thread_count, gpu::warp_size));
        unstarted_.resize(thread_count);
        std::ranges::iota(unstarted_, 0);
        shuffle_threads(unstarted_);
        finished_count_ = 0;
        while (!ready_.empty() || !unstarted_.empty()) {
            Fiber suspended = take_next_fiber().resume();
            if (suspended) threads_[waiting_thread_].fiber = std::move(suspended);
        }
        if (finished_count_ == thread_count) return;
        threads_.clear();
        block_waiters_.clear();
        warp_waiters_.clear();
        fail<DeviceError>("a barrier was not reached by all of its threads: only {} of {} threads finished",
                          finished_count_, thread_count);
    }

    void* get_shared() { return shared_.data(); }

    void synchronize_block(int thread) { wait_at_barrier(thread, block_waiters_, thread_count_); }

    /// Synchronizes the warp. `get_payload` then returns each lane's `payload`, until the next exchange.
    void exchange_payloads(int thread, const Payload& payload) {
        ThreadState& state = threads_[thread];
        ++state.exchange_count;
        state.payloads[state.exchange_count % 2] = payload;
        wait_at_barrier(thread, warp_waiters_[thread / gpu::warp_size], gpu::warp_size);
    }

    const Payload& get_payload(int thread, int lane) const {
        return threads_[thread / gpu::warp_size * gpu::warp_size + lane].payloads[threads_[thread].exchange_count % 2];
    }

    void copy_async(int thread, void* destination, const void* source) {
        std::memset(destination, 0xff, copy_bytes);
        threads_[thread].copies.push_back({destination, source, threads_[thread].commit_count});
    }

    void commit_copies(int thread) { ++threads_[thread].commit_count; }

    void wait_for_copies(int thread, int pending_count) {
        ThreadState& state = threads_[thread];
        std::erase_if(state.copies, [&](const Copy& copy) {
            if (copy.group >= state.commit_count - pending_count) return false;
            std::memcpy(copy.destination, copy.source, copy_bytes);
            return true;
        });
    }

private:
    using Fiber = boost::context::fiber;

    static constexpr std::size_t copy_bytes = 16;
    static constexpr std::size_t stack_bytes = std::size_t{128} * 1024;

    struct alignas(16) SharedUnit {
        std::uint64_t low;
        std::uint64_t high;
    };

    struct Copy {
        void* destination;
        const void* source;
        int group;
    };

    struct ThreadState {
        Fiber fiber;  ///< Valid while the thread waits at a barrier.
        std::array<Payload, 2>
            payloads{};  ///< Double-buffered: a lane may start an exchange while others read the last.
        int exchange_count = 0;
        int commit_count = 0;
        std::vector<Copy> copies;
    };

    void shuffle_threads(std::vector<int>& threads) {
        for (Index count = std::ssize(threads); count > 1; --count)
            std::swap(threads[count - 1], threads[random_.generate_index(count)]);
    }

    /// A fiber runs threads sequentially, so a kernel without barriers needs only one fiber.
    void run_unstarted_threads() {
        while (!unstarted_.empty()) {
            const int thread = unstarted_.back();
            unstarted_.pop_back();
            threads_[thread].exchange_count = 0;
            threads_[thread].copies.clear();
            (*body_)(thread);
            ++finished_count_;
        }
    }

    Fiber take_next_fiber() {
        if (ready_.empty()) {
            return {std::allocator_arg, stacks_, [this](Fiber&& scheduler) {
                        scheduler_ = std::move(scheduler);
                        run_unstarted_threads();
                        return std::move(scheduler_);
                    }};
        }
        const int thread = ready_.back();
        ready_.pop_back();
        return std::move(threads_[thread].fiber);
    }

    /// Released threads run before all others, so one warp advances as far as the kernel's barriers allow.
    void wait_at_barrier(int thread, std::vector<int>& waiters, int participant_count) {
        waiters.push_back(thread);
        if (std::ssize(waiters) == participant_count) {
            shuffle_threads(waiters);
            ready_.insert(ready_.end(), waiters.begin(), waiters.end());
            waiters.clear();
        }
        waiting_thread_ = thread;
        scheduler_ = std::move(scheduler_).resume();
    }

    Random random_{Seed{}};
    const Body* body_ = nullptr;
    boost::context::pooled_fixedsize_stack stacks_{stack_bytes};
    Fiber scheduler_;
    std::vector<SharedUnit> shared_;
    std::vector<ThreadState> threads_;
    int thread_count_ = 0;
    int finished_count_ = 0;
    int waiting_thread_ = 0;
    std::vector<int> unstarted_;
    std::vector<int> ready_;
    std::vector<int> block_waiters_;
    std::vector<std::vector<int>> warp_waiters_;
};

}  // namespace dorsal::test
