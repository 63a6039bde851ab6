// The least that a GPU must do to sort rows by two columns, and the usual way to do it.
#pragma once

#include "cuda/device_array.h"

namespace keyfold::gpu {

// Flat columns, with their minima taken off. Rows sort by `major`, then by `minor` descending.
struct FlatColumns {
  DeviceArray<std::uint32_t> major;
  DeviceArray<std::uint64_t> minor;
  DeviceArray<std::uint32_t> values;
  unsigned major_bits;
  unsigned minor_bits;
};

// Both return the order. This one packs keys, calls SortPairs and gathers the values.
DeviceArray<Index> bare_radix_sort(Context& context, const FlatColumns& columns);
DeviceArray<Index> comparison_sort(Context& context, const FlatColumns& columns);

}  // namespace keyfold::gpu
