// A hash of each row's values, for tables and buckets. It has no bearing on any result.
#pragma once

#include <cstdint>
#include <span>

#include "host/columns/block.h"

namespace keyfold {

// Mixes the column into `hashes`, which has one for each row. Equal keys give equal hashes.
void mix_into_hashes(const Column& column, Storage storage, std::span<std::uint64_t> hashes);

// Removes the values that came before. Holds scratch space.
class RepeatRemover {
 public:
  // The column has no nulls, and equal values have equal words.
  void remove_from(Column& column, Storage storage);

 private:
  Vector<std::uint64_t> hashes_;
  Vector<std::uint32_t> slots_;
};

}  // namespace keyfold
