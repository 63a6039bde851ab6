// Reduces sorted rows to one state a group.
#pragma once

#include "cuda/row_sort.h"

namespace keyfold::gpu {

// Each group's first or last row in `order`, with `mark` added. `starts` are the places where the groups start.
DeviceArray<RowId> rows_at_ends(Context& context, const DeviceArray<RowId>& order, const DeviceArray<Index>& starts,
                                bool last, std::uint32_t mark = 0);

// The lanes of Reduction, on the host.
std::vector<Buffer> fold_lanes(Context& context, const FoldPlan& fold, const DeviceBatch& batch,
                               const SortedRows& sorted, std::size_t groups);

}  // namespace keyfold::gpu
