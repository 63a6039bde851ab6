// Sorts a range of 64-bit entries that fits the cache, by counting passes over the bits in which they differ.
#pragma once

#include <cstdint>
#include <span>

#include "host/base/buffer.h"

namespace keyfold::cpu {

// Key bits above a row number.
using Entry = std::uint64_t;

// Sorts entries whose low `row_bits` already ascend, so only the bits above them are looked at.
void radix_sort(std::span<Entry> entries, unsigned row_bits, Vector<Entry>& scratch);

// Calls use(tie) for each tie: two or more neighbours that are equal above `low_bits`.
template <class Use>
void for_each_tie(std::span<Entry> entries, unsigned low_bits, Use use) {
  for (std::size_t i = 1; i < entries.size(); ++i) {
    if ((entries[i] ^ entries[i - 1]) >> low_bits != 0) continue;
    const std::size_t begin = i - 1;
    while (i + 1 < entries.size() && (entries[i + 1] ^ entries[begin]) >> low_bits == 0) ++i;
    ++i;  // Now just past the tie.
    use(entries.subspan(begin, i - begin));
  }
}

}  // namespace keyfold::cpu
