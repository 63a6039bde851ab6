#include "host/base/cgroup.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

namespace keyfold {
namespace {

namespace fs = std::filesystem;

enum class Version { k1, k2 };
using LimitReader = std::optional<std::size_t> (*)(const fs::path& group, Version version);

std::size_t tightest_limit(const fs::path& root, const std::string& controller, LimitReader limit_of) {
  std::size_t tightest = SIZE_MAX;
  // Each line is NUMBER:CONTROLLER,CONTROLLER:PATH, with no controllers for version 2.
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    const Version version = controllers.empty() ? Version::k2 : Version::k1;
    if (version == Version::k1 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (version == Version::k1 ? controller : "");
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      tightest = std::min(tightest, limit_of(mount / group, version).value_or(SIZE_MAX));
      if (group.empty()) break;
    }
  }
  return tightest;
}

std::optional<std::size_t> memory_limit(const fs::path& group, Version version) {
  std::size_t bytes = 0;
  if (std::ifstream(group / (version == Version::k1 ? "memory.limit_in_bytes" : "memory.max")) >> bytes) return bytes;
  return std::nullopt;
}

// No quota is written as -1 or "max".
std::optional<std::size_t> core_limit(const fs::path& group, Version version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == Version::k1) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(group / "cpu.max") >> quota >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::size_t cgroup_memory_bytes(const fs::path& root) { return tightest_limit(root, "memory", memory_limit); }

std::size_t cgroup_cores(const fs::path& root) { return tightest_limit(root, "cpu", core_limit); }

std::size_t usable_memory_bytes() {
  return std::min(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), cgroup_memory_bytes());
}

}  // namespace keyfold
