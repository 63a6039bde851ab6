// Turns a range that Hadoop compares under `n` into three values that the engine sorts by, one after another.
#pragma once

#include "host/columns/block.h"

namespace keyfold::streaming {

// Numbers have any length, and are compared exactly.
struct NumericKey {
  Word whole = 0;  // The number rounded down, as far as that fits.
  Text rest{};     // Tells apart the numbers with the same `whole`. Empty for the usual integers.
  Word tie = 0;    // Orders the spellings of one number, such as 07 and 7, or abc and b, which are both 0.
};

// `range` is padded. Hadoop looks at its first byte even when it is empty.
NumericKey numeric_key(std::string_view range, TextArena& arena);

}  // namespace keyfold::streaming
