// Keeps a process within `ulimit -v` and `ulimit -d`, which count memory that is mapped whether or not it is used.
#pragma once

#include <cstddef>

namespace keyfold {

// What those limits left the process when this was first called, or SIZE_MAX.
std::size_t spare_address_space();

// Call before any thread starts.
void fit_allocator_to_address_space();

// What to try when memory has run out, naming such a limit if there is one. Allocates nothing.
const char* out_of_memory_advice();

}  // namespace keyfold
