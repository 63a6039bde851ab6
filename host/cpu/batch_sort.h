// The CPU's stable sort of a batch.
#pragma once

#include "host/sort/backend.h"

namespace keyfold::cpu {

// Entries, the splitter's bucket numbers, and the threads' scratch space.
constexpr std::size_t kSortBytesPerRow = 12;

// The batch has rows and, with several partitions, their ids in the column after the plan's.
// `entry_space`, if given, has eight bytes a row, and becomes the order.
SortedBatch sort_batch(const SortPlan& plan, Batch batch, unsigned threads, Buffer entry_space = {});

}  // namespace keyfold::cpu
