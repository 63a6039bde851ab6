// Sorts on the host's cores. It leaves the reducing to the sorted stream, which does it as it gathers the rows.
#pragma once

#include <memory>

#include "host/sort/backend.h"

namespace keyfold::cpu {

std::unique_ptr<Backend> make_backend(const SortPlan& plan, unsigned threads);

}  // namespace keyfold::cpu
