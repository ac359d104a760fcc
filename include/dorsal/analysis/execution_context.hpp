#pragma once

#include <charconv>

#include "dorsal/analysis/execution_options.hpp"
#include "dorsal/analysis/progress_line.hpp"
#include "dorsal/core/progress.hpp"
#include "dorsal/cpu/products.hpp"
#include "dorsal/store/input_log.hpp"
#ifdef DORSAL_HAS_CUDA
#include "dorsal/cuda.hpp"
#endif

namespace dorsal {

/// A command's backend and progress display. During its lifetime, no output file can replace an input file.
class ExecutionContext {
public:
    explicit ExecutionContext(const ExecutionOptions& options)
        : threads(options.threads > 0 ? options.threads : get_default_thread_count()), options_(options) {
        if (!options.quiet)
            progress.report = [this](std::string_view task, Index completed_count, Index total_count) {
                progress_line_.show(task, completed_count, total_count);
            };
    }

    /// Verifies that the requested device is available, then calls `function(backend)`.
    template <class Function>
    void with_backend(const Function& function) const {
        const auto budget_bytes = static_cast<Index>(options_.memory_gib * (1 << 30));
        if (options_.device == "cpu") {
            if (options_.tf32) fail("--tf32 requires --device cuda; got --device cpu");
            return function(
                Cpu{.threads = threads, .memory_budget = budget_bytes > 0 ? budget_bytes : Cpu{}.memory_budget});
        }
        [[maybe_unused]] const int device_index = parse_device_index();
#ifdef DORSAL_HAS_CUDA
        const Cuda cuda{
            .device = device_index, .memory_budget = budget_bytes, .tf32 = options_.tf32, .threads = threads};
        cuda.open();
        function(cuda);
#else
        fail<DeviceError>("--device {}: this dorsal was built without CUDA; build it with `./bootstrap.sh build cuda`",
                          options_.device);
#endif
    }

    bool is_quiet() const { return options_.quiet; }
    void clear_progress() const { progress_line_.clear(); }
    Cpu make_host_backend() const { return {.threads = threads}; }

    MatrixBackend make_matrix_backend() const {
        MatrixBackend type_erased_backend = Cpu{};
        with_backend([&](const auto& backend) { type_erased_backend = backend; });
        return type_erased_backend;
    }

    bool uses_cpu() const { return options_.device == "cpu"; }
    bool uses_tf32() const { return options_.tf32; }

    int threads;
    Progress progress;

private:
    int parse_device_index() const {
        const std::string name = options_.device == "cuda" ? "cuda:0" : options_.device;
        const char* end = name.data() + name.size();
        int device_index = -1;
        if (!name.starts_with("cuda:") || std::from_chars(name.data() + 5, end, device_index).ptr != end ||
            device_index < 0) {
            fail("--device must be cpu, cuda or cuda:N; got \"{}\"", options_.device);
        }
        return device_index;
    }

    ExecutionOptions options_;
    mutable ProgressLine progress_line_;
    std::shared_ptr<InputLog> input_log_ = InputLog::start();
};

}  // namespace dorsal
