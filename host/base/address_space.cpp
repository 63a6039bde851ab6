#include "host/base/address_space.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

namespace keyfold {
namespace {

std::size_t limit_of(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : limit.rlim_cur;
}

std::size_t measure_spare_space() {
  std::size_t all_pages = 0;
  std::size_t data_pages = 0;
  std::size_t skipped = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> skipped >> skipped >> skipped >> skipped >> data_pages;
  const auto spare = [](std::size_t limit, std::size_t pages) {
    return limit == SIZE_MAX ? limit : limit - std::min(limit, pages * static_cast<std::size_t>(getpagesize()));
  };
  return std::min(spare(limit_of(RLIMIT_AS), all_pages), spare(limit_of(RLIMIT_DATA), data_pages));
}

}  // namespace

std::size_t spare_address_space() {
  static const std::size_t bytes = measure_spare_space();
  return bytes;
}

void fit_allocator_to_address_space() {
  const std::size_t space = spare_address_space();
  if (space == SIZE_MAX) return;
  // glibc gives each thread an arena that reserves this much. Together they get an eighth of the space.
  constexpr std::size_t kArenaBytes = 64 << 20;
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<std::size_t>(space / 8 / kArenaBytes, 1, 1024)));
}

const char* out_of_memory_advice() {
  if (limit_of(RLIMIT_AS) != SIZE_MAX) return "ulimit -v limits this process: raise it, or lower --memory-limit";
  if (limit_of(RLIMIT_DATA) != SIZE_MAX) return "ulimit -d limits this process: raise it, or lower --memory-limit";
  return "a lower --memory-limit makes the job spill sooner";
}

}  // namespace keyfold
