// Times whole jobs on the CPU and on the GPUs, on as much generated data as the time allows.
#pragma once

#include <string>
#include <vector>

#include "cuda/gpu.h"

namespace keyfold {

// Returns a table in Markdown, with what a reader needs to know to judge it. Without devices, it times the CPU alone.
// It makes its input no larger than lets it end within `seconds`.
std::string benchmark_devices(const std::vector<gpu::Device>& devices, double seconds);

}  // namespace keyfold
