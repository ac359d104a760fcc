#pragma once

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <iostream>

#include "dorsal/core/error.hpp"
#include "dorsal/core/index.hpp"

namespace dorsal {

/// Prints progress and remaining time to standard error: on one overwritten line on a terminal, else as periodic lines.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (is_line_open_) std::cerr << '\n';  // An error message starts on its own line.
    }

    /// Erases the progress line, before other output.
    void clear() {
        if (is_line_open_) std::cerr << "\r\033[K" << std::flush;
        is_line_open_ = false;
    }

    void show(std::string_view task, Index completed_count, Index total_count) {
        const Clock::time_point now = Clock::now();
        if (completed_count < completed_count_ || task != task_) {
            task_ = task;
            start_time_ = now;
            last_print_time_ = now;
            has_printed_ = false;
        }
        completed_count_ = completed_count;
        const double elapsed_seconds = std::chrono::duration<double>(now - start_time_).count();
        const double seconds_since_print = std::chrono::duration<double>(now - last_print_time_).count();
        const bool is_finished = completed_count == total_count;
        const bool is_print_due = is_terminal_ ? seconds_since_print > 0.1 || completed_count == 0
                                               : seconds_since_print > (has_printed_ ? 10 : 2);
        if (is_finished ? !has_printed_ && !is_print_due : !is_print_due) return;

        std::string status_text = format_text("{}%", 100 * completed_count / std::max<Index>(total_count, 1));
        if (completed_count > 0)
            status_text += format_text(
                ", {} left", format_duration(elapsed_seconds * static_cast<double>(total_count - completed_count) /
                                             static_cast<double>(completed_count)));
        std::cerr << (is_terminal_ ? "\r\033[K" : "") << task << ": "
                  << (is_finished ? "done in " + format_duration(elapsed_seconds) : status_text);
        is_line_open_ = is_terminal_ && !is_finished;
        std::cerr << (is_line_open_ ? "" : "\n") << std::flush;
        has_printed_ = true;
        last_print_time_ = now;
    }

private:
    using Clock = std::chrono::steady_clock;

    static std::string format_duration(double seconds) {
        const long rounded = std::lround(seconds);
        if (rounded >= 3600) return format_text("{} h {} min", rounded / 3600, rounded / 60 % 60);
        return rounded >= 60 ? format_text("{} min {} s", rounded / 60, rounded % 60) : format_text("{} s", rounded);
    }

    bool is_terminal_ = isatty(STDERR_FILENO) != 0;
    std::string task_;
    Index completed_count_ = 0;
    Clock::time_point start_time_;
    Clock::time_point last_print_time_;
    bool has_printed_ = false;
    bool is_line_open_ = false;
};

}  // namespace dorsal
