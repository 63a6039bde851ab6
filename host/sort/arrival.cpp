#include "host/sort/arrival.h"

#include <cstdint>

namespace keyfold {

void Arrival::advance(std::size_t arrived) {
  const std::lock_guard lock(mutex_);
  arrived_ = arrived;
  changed_.notify_all();
}

void Arrival::fail(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  failure_ = std::move(failure);
  changed_.notify_all();
}

void Arrival::sleep_until_entry(std::size_t index) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return index < arrived_ || failure_; });
  if (index < arrived_) return;
  if (!recovery_) std::rethrow_exception(failure_);
  recovery_(failure_, arrived_);  // Under the lock, so that one reader does it for all.
  arrived_ = SIZE_MAX;
}

}  // namespace keyfold
