// Where each partition begins in a sorted order. The device finds it, so the host need not wait for the whole order.
#pragma once

#include "cuda/device_batch.h"
#include "host/sort/backend.h"

namespace keyfold::gpu {

// The batch has its partition ids, and `entries` are those of SortedBatch::order. Waits for the device.
std::vector<PartitionStart> search_partition_starts(Context& context, const DevicePlan& plan, const DeviceBatch& batch,
                                                    const DeviceArray<std::uint32_t>& entries);

}  // namespace keyfold::gpu
