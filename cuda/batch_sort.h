// The stages that take a batch from device memory to its result on the host.
#pragma once

#include "cuda/device_batch.h"
#include "host/backend/backend.h"

namespace keyfold::gpu {

// `device` holds the prepared `chunks`, and is used up.
SortedBatch sort_batch(Context& context, const DevicePlan& plan, std::vector<Chunk> chunks, DeviceBatch& device);

}  // namespace keyfold::gpu
