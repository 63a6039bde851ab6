// A GPU backend whose work the CPU takes over if it fails. The host holds the chunks anyway, so nothing is read again.
#pragma once

#include <functional>
#include <memory>

#include "host/sort/backend.h"

namespace keyfold {

std::unique_ptr<Backend> with_cpu_fallback(std::unique_ptr<Backend> gpu, const SortPlan& plan, unsigned threads,
                                           std::function<void(const std::string&)> note);

}  // namespace keyfold
