// The stages that take a batch from device memory to its result.
#pragma once

#include "cuda/device_batch.h"
#include "host/sort/backend.h"

namespace keyfold::gpu {

// A result that is on the host but for its entries, which are still to be copied into `sorted.order`.
struct DeviceResult {
  SortedBatch sorted;
  DeviceArray<std::uint32_t> entries;
};

// `device` holds the prepared `chunks`, and is used up.
DeviceResult sort_batch(Context& context, const DevicePlan& plan, std::vector<Chunk> chunks, DeviceBatch& device);

}  // namespace keyfold::gpu
