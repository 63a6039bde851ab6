// A few thousand consecutive rows of a sorted stream, all in one partition. Columns are gathered only when asked for.
#pragma once

#include <cstdint>
#include <span>

#include "host/columns/batch.h"

namespace keyfold {

struct Slice {
  const Batch& batch;
  std::span<const RowPlace> places;             // Never empty.
  std::span<const std::uint32_t> group_starts;  // Indexes into `places`.
  std::uint32_t partition = 0;
  bool ends_group = false;  // Whether the last row is its group's last.

  // Calls use(begin, end, starts, ends) for each group's rows here. The flags say whether the group does so here.
  template <class Use>
  void for_each_group(Use use) const {
    std::size_t begin = 0;
    bool starts = false;
    for (const std::size_t next : group_starts) {
      if (next > 0) use(begin, next, starts, true);
      begin = next;
      starts = true;
    }
    use(begin, places.size(), starts, ends_group);
  }
};

}  // namespace keyfold
