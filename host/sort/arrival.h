// Tracks an order that a backend is still filling from its first entry on, so that the host can start to read it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>

namespace keyfold {

class Arrival {
 public:
  // Fills the entries from `arrived` on by other means, or throws.
  using Recovery = std::function<void(const std::exception_ptr& failure, std::size_t arrived)>;

  // For the backend. After fail() it writes no more entries.
  void advance(std::size_t arrived);
  void fail(std::exception_ptr failure);

  // Call before any thread waits. Without a recovery, waiting rethrows the failure.
  void recover_with(Recovery recovery) { recovery_ = std::move(recovery); }

  void wait_for_entry(std::size_t index) {
    if (index >= arrived_.load(std::memory_order_acquire)) sleep_until_entry(index);
  }

 private:
  void sleep_until_entry(std::size_t index);

  std::atomic<std::size_t> arrived_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  Recovery recovery_;
};

}  // namespace keyfold
