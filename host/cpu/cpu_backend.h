// Sorts on the host's cores. Its streams hold rows, which their readers fold as they gather them.
#pragma once

#include <memory>

#include "host/sort/backend.h"

namespace keyfold::cpu {

std::unique_ptr<Backend> make_backend(const SortPlan& plan, unsigned threads, std::size_t segment_bytes);

}  // namespace keyfold::cpu
