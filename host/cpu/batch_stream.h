// Sorts one batch on the host's cores, and streams it from there.
#pragma once

#include <memory>

#include "host/sort/sorted_stream.h"

namespace keyfold::cpu {

// With several partitions, the batch has their ids in the column after the plan's. It may be empty.
std::unique_ptr<SortedStream> batch_stream(SortPlan plan, std::vector<Chunk> chunks, unsigned threads,
                                           std::size_t segment_bytes);

}  // namespace keyfold::cpu
