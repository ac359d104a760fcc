#pragma once

#include "dorsal/core/feature_map.hpp"
#include "dorsal/core/parallel.hpp"
#include "dorsal/cpu/instruction_set.hpp"
#include "dorsal/cpu/memory.hpp"

namespace dorsal::cpu {

template <class T>
using HostMap = FeatureMap<Buffer<T>>;

/// A separate, aligned array for each worker of a parallel_for.
template <class T>
struct Scratch {
    Buffer<T> values;
    Index step = 0;

    T* operator[](Index worker) { return values.data() + worker * step; }
};

/// The threads, instruction set and memory available to an operation.
struct Resources {
    int thread_count;
    InstructionSet instruction_set;
    Index memory_budget;
    std::shared_ptr<PagePool> page_pool;

    Index get_free_memory() const { return std::max<Index>(memory_budget - page_pool->get_used_bytes(), 0); }

    template <class T>
    Buffer<T> allocate(Index size) const {
        return {page_pool, size, memory_budget};
    }

    template <class T>
    Scratch<T> allocate_scratch(Index size) const {
        const Index step = round_up(size, 16);
        return {allocate<T>(step * thread_count), step};
    }
};

}  // namespace dorsal::cpu
