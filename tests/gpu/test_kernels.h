// The kernel of the primitives' test, apart from it so that nvcc need not compile GoogleTest.
#pragma once

#include "cuda/device_array.h"

namespace keyfold::gpu {

// Adds i + 1 to each of the first `count` values.
void add_places(Context& context, DeviceArray<Index>& values, std::size_t count);

}  // namespace keyfold::gpu
