// Shared by the files that call CUDA itself.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>

namespace keyfold::gpu {

// Throws unless the call succeeded. `action` completes "the GPU failed to".
void check(cudaError_t status, const char* action);

// What the kernels were compiled for, ascending, as in 90 for sm_90.
std::vector<int> built_architectures();

}  // namespace keyfold::gpu
