// The one way in which the pipeline launches a kernel.
#pragma once

#include "cuda/device_array.h"

#ifdef __CUDACC__
#include "cuda/cuda_status.h"
#endif

namespace keyfold::gpu {

#ifdef __CUDACC__

constexpr unsigned kBlockThreads = 256;
constexpr unsigned kMostBlocks = 1 << 16;

// Indices cannot wrap: `count` is below 2^31, and the stride at most 2^24.
template <class Body>
__global__ void for_each_kernel(Index count, Body body) {
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) body(i);
}

// Queues body(i) for every i below `count`, in any order and all at once.
template <class Body>
void for_each(Context& context, std::size_t count, Body body) {
  if (count == 0) return;
  const std::size_t blocks = (count + kBlockThreads - 1) / kBlockThreads;
  const unsigned grid = blocks < kMostBlocks ? static_cast<unsigned>(blocks) : kMostBlocks;
  for_each_kernel<<<grid, kBlockThreads, 0, context.stream().handle()>>>(static_cast<Index>(count), body);
  check(cudaGetLastError(), "launch a kernel");
}

#else

// The emulation's.
void for_each(Context& context, std::size_t count, std::function<void(Index)> body);

#endif

}  // namespace keyfold::gpu
