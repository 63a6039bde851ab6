// A batch numbers its rows densely across its chunks; this finds a row's chunk.
#pragma once

#include "kernels/value.h"

namespace keyfold {

using RowId = std::uint32_t;

// An entry of a sorted order is a row id, plus this bit on the first row of each group.
constexpr std::uint32_t kStartsGroup = std::uint32_t{1} << 31;
constexpr std::uint32_t kRowIdMask = kStartsGroup - 1;

struct RowPlace {
  std::uint32_t chunk;
  std::uint32_t row;
};

struct RowLocator {
  const RowId* first_rows;             // Of each chunk, then the batch's row count.
  const std::uint32_t* chunk_of_page;  // The chunk that holds row (page << page_bits).
  unsigned page_bits;
};

KEYFOLD_HOST_DEVICE RowPlace locate(const RowLocator& locator, RowId id) {
  std::uint32_t chunk = locator.chunk_of_page[id >> locator.page_bits];
  // Pages are smaller than most chunks, so one step without a branch is nearly always enough.
  chunk += id >= locator.first_rows[chunk + 1] ? 1 : 0;
  while (id >= locator.first_rows[chunk + 1]) ++chunk;
  return {chunk, id - locator.first_rows[chunk]};
}

}  // namespace keyfold
