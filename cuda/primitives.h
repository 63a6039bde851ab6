// The parallel algorithms that the pipeline takes from CUB. They are no templates, so CUB is compiled once.
// Each accepts empty input.
#pragma once

#include "cuda/device_array.h"
#include "kernels/lanes.h"

namespace keyfold::gpu {

// Sorts stably by the keys' low `bits` bits. The arrays may move, so take their spans again afterwards.
void sort_pairs(Context& context, DeviceArray<std::uint32_t>& keys, DeviceArray<Index>& values, unsigned bits);
void sort_pairs(Context& context, DeviceArray<std::uint64_t>& keys, DeviceArray<Index>& values, unsigned bits);

// For each place, how many flags are set up to and including it. Flags that start runs thus number them from 1.
DeviceArray<Index> running_count(Context& context, const DeviceArray<Flag>& flags);

// The places of the set flags, ascending. Waits for the device.
DeviceArray<Index> flagged_places(Context& context, const DeviceArray<Flag>& flags);

// One lane of a column. Without words every word is 0, and without nulls none is null.
struct LaneInput {
  Term term;
  int lane;
  const Word* words;
  const Flag* nulls;

  KEYFOLD_HOST_DEVICE Word operator()(Index i) const {
    return lane_value(term, lane, words != nullptr ? words[i] : 0, nulls != nullptr && nulls[i] != 0);
  }
};

// Folds the lane over each run of equal ids, of which there are exactly `runs`.
DeviceArray<Word> fold_runs(Context& context, const DeviceArray<Index>& run_ids, std::size_t runs, LaneInput input);

}  // namespace keyfold::gpu
