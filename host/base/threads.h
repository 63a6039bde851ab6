// Running work on several threads.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace keyfold {

// The cores this process may use.
unsigned usable_cores();

// Calls work(thread) on `threads` threads, the caller's among them, and rethrows the first failure when all have
// ended. `on_failure` is called at once, to release threads that would wait for the one that failed.
void run_on_threads(unsigned threads, const std::function<void(unsigned)>& work,
                    const std::function<void()>& on_failure = {});

// Calls work(index, thread) for every index below `count`, starting them in order.
void parallel_for(unsigned threads, std::size_t count, const std::function<void(std::size_t, unsigned)>& work);

// Lets numbered tasks through one at a time, from 0 up.
class Turnstile {
 public:
  // Returns once `number` tasks have passed. Throws Cancelled after cancel().
  void wait_for(std::uint64_t number);
  void pass();
  void cancel();

 private:
  static constexpr std::uint64_t kCancelled = std::uint64_t{1} << 63;
  std::atomic<std::uint64_t> passed_ = 0;
};

}  // namespace keyfold
