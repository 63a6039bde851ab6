#include "host/base/memory_budget.h"

#include <unistd.h>

#include <algorithm>

#include "host/base/address_space.h"
#include "host/base/cgroup.h"
#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold {
namespace {

// Threads' stacks, the allocator's arenas, and buffers that are aligned or half full map far more than they use.
constexpr std::size_t kMappedBytesPerUsedByte = 3;

std::size_t default_limit() {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::max(std::min(physical, cgroup_memory_bytes()) / 4 * 3, kSmallestMemoryLimit);
}

}  // namespace

MemoryBudget share_memory(std::optional<std::size_t> limit, unsigned threads) {
  MemoryBudget budget{.limit = limit ? *limit : default_limit()};
  if (budget.limit < kSmallestMemoryLimit) {
    throw job_error("--memory-limit {} is too small: the smallest that works is {}", size_text(budget.limit),
                    size_text(kSmallestMemoryLimit));
  }
  budget.limit = std::clamp(spare_address_space() / kMappedBytesPerUsedByte, kSmallestMemoryLimit, budget.limit);
  budget.threads = static_cast<unsigned>(std::min<std::size_t>(threads, budget.limit / kSmallestMemoryLimit));
  const std::size_t per_thread = budget.limit / budget.threads;
  const auto share = [](std::size_t whole, std::size_t parts, std::size_t most) {
    return std::min(whole / parts, most);
  };

  // Parsed, a piece of one-byte fields is some 30 times its size.
  budget.piece_bytes = share(per_thread, 256, 256 << 10);
  // A GPU needs larger pieces to pay for its launches, but pinning memory is slow.
  budget.device_piece_bytes = share(per_thread, 256, std::clamp((64U << 20) / budget.threads, 256U << 10, 4U << 20));
  budget.row_bytes = share(per_thread, 8, kMostRowBytes);
  budget.read_ahead_bytes = share(budget.limit, 16, budget.threads * std::size_t{64 << 20});
  budget.kept_pipe_bytes = share(budget.limit, 16, 1 << 30);
  budget.batch_bytes = budget.limit / 16 * 11;
  budget.combiner_bytes = share(per_thread, 8, 256 << 20);
  budget.merge_range_bytes = share(per_thread, 8, 64 << 20);
  budget.run_packet_bytes = share(budget.merge_range_bytes, 128, 256 << 10);
  budget.output_buffer_bytes = share(per_thread, 16, 8 << 20);
  budget.group_values_bytes = per_thread / 8;
  return budget;
}

}  // namespace keyfold
