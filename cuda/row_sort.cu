// The fields make one string of bits, cut into words from the top. Rows are sorted by each word in turn, from the
// last to the first, so one word is all that is ever in memory.
#include <algorithm>

#include "cuda/for_each.h"
#include "cuda/primitives.h"
#include "cuda/row_sort.h"

namespace keyfold::gpu {
namespace {

constexpr std::size_t kWordBits = 64;

struct KeyWord {
  std::vector<KeyBits> parts;
  unsigned bits;
  unsigned group_bits;  // How many of the leading bits belong to group keys.
};

// With no bits at all there is one empty word.
std::vector<KeyWord> cut_into_words(const KeyLayout& layout) {
  const std::size_t all_bits = total_bits(layout.fields);
  const std::size_t group_bits = total_bits(std::span(layout.fields).first(layout.group_fields));
  std::vector<KeyWord> words;
  for (std::size_t first = 0; first < all_bits || words.empty(); first += kWordBits) {
    const std::size_t bits = std::min(kWordBits, all_bits - first);
    words.push_back({select_key_bits(layout.fields, first, bits), static_cast<unsigned>(bits),
                     static_cast<unsigned>(std::clamp(group_bits, first, first + bits) - first)});
  }
  return words;
}

// The word of each row in `order`. An empty `order` first becomes the input order.
template <class Key>
DeviceArray<Key> pack_keys(Context& context, const DeviceBatch& batch, const KeyWord& word, DeviceArray<RowId>& order) {
  const bool fresh = order.size() == 0;
  if (fresh) order = {context, batch.row_count()};
  DeviceArray<Key> packed(context, batch.row_count());
  const DeviceArray<KeyBits> uploaded = upload<KeyBits>(context, word.parts);
  const auto parts = uploaded.span();
  const auto part_count = static_cast<Index>(uploaded.size());
  const auto keys = packed.span();
  const auto ids = order.span();
  const DeviceRows rows = batch.rows();
  for_each(context, batch.row_count(), [=] KEYFOLD_DEVICE(Index i) {
    const RowPlace place = locate(rows.locator, fresh ? i : ids[i]);
    std::uint64_t key = 0;
    for (Index p = 0; p < part_count; ++p) {
      const KeyBits& part = parts[p];
      key |= place_code(part, key_code(part.field, rows.view(place, part.field.column), place.row));
    }
    keys[i] = static_cast<Key>(key);
    if (fresh) ids[i] = i;
  });
  return packed;
}

// Flags the rows whose group bits differ from the previous row's, adding to any flags that are there.
template <class Key>
void mark_groups(Context& context, const KeyWord& word, const DeviceArray<Key>& sorted_keys, DeviceArray<Flag>& flags) {
  const bool fresh = flags.size() == 0;
  if (fresh) flags = {context, sorted_keys.size()};
  const std::uint64_t mask = low_bits_mask(word.bits) & ~low_bits_mask(word.bits - word.group_bits);
  const auto keys = sorted_keys.span();
  const auto starts = flags.span();
  for_each(context, sorted_keys.size(), [=] KEYFOLD_DEVICE(Index i) {
    const bool differs = i == 0 || ((keys[i] ^ keys[i - 1]) & mask) != 0;
    if (fresh || differs) starts[i] = differs ? 1 : 0;
  });
}

template <class Key>
void sort_by_word(Context& context, const DeviceBatch& batch, const KeyWord& word, bool is_first, SortedRows& sorted) {
  DeviceArray<Key> keys = pack_keys<Key>(context, batch, word, sorted.order);
  sort_pairs(context, keys, sorted.order, word.bits);
  if (is_first) mark_groups(context, word, keys, sorted.starts_group);
}

DeviceArray<Index> places_within_top(Context& context, const DeviceArray<Flag>& starts_group, Index top) {
  const DeviceArray<Index> group_ids = running_count(context, starts_group);
  DeviceArray<Flag> within_top(context, group_ids.size());
  const auto groups = group_ids.span();
  const auto within = within_top.span();
  for_each(context, group_ids.size(),
           [=] KEYFOLD_DEVICE(Index i) { within[i] = i < top || groups[i - top] != groups[i] ? 1 : 0; });
  return flagged_places(context, within_top);
}

}  // namespace

SortedRows sort_rows(Context& context, const DeviceBatch& batch, const KeyLayout& layout) {
  const std::vector<KeyWord> words = cut_into_words(layout);
  SortedRows sorted;
  for (std::size_t w = words.size(); w-- > 0;) {
    const auto sort = words[w].bits <= 32 ? sort_by_word<std::uint32_t> : sort_by_word<std::uint64_t>;
    sort(context, batch, words[w], w == 0, sorted);
  }
  for (std::size_t w = 1; w < words.size() && words[w].group_bits > 0; ++w) {
    const DeviceArray<std::uint64_t> keys = pack_keys<std::uint64_t>(context, batch, words[w], sorted.order);
    mark_groups(context, words[w], keys, sorted.starts_group);
  }
  return sorted;
}

DeviceArray<std::uint32_t> order_entries(Context& context, SortedRows sorted, std::uint64_t top) {
  const bool trims = top > 0 && top < sorted.order.size();
  const auto order = sorted.order.span();
  const auto starts = sorted.starts_group.span();
  // Either array is overwritten in place.
  DeviceArray<Index> result =
      trims ? places_within_top(context, sorted.starts_group, static_cast<Index>(top)) : std::move(sorted.order);
  const auto entries = result.span();
  for_each(context, result.size(), [=] KEYFOLD_DEVICE(Index i) {
    const Index place = trims ? entries[i] : i;
    entries[i] = order[place] | (starts[place] != 0 ? kStartsGroup : 0);
  });
  return result;
}

}  // namespace keyfold::gpu
