// The emulator must detect synchronization bugs that fail only intermittently on a GPU.

#include "support/catch.hpp"
#include "support/emulated_device.hpp"

namespace dorsal::test {
namespace {

enum class InjectedBug { none, missing_barrier, missing_wait, divergent_barrier };

/// Reverses each block's values through shared memory.
struct ReverseKernel : gpu::LaunchBounds<64> {
    const gpu::Lanes<float>* input;
    gpu::Lanes<float>* output;
    InjectedBug injected_bug;

    void operator()(const EmulatedThread& thread) const {
        auto* staged = thread.get_shared<gpu::Lanes<float>>();
        thread.copy_async(staged + thread.index, input + gpu::get_global_index(thread));
        thread.commit_copies();
        if (injected_bug != InjectedBug::missing_wait) thread.wait_for_copies<0>();
        if (injected_bug == InjectedBug::divergent_barrier && thread.index == 5) return;
        if (injected_bug != InjectedBug::missing_barrier) thread.synchronize();
        output[gpu::get_global_index(thread)] = staged[max_threads - 1 - thread.index];
    }
};

Index count_mismatches(InjectedBug injected_bug) {
    std::vector<gpu::Lanes<float>> input(128);
    for (int index = 0; index < 128; ++index) input[index] = static_cast<float>(index);
    std::vector<gpu::Lanes<float>> output(128);
    EmulatedDevice({}).launch({2, 64, 64 * sizeof(input[0])},
                              ReverseKernel{{}, input.data(), output.data(), injected_bug});
    return std::ranges::count_if(make_indices(128),
                                 [&](Index index) { return output[index][0] != input[index ^ 63][0]; });
}

TEST_CASE("The emulated device detects a missing barrier, a missing wait and a divergent barrier") {
    CHECK(count_mismatches(InjectedBug::missing_barrier) == 64);
    CHECK(count_mismatches(InjectedBug::missing_wait) == 128);
    CHECK_ERROR(DeviceError, count_mismatches(InjectedBug::divergent_barrier), "1 of 64");
    CHECK(count_mismatches(InjectedBug::none) == 0);
}

}  // namespace
}  // namespace dorsal::test
