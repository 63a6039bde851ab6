// Orders a table's rows by their keys, and finds their groups and partitions.
#pragma once

#include <vector>

#include "cuda/key_words.h"
#include "host/sort/slicer.h"

namespace keyfold::gpu {

struct RowOrder {
  DeviceArray<RowId> rows;
  DeviceArray<Flag> starts_group;
};

// A stable sort.
RowOrder sort_rows(Context& context, const KeyWords& keys);

struct TableOrder {
  RowOrder order;  // Without the rows past the plan's top.
  std::vector<PartitionStart> partition_starts;
};

// Orders the rows as the plan says, but does not fold them.
TableOrder sort_table(Context& context, const DeviceTable& table, const SortPlan& plan);

// The numbers from `begin` up to `end`.
DeviceArray<Index> sequence(Context& context, std::size_t begin, std::size_t end);

}  // namespace keyfold::gpu
