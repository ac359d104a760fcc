#include "commands.hpp"
#include "device_checks.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/report/console.hpp"

namespace dorsal::cli {
namespace {

struct DevicesOptions {
    bool runs_checks = false;
    std::string device = "cuda";

    OptionTable list_options() {
        return {
            {"check", &runs_checks, "Compare each operation with the CPU's"},
            {.name = "device", .value = &device, .help = "The device to check: cuda, or cuda:N", .needs = {"check"}}};
    }
};

void list_devices(const ExecutionContext& context) {
    report::TextRows rows{
        {"--device", "Description"},
        {"cpu", format_text("{} kernels, {} threads", name_of(Cpu{}.instruction_set), context.threads)}};
#ifdef DORSAL_HAS_CUDA
    try {
        for (int index = 0; index < gpu::count_devices(); ++index)
            rows.push_back({format_text("cuda:{}", index), gpu::describe_device(index)});
    } catch (const Error& error) {
        rows.push_back({"cuda", error.what()});
    }
#else
    rows.push_back({"cuda", "not in this build"});
#endif
    report::make_terminal_page("Devices").print_table(rows);
}

/// Prints a row for each check. An error in one does not stop the others.
void run_checks(const std::vector<OperationCheck>& checks) {
    report::TextRows rows{{"Operation", "Relative error", "Tolerance", "Result"}};
    Index failure_count = 0;
    for (const OperationCheck& check : checks) {
        double error = not_a_number;
        std::string result;
        try {
            error = check.measure_error();
            result = error <= check.tolerance ? "passed" : "FAILED";
        } catch (const Error& failure) {
            result = format_text("FAILED: {}", failure.what());
        }
        if (result != "passed") ++failure_count;
        rows.push_back({check.name, format_text("{:.1e}", error), format_text("{:.0e}", check.tolerance), result});
    }
    std::cout << "Each operation on simulated data, against the CPU.\n";
    report::make_terminal_page("Device check").print_table(rows);
    if (failure_count > 0) fail<DeviceError>("{} of {} operations failed the check", failure_count, checks.size());
}

void run_devices_command(const DevicesOptions& options, const ExecutionOptions& execution_options) {
    ExecutionOptions device_options = execution_options;
    device_options.device = options.device;
    const ExecutionContext context(device_options);
    if (!options.runs_checks) return list_devices(context);
    context.with_backend(
        [&](const auto& backend) { run_checks(DeviceChecks(backend, context.make_host_backend()).list_checks()); });
}

}  // namespace

Command make_devices_command() {
    return make_command({"devices", "List the devices, or check a GPU against the CPU", "--check"},
                        run_devices_command);
}

}  // namespace dorsal::cli
