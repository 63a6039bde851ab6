// The columns that the device computes before it sorts, after which every key is a number.
#pragma once

#include "cuda/device_batch.h"

namespace keyfold::gpu {

// Fills the column after the plan's. It reads text, so it comes before the ranking.
void add_partition_ids(Context& context, const DevicePlan& plan, DeviceBatch& batch);

// Replaces each text column that rows sort by with its ranks. Returns the number of ranks, by column.
std::vector<Index> rank_text_columns(Context& context, const DevicePlan& plan, DeviceBatch& batch);

}  // namespace keyfold::gpu
