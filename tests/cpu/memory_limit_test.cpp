#include "dorsal/cpu/memory.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("The default memory budget is half of the address space that remains below its limit") {
    constexpr Index remaining_bytes = Index{1} << 28;
    rlimit original_limit{};
    REQUIRE(getrlimit(RLIMIT_AS, &original_limit) == 0);
    const rlimit reduced_limit{static_cast<rlim_t>(cpu::read_process_memory("VmSize:") + remaining_bytes),
                               original_limit.rlim_max};
    setrlimit(RLIMIT_AS, &reduced_limit);
    const Index restricted_budget = cpu::get_default_memory_budget();
    setrlimit(RLIMIT_AS, &original_limit);
    CHECK(static_cast<double>(restricted_budget) == Approx(0.5 * remaining_bytes).epsilon(0.02));
}

TEST_CASE("The memory limit of a cgroup is the smallest among its ancestors") {
    const TemporaryDirectory root;
    const auto write_nested_file = [&](const std::string& name, const std::string& content) {
        write_atomically({text_file(root / name, content)});
    };
    CHECK(cpu::read_cgroup_memory_limit(root / ".") == std::numeric_limits<Index>::max());
    SECTION("version 2") {
        write_nested_file("proc/self/cgroup", "0::/job/step\n");
        write_nested_file("sys/fs/cgroup/job/memory.max", "3000\n");
        write_nested_file("sys/fs/cgroup/job/step/memory.max", "max\n");
    }
    SECTION("version 1, in a container that mounts its own group as the root") {
        write_nested_file("proc/self/cgroup", "5:cpu,cpuacct:/\n4:memory:/docker/id\n0::/\n");
        write_nested_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
    }
    CHECK(cpu::read_cgroup_memory_limit(root / ".") == 3000);
}

}  // namespace
}  // namespace dorsal::test
