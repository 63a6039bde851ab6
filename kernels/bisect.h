// Binary search over anything that can be asked by index.
#pragma once

#include "kernels/value.h"

namespace keyfold {

// The first index from `begin` up to `end` for which is_before(index) fails, or `end`.
template <class IsBefore>
KEYFOLD_HOST_DEVICE std::size_t bisect(std::size_t begin, std::size_t end, IsBefore is_before) {
  while (begin < end) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace keyfold
