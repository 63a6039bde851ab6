#include "host/engine/backend_choice.h"

#include <gtest/gtest.h>

namespace keyfold {
namespace {

constexpr Workload kSmall{.rows = 1e5, .has_keys = true, .threads = 4};
constexpr Workload kLarge{.rows = 1e10, .has_keys = true, .threads = 4};

gpu::Probe a_tiny_and_a_large_gpu() { return {{{0, "Tiny", "sm_75", 1 << 27}, {1, "Large", "sm_90", 1ULL << 36}}}; }
gpu::Probe a_tiny_gpu() { return {{{0, "Tiny", "sm_75", 1 << 27}}}; }
gpu::Probe no_gpu() { return {.unavailable_reason = "the driver is too old"}; }

gpu::Probe never_called() {
  ADD_FAILURE() << "the driver was loaded";
  return {};
}

TEST(BackendChoice, JobsThatCannotGainNeverLoadTheDriver) {
  const Workload combined{.rows = 1e10, .combines = true, .has_keys = true};
  const Workload unsorted{.rows = 1e10};
  const Workload piped{.has_keys = true};
  for (const Workload& workload : {kSmall, combined, unsorted, piped}) {
    EXPECT_TRUE(choose_backend(BackendWish::kAuto, workload, never_called).devices.empty());
  }
  EXPECT_TRUE(choose_backend(BackendWish::kCpu, kLarge, never_called).devices.empty());
}

TEST(BackendChoice, ALargeSortTakesTheGpusWithEnoughMemory) {
  const BackendChoice choice = choose_backend(BackendWish::kAuto, kLarge, a_tiny_and_a_large_gpu);
  ASSERT_EQ(choice.devices.size(), 1U);
  EXPECT_EQ(choice.devices[0].name, "Large");
  EXPECT_TRUE(choose_backend(BackendWish::kAuto, kLarge, a_tiny_gpu).devices.empty());
}

TEST(BackendChoice, TextKeysAndFewThreadsFavourTheGpuSooner) {
  const auto rows_needed = [](Workload workload) {
    while (workload.rows < 1e12 && choose_backend(BackendWish::kAuto, workload, a_tiny_and_a_large_gpu).devices.empty())
      *workload.rows *= 1.1;
    return *workload.rows;
  };
  EXPECT_LT(rows_needed({.rows = 1, .has_keys = true, .has_text_key = true, .threads = 4}), rows_needed(kSmall));
  EXPECT_LT(rows_needed({.rows = 1, .has_keys = true, .threads = 1}), rows_needed(kSmall));
}

TEST(BackendChoice, AskingForCudaTakesAnyGpuForAnyJob) {
  EXPECT_EQ(choose_backend(BackendWish::kCuda, kSmall, a_tiny_and_a_large_gpu).devices.size(), 2U);
}

TEST(BackendChoice, WithoutAGpuAutoFallsBackAndCudaFails) {
  const BackendChoice choice = choose_backend(BackendWish::kAuto, kLarge, no_gpu);
  EXPECT_TRUE(choice.devices.empty());
  EXPECT_EQ(choice.reason, "no GPU: the driver is too old");
  try {
    choose_backend(BackendWish::kCuda, kLarge, no_gpu);
    FAIL() << "it chose a backend";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::kMachineFailed);
    EXPECT_STREQ(error.what(), "--backend cuda: no GPU: the driver is too old");
  }
}

}  // namespace
}  // namespace keyfold
