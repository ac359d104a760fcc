#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "dorsal/core/error.hpp"
#include "dorsal/core/parallel.hpp"

namespace dorsal {

class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

/// Progress reporting and cancellation for long-running tasks. `report` is never called concurrently.
struct Progress {
    std::function<void(std::string_view task, Index completed_count, Index total_count)> report{};
    std::stop_token stop{};

    /// Throws Cancelled once a stop has been requested.
    void update(std::string_view task, Index completed_count, Index total_count) const {
        if (stop.stop_requested()) throw Cancelled();
        if (report) report(task, completed_count, total_count);
    }
};

/// Calls `body(index)` in parallel for each index in [0, count), and reports progress between chunks of indices.
template <class Body>
void parallel_for_with_progress(int thread_count, Index count, const Progress& progress, std::string_view task,
                                const Body& body) {
    const Index chunk_size = std::max(Index{4} * std::max(thread_count, 1), count / 100);
    for (Index chunk_begin = 0; chunk_begin < count; chunk_begin += chunk_size) {
        progress.update(task, chunk_begin, count);
        parallel_for(thread_count, std::min(chunk_size, count - chunk_begin),
                     [&](Index offset, Index) { body(chunk_begin + offset); });
    }
    progress.update(task, count, count);
}

}  // namespace dorsal
