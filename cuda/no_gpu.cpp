// gpu.h for builds without the CUDA toolkit.
#include "cuda/gpu.h"

namespace keyfold::gpu {

Probe probe() { return {{}, "this build has no CUDA support"}; }

std::string build_description() { return "no CUDA"; }

std::unique_ptr<Backend> make_backend(const SortPlan& /*plan*/, const Options& /*options*/) {
  throw GpuError(probe().unavailable_reason);
}

void push_trace_range(const char* /*name*/) {}
void pop_trace_range() {}

}  // namespace keyfold::gpu
