#pragma once

#include <omp.h>

#include <atomic>
#include <exception>

#include "dorsal/core/index.hpp"

namespace dorsal {

/// Returns the value of OMP_NUM_THREADS if it is set, and otherwise the number of cores.
inline int get_default_thread_count() {
    return omp_get_max_threads();
}

namespace detail {

using LoopBody = void (*)(const void* closure, Index index, Index thread_index);

[[gnu::noinline]] inline void run_loop(int thread_count, Index count, const void* closure, LoopBody body) {
    std::atomic<Index> next_index = 0;
    std::exception_ptr first_exception;
    Index failed_index = count;
#pragma omp parallel num_threads(std::max(thread_count, 1)) if (count > 1)
    for (Index index = next_index.fetch_add(1); index < count; index = next_index.fetch_add(1)) {
        try {
            body(closure, index, omp_get_thread_num());
        } catch (...) {
            next_index = count;
#pragma omp critical(dorsal_failure)
            if (index < failed_index) {
                failed_index = index;
                first_exception = std::current_exception();
            }
        }
    }
    if (first_exception) std::rethrow_exception(first_exception);
}

}  // namespace detail

/// Calls `body(index, thread_index)` for each index in [0, count), with thread_index in [0, thread_count).
/// If calls throw, rethrows the exception of the lowest index, for any `thread_count`.
template <class Body>
void parallel_for(int thread_count, Index count, const Body& body) {
    detail::run_loop(thread_count, count, &body, [](const void* closure, Index index, Index thread_index) {
        (*static_cast<const Body*>(closure))(index, thread_index);
    });
}

/// Partitions [0, count) into up to 4 contiguous ranges per thread, and calls `body(range, thread_index)` on each. For
/// loops with a low cost per index.
template <class Body>
void parallel_for_ranges(int thread_count, Index count, const Body& body) {
    const Index part_count = std::min(count, Index{4} * std::max(thread_count, 1));
    parallel_for(thread_count, part_count,
                 [&](Index part, Index thread_index) { body(partition_range(count, part_count, part), thread_index); });
}

}  // namespace dorsal
