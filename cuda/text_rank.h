// Turns text into numbers that sort as it does.
#pragma once

#include "cuda/device_array.h"
#include "kernels/value.h"

namespace keyfold::gpu {

struct TextRanks {
  DeviceArray<Index> ranks;  // For each text, how many distinct texts sort before it.
  Index distinct = 0;
};

// Requires at least one text. The texts point into device memory.
TextRanks rank_texts(Context& context, const DeviceArray<Text>& texts);

}  // namespace keyfold::gpu
