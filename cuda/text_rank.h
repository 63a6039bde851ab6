// Turns text into numbers that sort as it does.
#pragma once

#include "cuda/device_array.h"
#include "kernels/column_view.h"

namespace keyfold::gpu {

struct TextRanks {
  DeviceArray<Index> ranks;  // For each text, how many distinct texts sort before it.
  Index distinct = 0;
};

// Both require at least one text, in device memory.
TextRanks rank_texts(Context& context, const DeviceArray<Text>& texts);
// Quicker where texts repeat, since it first finds the distinct ones by hashing.
TextRanks rank_column(Context& context, const ColumnView& column, std::size_t rows);

}  // namespace keyfold::gpu
