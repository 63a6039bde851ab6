// A row's lead is one word from its first key. No row sorts before one with a lower lead, so comparing leads spares
// most rows a full comparison.
#pragma once

#include "host/columns/block.h"
#include "kernels/key_code.h"

namespace keyfold {

// Calls use(lead), where lead(row) gives the row's lead. `reversed` turns the key's whole order round.
template <class Use>
void with_leads(const SortKey& key, Storage storage, const Column& column, bool reversed, Use use) {
  const Word flip = key.descending != reversed ? -1 : 0;  // Inverting a word's bits reverses its order.
  const Word* const words = column.words.data();
  if (column.nulls.empty() && storage == Storage::kFloat)
    return use([=](std::size_t row) { return float_key(words[row]) ^ flip; });
  if (column.nulls.empty() && storage != Storage::kText) return use([=](std::size_t row) { return words[row] ^ flip; });
  use([&](std::size_t row) {
    if (column.is_null(row)) return key.nulls_first != reversed ? kLowestWord : kHighestWord;
    if (storage != Storage::kText) return key_of(storage, words[row]) ^ flip;
    return static_cast<Word>(text_window(column.texts[row], 0, kMostWindowBytes, /*descending=*/false)) ^ flip;
  });
}

}  // namespace keyfold
