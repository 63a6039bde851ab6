// The CPU's stable sort of a batch.
#pragma once

#include "host/sort/slicer.h"

namespace keyfold::cpu {

// Entries, the splitter's bucket numbers, and the threads' scratch space.
constexpr std::size_t kSortBytesPerRow = 12;

// The batch has rows and, with several partitions, their ids in the column after the plan's.
// `entries` has room for one a row, and becomes the order.
SortedBatch sort_batch(const SortPlan& plan, Batch batch, unsigned threads, std::span<std::uint64_t> entries);

}  // namespace keyfold::cpu
