// The one way in which the pipeline launches a kernel.
#pragma once

#include <bit>
#include <functional>
#include <utility>

#include "cuda/device_array.h"

#ifdef __CUDACC__
#include "cuda/cuda_status.h"
#endif

namespace keyfold::gpu {

#ifdef __CUDACC__

constexpr unsigned kBlockThreads = 256;
constexpr unsigned kMostBlocks = 1 << 16;
// As in Thrust's for_each. Most bodies are so short that starting a thread is a fair part of their cost.
constexpr unsigned kItemsPerThread = 2;

// Indices cannot wrap: `count` is below 2^31, and the stride at most 2^24.
template <class Body>
__global__ void for_each_kernel(Index count, Body body) {
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) body(i);
}

// Queues body(i) for every i below `count`, in any order and all at once.
template <class Body>
void for_each(Context& context, std::size_t count, Body body) {
  if (count == 0) return;
  const std::size_t blocks = (count - 1) / (kBlockThreads * kItemsPerThread) + 1;
  const unsigned grid = blocks < kMostBlocks ? static_cast<unsigned>(blocks) : kMostBlocks;
  for_each_kernel<<<grid, kBlockThreads, 0, context.stream().handle()>>>(static_cast<Index>(count), body);
  check(cudaGetLastError(), "launch a kernel");
}

// Stores `value` if the slot holds `expected`, in one step. Returns what it held.
__device__ inline Index exchange_if(Index& slot, Index expected, Index value) {
  return atomicCAS(&slot, expected, value);
}

__device__ inline Index count_ones(std::uint64_t bits) { return __popcll(bits); }

#else

// The emulation's. It runs one body at a time.
void for_each(Context& context, std::size_t count, std::function<void(Index)> body);

inline Index count_ones(std::uint64_t bits) { return std::popcount(bits); }

inline Index exchange_if(Index& slot, Index expected, Index value) {
  return slot == expected ? std::exchange(slot, value) : slot;
}

#endif

template <class T>
DeviceArray<T> filled(Context& context, std::size_t count, T value) {
  DeviceArray<T> array(context, count);
  const auto values = array.span();
  for_each(context, count, [=] KEYFOLD_DEVICE(Index i) { values[i] = value; });
  return array;
}

// from[i] for each i in `places`.
template <class T>
DeviceArray<T> gathered(Context& context, const DeviceArray<T>& from, const DeviceArray<Index>& places) {
  DeviceArray<T> array(context, places.size());
  const auto source = from.span();
  const auto at = places.span();
  const auto values = array.span();
  for_each(context, places.size(), [=] KEYFOLD_DEVICE(Index i) { values[i] = source[at[i]]; });
  return array;
}

}  // namespace keyfold::gpu
