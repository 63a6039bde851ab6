// The limits that this process's cgroups, and those above them, put on it, under cgroup v1 or v2.
#pragma once

#include <cstddef>
#include <filesystem>

namespace keyfold {

// Both give SIZE_MAX where there is no limit. `root` holds proc/ and sys/.
std::size_t cgroup_memory_bytes(const std::filesystem::path& root = "/");
// The CPU quota, rounded up to whole cores.
std::size_t cgroup_cores(const std::filesystem::path& root = "/");

// The machine's memory, or the cgroups' if that is less.
std::size_t usable_memory_bytes();

}  // namespace keyfold
