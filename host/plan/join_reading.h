// One pass over a join's main input and then its joined one, as if they were one.
#pragma once

#include "host/formats/source.h"

namespace keyfold {

struct SideToRead {
  const Source& source;
  std::span<const Input> inputs;
  Selection selection;  // Both have the same columns, and read different ones.
};

std::unique_ptr<Reading> read_both(SideToRead main, SideToRead joined, const ReadingOptions& options);

}  // namespace keyfold
