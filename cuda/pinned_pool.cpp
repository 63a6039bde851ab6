#include "cuda/pinned_pool.h"

#include <algorithm>

namespace keyfold::gpu {

Buffer PinnedPool::take(std::size_t bytes) {
  bytes += kPaddingBytes;
  std::unique_lock lock(mutex_);
  const auto suits = [&](const Slot& slot) { return !slot.in_use && slot.bytes >= bytes && slot.bytes <= 2 * bytes; };
  const auto found = std::ranges::find_if(slots_, suits);
  Slot& slot = found != slots_.end() ? *found : slots_.emplace_back(bytes);
  slot.in_use = true;
  lock.unlock();
  return {slot.memory.data(), [pool = shared_from_this(), &slot](char*) {
            const std::lock_guard returning(pool->mutex_);
            slot.in_use = false;
          }};
}

bool PinnedPool::holds(const void* start, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    const auto offset = reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(slot.memory.data());
    return offset <= slot.bytes && bytes <= slot.bytes - offset;
  });
}

}  // namespace keyfold::gpu
