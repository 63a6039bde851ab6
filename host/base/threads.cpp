#include "host/base/threads.h"

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "host/base/error.h"

namespace keyfold {

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

void run_on_threads(unsigned threads, const std::function<void(unsigned)>& work,
                    const std::function<void()>& on_failure) {
  std::mutex mutex;
  std::exception_ptr failure;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      // Cancelled only follows on_failure, so it is never the first.
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
      if (on_failure) on_failure();
    }
  };
  std::vector<std::jthread> others;
  guarded([&] {
    try {
      for (unsigned thread = 1; thread < threads; ++thread) {
        others.emplace_back([&, thread] { guarded([&] { work(thread); }); });
      }
    } catch (const std::system_error& error) {
      throw machine_error("cannot start {} threads: {} (try fewer --threads)", threads, error.what());
    }
    work(0);
  });
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(unsigned threads, std::size_t count, const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  run_on_threads(
      static_cast<unsigned>(std::min<std::size_t>(threads, count)),
      [&](unsigned thread) {
        for (std::size_t index = next++; index < count; index = next++) work(index, thread);
      },
      [&] { next = count; });
}

void Turnstile::wait_for(std::uint64_t number) {
  // Turns are short, and waking a sleeping thread takes longer than most of them.
  constexpr int kYieldsBeforeSleep = 200;
  for (int tries = 0;; ++tries) {
    const std::uint64_t passed = passed_.load();
    if (passed >= kCancelled) throw Cancelled();
    if (passed >= number) return;
    if (tries < kYieldsBeforeSleep) {
      std::this_thread::yield();
    } else {
      passed_.wait(passed);
    }
  }
}

void Turnstile::pass() {
  ++passed_;
  passed_.notify_all();
}

void Turnstile::cancel() {
  passed_ |= kCancelled;
  passed_.notify_all();
}

}  // namespace keyfold
