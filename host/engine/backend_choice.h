// Where a job sorts, and why.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cuda/gpu.h"
#include "host/job/job.h"

namespace keyfold {

struct Workload {
  std::optional<double> rows;  // An estimate; none for a pipe.
  bool combines = false;
  bool has_keys = false;
  bool has_text_key = false;
  unsigned threads = 1;
};

struct BackendChoice {
  std::vector<gpu::Device> devices;  // None for the CPU.
  std::string reason;
};

// `probe` is called only when the answer depends on it, so a small job never loads the driver.
// Throws when the wish is for a GPU and there is none.
BackendChoice choose_backend(BackendWish wish, const Workload& workload, const std::function<gpu::Probe()>& probe);

}  // namespace keyfold
