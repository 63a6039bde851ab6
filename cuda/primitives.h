// The parallel algorithms that the pipeline takes from CUB. They are no templates, so CUB is compiled once.
// Each accepts empty input.
#pragma once

#include <cstdint>

#include "cuda/device_array.h"
#include "kernels/lanes.h"

namespace keyfold::gpu {

// For the thread that has started a device. CUB's first use of one loads code, and other threads would spin meanwhile.
void load_primitives();

// Sorts stably by the keys' low `bits` bits. The arrays may move, so take their spans again afterwards.
void sort_pairs(Context& context, DeviceArray<std::uint32_t>& keys, DeviceArray<Index>& values, unsigned bits);
void sort_pairs(Context& context, DeviceArray<std::uint64_t>& keys, DeviceArray<Index>& values, unsigned bits);

// For each place, how many flags are set up to and including it. Flags that start runs thus number them from 1.
DeviceArray<Index> running_count(Context& context, const DeviceArray<Flag>& flags);

// The places of the set flags, ascending. Waits for the device.
DeviceArray<Index> flagged_places(Context& context, const DeviceArray<Flag>& flags);

// Replaces each number with the sum of itself and those before it, so lengths become ends.
void add_up(Context& context, DeviceArray<Word>& numbers);

struct CodeRange {
  Word min = kHighestWord;
  Word max = kLowestWord;
};

// Of the codes that are not null; without nulls, none is. Waits for the device.
CodeRange code_range(Context& context, const DeviceArray<Word>& codes, const DeviceArray<Flag>& nulls);

// The values that go into one lane, from a column that may be absent.
struct LaneInput {
  Term term;
  int lane;                      // Of the term, or one of those below.
  const Word* words = nullptr;   // Without them every word is 0.
  const Flag* nulls = nullptr;   // Without them none is null.
  const Index* order = nullptr;  // The rows to read, if not in their own order.
  const Word* partner_words = nullptr;
  const Flag* partner_nulls = nullptr;

  // With these a null gives the term's identity.
  static constexpr int kAsIs = -1;   // The words already are the lane's values.
  static constexpr int kPlace = -2;  // The values are the rows' own numbers.

  KEYFOLD_HOST_DEVICE Word operator()(Index i) const {
    const Index row = order != nullptr ? order[i] : i;
    const Word word = words != nullptr ? words[row] : 0;
    const bool null = (nulls != nullptr && nulls[row] != 0) || (partner_nulls != nullptr && partner_nulls[row] != 0);
    if (lane >= 0) return lane_value(term, lane, word, null, partner_words != nullptr ? partner_words[row] : 0);
    if (null) return lane_identity(term);
    return lane == kPlace ? Word{row} : word;
  }
};

// Folds the lane over each stretch of equal ids, of which there are exactly `groups`.
DeviceArray<Word> fold_groups(Context& context, const DeviceArray<Index>& group_ids, std::size_t groups,
                              LaneInput input);

}  // namespace keyfold::gpu
