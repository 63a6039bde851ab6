// Lets a user trust a GPU: runs generated jobs of every kind on it and on the CPU, and compares the bytes.
#pragma once

#include "cuda/gpu.h"

namespace keyfold {

// Returns how many jobs agreed. Throws at the first that does not.
std::size_t check_device(const gpu::Device& device);

}  // namespace keyfold
