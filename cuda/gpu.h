// All that the host knows of the GPU backend. It is implemented three times over: on CUDA, on Thrust's host system
// for tests, and as "no GPU" for builds without the toolkit.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/base/error.h"
#include "host/base/memory_budget.h"
#include "host/sort/backend.h"

namespace keyfold::gpu {

// The GPU failed or ran out of memory. The host's data is unharmed.
class GpuError : public Error {
 public:
  explicit GpuError(const std::string& message) : Error(Status::kMachineFailed, message) {}
};

struct Device {
  int index = 0;
  std::string name;
  std::string architecture;  // As in "sm_90".
  std::size_t memory_bytes = 0;
};

struct Probe {
  std::vector<Device> devices;
  std::string unavailable_reason;  // Set when there are none.
};

// Loads the driver, but creates no context. Having no GPU is an ordinary answer.
Probe probe();

// For --version, as in "CUDA 13.0 for sm_90".
std::string build_description();

struct Options {
  std::vector<Device> devices;
  std::size_t memory_limit_bytes = 0;  // For each device; 0 takes it from free memory.
  std::size_t pinned_bytes = 0;        // The most host memory to hold for staging copies; 0 sets no bound.
  unsigned threads = 1;
};

// Returns at once: contexts are created while the host parses. The backend's calls throw GpuError.
std::unique_ptr<Backend> make_backend(const SortPlan& plan, const Options& options);

// Names a stage in a profiler's timeline.
void push_trace_range(const char* name);
void pop_trace_range();

}  // namespace keyfold::gpu
