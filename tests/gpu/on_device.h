// The fixture of every test that needs a device, real or emulated.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

#include "cuda/context.h"
#include "cuda/gpu.h"

namespace keyfold::gpu {

// A context with all that it needs. Its relay is small, so that copies go round it.
struct LoneContext {
  explicit LoneContext(int index) : device(index) {}

  StartedDevice device;
  MemoryLimit limit;
  std::shared_ptr<PinnedPool> pinned = std::make_shared<PinnedPool>();
  Context context{device, limit, *pinned, 16 << 10};
};

// Without a device the test is skipped, or fails when KEYFOLD_REQUIRE_GPU is 1.
class OnDevice : public testing::Test {
 protected:
  void SetUp() override {
    const Probe found = probe();
    devices_ = found.devices;
    if (!devices_.empty()) return;
    const char* const required = std::getenv("KEYFOLD_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << found.unavailable_reason;
    GTEST_SKIP() << found.unavailable_reason;
  }

  std::vector<Device> devices_;
};

}  // namespace keyfold::gpu
