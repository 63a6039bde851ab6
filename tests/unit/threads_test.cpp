// The thread pool. Where it goes wrong, most of these never end.
#include "host/base/threads.h"

#include <unistd.h>

#include <latch>
#include <numeric>
#include <set>

#include "tests/unit/support.h"

namespace keyfold::test {
namespace {

// Ends only if all the threads run at once.
std::set<pid_t> threads_that_meet(unsigned threads) {
  std::latch meeting(threads);
  std::vector<pid_t> ids(threads);
  run_on_threads(threads, [&](unsigned thread) {
    ids[thread] = gettid();
    meeting.arrive_and_wait();
  });
  return {ids.begin(), ids.end()};
}

TEST(Threads, AllRunAtOnceAndAreUsedAgain) {
  const unsigned more_than_cores = usable_cores() + 3;
  const std::set<pid_t> first = threads_that_meet(more_than_cores);
  EXPECT_EQ(first.size(), more_than_cores);
  EXPECT_TRUE(first.contains(gettid()));
  EXPECT_EQ(threads_that_meet(more_than_cores), first);
}

TEST(Threads, TakeEachIndexOnceEvenInNestedLoops) {
  std::vector<int> visits(600);
  parallel_for(4, 20, [&](std::size_t outer, unsigned) {
    parallel_for(3, 30,
                 [&](std::size_t inner, unsigned thread) { visits[outer * 30 + inner] += thread < 3 ? 1 : 100; });
  });
  parallel_for(4, 0, [&](std::size_t index, unsigned) { ++visits[index]; });
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
}

TEST(Threads, PassATurnstileInOrder) {
  Turnstile turnstile;
  std::vector<int> passed;
  parallel_for(5, 200, [&](std::size_t index, unsigned) {
    turnstile.wait_for(index);
    passed.push_back(static_cast<int>(index));
    turnstile.pass();
  });
  std::vector<int> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(passed, expected);
}

TEST(Threads, ThatWaitAreReleasedByAFailureWhichTheCallerGets) {
  for (const unsigned failing : {0, 2}) {
    Turnstile turnstile;
    std::atomic<int> released = 0;
    const auto work = [&](unsigned thread) {
      if (thread == failing) throw data_error("a bad row");
      try {
        turnstile.wait_for(1);
      } catch (const Cancelled&) {
        ++released;
        throw;
      }
    };
    EXPECT_TRUE(fails(Status::kBadData, "a bad row", [&] { run_on_threads(4, work, [&] { turnstile.cancel(); }); }));
    EXPECT_EQ(released, 3);
  }
}

TEST(Threads, InTheBackgroundRunBesideTheirOwnerWhoWaitsForThem) {
  std::latch owner_went_on(1);
  int result = 0;
  {
    const BackgroundTask task([&] {
      owner_went_on.wait();
      result = 42;
    });
    owner_went_on.count_down();
  }
  EXPECT_EQ(result, 42);
}

}  // namespace
}  // namespace keyfold::test
