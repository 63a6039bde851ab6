// Orders a batch's rows by packed keys, and finds their groups.
#pragma once

#include "cuda/device_batch.h"
#include "host/sort/key_layout.h"

namespace keyfold::gpu {

struct SortedRows {
  DeviceArray<RowId> order;
  DeviceArray<Flag> starts_group;
};

// A stable sort. The layout has no text fields.
SortedRows sort_rows(Context& context, const DeviceBatch& batch, const KeyLayout& layout);

// The entries of SortedBatch::order: of all rows, or with `top` above 0 of each group's first so many.
DeviceArray<std::uint32_t> order_entries(Context& context, SortedRows sorted, std::uint64_t top);

}  // namespace keyfold::gpu
