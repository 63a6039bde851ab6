// A text key with few different values sorts faster as a number. Its column is made to point into one sorted copy of
// those values, so that it is still text, but its codes are in the text's order.
#pragma once

#include <vector>

#include "host/columns/chunk.h"
#include "host/sort/sort_plan.h"

namespace keyfold::cpu {

// What that adds to each row, for each text key.
constexpr std::size_t kDictionaryBytesPerRow = sizeof(std::uint32_t);

// Returns the plan by which to sort the chunks, in which the keys that now have a dictionary are integers.
SortPlan give_keys_dictionaries(const SortPlan& plan, std::vector<Chunk>& chunks, unsigned threads);

}  // namespace keyfold::cpu
