// Cuts a range that is too large for one thread into buckets, around keys drawn from it. Unlike a radix pass this
// suits any spread of keys: skew, floats and text with shared prefixes.
#pragma once

#include <vector>

#include "host/cpu/sort_keys.h"

namespace keyfold::cpu {

// A pass over rows is shared out in stripes. Several for each thread let a quick one make up for a slow one.
inline std::size_t stripes_for(unsigned threads) { return threads == 1 ? 1 : 8 * std::size_t{threads}; }

// Stably reorders the range, marks the groups that start between buckets, and returns the buckets.
std::vector<TiedRange> split_range(const SortKeys& keys, const TiedRange& range, unsigned threads);

// Turns each stripe's count of each bucket into the place of its first entry. Returns the buckets' starts and the end.
std::vector<std::size_t> counts_to_places(std::vector<std::vector<std::uint32_t>>& stripes);

}  // namespace keyfold::cpu
