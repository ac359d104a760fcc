#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

#include "dorsal/core/index.hpp"

namespace dorsal::cpu {

/// Returns the smallest memory limit in bytes of the process's cgroup (v1 or v2) and its ancestors, or the maximum
/// Index if there is none. `root` contains the directories proc and sys.
inline Index read_cgroup_memory_limit(const std::filesystem::path& root) {
    Index min_limit = std::numeric_limits<Index>::max();
    std::ifstream memberships(root / "proc/self/cgroup");
    std::string hierarchy_id;
    std::string controllers;
    std::string group;
    while (std::getline(memberships, hierarchy_id, ':') && std::getline(memberships, controllers, ':') &&
           std::getline(memberships, group)) {
        if (!controllers.empty() && !controllers.contains("memory")) continue;
        const char* file_name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
        std::filesystem::path directory = root / "sys/fs/cgroup" / controllers;
        for (const std::filesystem::path& component : std::filesystem::path(group)) {
            directory /= component.relative_path();
            // Without a limit, v2 stores the word "max".
            if (Index limit = 0; std::ifstream(directory / file_name) >> limit) min_limit = std::min(min_limit, limit);
        }
    }
    return min_limit;
}

/// Returns the bytes of the field `name` of /proc/self/status, such as "VmSize:", or 0 if there is none.
inline Index read_process_memory(std::string_view name) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(name)) return std::stol(line.substr(name.size())) * 1024;
    }
    return 0;
}

/// Returns the bytes that this process may use: the minimum of the physical memory, the cgroup's limit, and what
/// remains of RLIMIT_AS and RLIMIT_DATA. Shared libraries alone may map over 1 GiB of address space.
inline Index get_memory_limit() {
    static const Index machine_limit =
        std::min<Index>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE), read_cgroup_memory_limit("/"));
    Index min_limit = machine_limit;
    for (const auto& [resource, usage_field] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
        rlimit limit{};
        if (getrlimit(resource, &limit) != 0 || !std::in_range<Index>(limit.rlim_cur)) continue;  // RLIM_INFINITY.
        min_limit =
            std::clamp<Index>(static_cast<Index>(limit.rlim_cur) - read_process_memory(usage_field), 0, min_limit);
    }
    return min_limit;
}

}  // namespace dorsal::cpu
