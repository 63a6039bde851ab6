#include "host/columns/row_hash.h"

#define XXH_INLINE_ALL  // A call costs as much as a short text's hash.
#include <xxhash.h>

#include <bit>

namespace keyfold {
namespace {

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  const Uint128 product = Uint128{hash ^ value ^ 0x2d358dccaa6c78a5} * 0x8bb84b93962eacc9;
  return static_cast<std::uint64_t>(product ^ product >> 64);
}

template <class Value, class Equal>
void keep_first_of_each(Vector<Value>& values, std::span<std::uint64_t> hashes, std::span<std::uint32_t> slots,
                        Equal are_equal) {
  const std::size_t mask = slots.size() - 1;
  std::uint32_t kept = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::uint64_t hash = hashes[row];
    std::size_t slot = hash & mask;
    const auto holds_it = [&](std::uint32_t known) {
      return hashes[known] == hash && are_equal(values[known], values[row]);
    };
    while (slots[slot] != 0 && !holds_it(slots[slot] - 1)) slot = (slot + 1) & mask;
    if (slots[slot] != 0) continue;
    hashes[kept] = hash;
    values[kept] = values[row];
    slots[slot] = ++kept;
  }
  values.resize(kept);
}

}  // namespace

void mix_into_hashes(const Column& column, Storage storage, std::span<std::uint64_t> hashes) {
  const auto mix_all = [&](auto value_of) {
    for (std::size_t row = 0; row < hashes.size(); ++row)
      hashes[row] = mixed(hashes[row], column.is_null(row) ? 0 : value_of(row));
  };
  if (is_text(storage)) {
    mix_all([texts = column.texts.data()](std::size_t row) { return XXH3_64bits(texts[row].data, texts[row].size); });
  } else {
    mix_all([storage, words = column.words.data()](std::size_t row) { return key_of(storage, words[row]); });
  }
}

void RepeatRemover::remove_from(Column& column, Storage storage) {
  hashes_.assign(column.size(), 0);
  mix_into_hashes(column, storage, hashes_);
  slots_.assign(std::bit_ceil(2 * column.size()), 0);
  keep_first_of_each(column.words, hashes_, slots_, std::equal_to());
  keep_first_of_each(column.texts, hashes_, slots_, [](Text a, Text b) { return view_of(a) == view_of(b); });
}

}  // namespace keyfold
