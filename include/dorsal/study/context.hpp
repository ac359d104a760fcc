#pragma once

#include "dorsal/study/cache.hpp"
#include "dorsal/study/communicator.hpp"
#include "dorsal/study/diagnostics.hpp"
#include "dorsal/study/study.hpp"

namespace dorsal::study {

/// A memoized computation: the first rank to call it computes the result, and later calls read it from the cache.
template <class T>
using Task = std::function<T()>;

/// The state shared by all components of a run.
struct StudyContext {
    const Study& study;
    const Communicator& communicator;
    Diagnostics& diagnostics;
    Cache cache;
    Cpu host;
    Progress progress;
    std::vector<std::string> notes{};  ///< Assumptions about the inputs, for the report.
    std::map<std::string, std::string> source_digests{};

    template <class Compute, class T = std::invoke_result_t<Compute>>
    Task<T> make_task(Json key, Compute compute) const {
        return
            [this, key = std::move(key), compute = std::move(compute)] { return cache.get_or_compute(key, compute); };
    }

    /// Collective: each rank runs a contiguous range of `tasks`.
    template <class T>
    void run_distributed(std::string_view title, const std::vector<Task<T>>& tasks) const {
        communicator.run_collective([&] {
            const Range local_range = communicator.get_local_range(std::ssize(tasks));
            for (Index index = local_range.begin; index < local_range.end; ++index) {
                progress.update(title, index - local_range.begin, local_range.size());
                tasks[index]();
            }
            if (!local_range.empty()) progress.update(title, local_range.size(), local_range.size());
        });
    }

    ResamplingOptions get_resampling_options() const { return {study.rounds, study.seed, host.threads}; }

    /// Notes the conditions of `source` that the study does not have, and those of the study that `source` lacks.
    void report_intersection(const std::string& source, Index extra_count, Index missing_count) {
        if (!study.intersects_conditions || extra_count + missing_count == 0) return;
        add_note(format_text("{}: {} conditions that are not stimuli are left out, and {} stimuli are missing.",
                             Path(source).lexically_proximate(study.directory / ".").string(), extra_count,
                             missing_count));
    }

    void add_note(const std::string& message) {
        if (std::ranges::find(notes, message) == notes.end()) notes.push_back(message);
    }
};

}  // namespace dorsal::study
