// The sorted stream of a table that is still on its device. Each thread that reads it has the device make one portion
// at a time, and uses that while the other threads' portions are being made or are on the bus.
#pragma once

#include <memory>

#include "cuda/fleet.h"
#include "cuda/portions.h"

namespace keyfold::gpu {

std::unique_ptr<SortedStream> device_stream(std::shared_ptr<Fleet> fleet, SortPlan plan, SortedTable table);

}  // namespace keyfold::gpu
