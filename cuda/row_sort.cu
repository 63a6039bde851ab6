// Rows are sorted by each word of their keys in turn, from the last to the first, so only one word is ever in memory.
#include "cuda/row_sort.h"

#include <cstdint>

#include "cuda/for_each.h"
#include "cuda/primitives.h"

namespace keyfold::gpu {
namespace {

// Keeps the search's memory from growing with the partitions.
constexpr Index kPartitionsAtOnce = 4096;

// Flags the rows whose group bits differ from the previous row's, adding to any flags that are there.
template <class Key>
void mark_groups(Context& context, const KeyWord& word, const DeviceArray<Key>& sorted_keys, DeviceArray<Flag>& flags) {
  const bool fresh = flags.empty();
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
void sort_by_word(Context& context, const KeyWords& keys, const KeyWord& word, RowOrder& order) {
  DeviceArray<Key> packed = pack_word<Key>(context, keys, word, order.rows);
  if (order.rows.empty()) order.rows = sequence(context, 0, keys.rows());
  sort_pairs(context, packed, order.rows, word.bits);
  if (&word == &keys.words().front()) mark_groups(context, word, packed, order.starts_group);
}

RowOrder cut_to_top(Context& context, const RowOrder& order, Index top) {
  const DeviceArray<Index> group_ids = running_count(context, order.starts_group);
  DeviceArray<Flag> within_top(context, group_ids.size());
  const auto groups = group_ids.span();
  const auto within = within_top.span();
  for_each(context, group_ids.size(),
           [=] KEYFOLD_DEVICE(Index i) { within[i] = i < top || groups[i - top] != groups[i] ? 1 : 0; });
  const DeviceArray<Index> kept = flagged_places(context, within_top);
  return {gathered(context, order.rows, kept), gathered(context, order.starts_group, kept)};
}

// For `count` partition ids from `first` on, how many of the ordered rows have a lower one.
std::vector<Index> rows_before(Context& context, const DeviceArray<Index>& partition_ids,
                               const DeviceArray<RowId>& order, Index first, Index count) {
  DeviceArray<Index> found(context, count);
  const auto before = found.span();
  const auto ids = partition_ids.span();
  const auto rows = order.span();
  const std::size_t size = order.size();
  for_each(context, count, [=] KEYFOLD_DEVICE(Index i) {
    before[i] = static_cast<Index>(bisect(0, size, [&](std::size_t place) { return ids[rows[place]] < first + i; }));
  });
  return download(context, found);
}

std::vector<PartitionStart> find_partition_starts(Context& context, const KeyWords& keys, const RowOrder& order,
                                                  Index partitions) {
  if (partitions == 1) return {{0, 0}};
  std::vector<PartitionStart> starts;
  for (Index first = 0; first < partitions; first += kPartitionsAtOnce) {
    const Index count = std::min(kPartitionsAtOnce, partitions - first);
    const std::vector<Index> before = rows_before(context, keys.partition_ids(), order.rows, first, count + 1);
    for (Index i = 0; i < count; ++i) {
      if (before[i] < before[i + 1]) starts.push_back({first + i, before[i]});
    }
  }
  return starts;
}

}  // namespace

DeviceArray<Index> sequence(Context& context, std::size_t begin, std::size_t end) {
  DeviceArray<Index> array(context, end - begin);
  const auto numbers = array.span();
  const auto first = static_cast<Index>(begin);
  for_each(context, array.size(), [=] KEYFOLD_DEVICE(Index i) { numbers[i] = first + i; });
  return array;
}

RowOrder sort_rows(Context& context, const KeyWords& keys) {
  const std::vector<KeyWord>& words = keys.words();
  RowOrder order;
  context.run_phase("gpu_sort", [&] {
    for (std::size_t w = words.size(); w-- > 0;) {
      const auto sort = words[w].bits <= 32 ? sort_by_word<std::uint32_t> : sort_by_word<std::uint64_t>;
      sort(context, keys, words[w], order);
    }
    for (std::size_t w = 1; w < words.size() && words[w].group_bits > 0; ++w) {
      mark_groups(context, words[w], pack_word<std::uint64_t>(context, keys, words[w], order.rows), order.starts_group);
    }
  });
  return order;
}

TableOrder sort_table(Context& context, const DeviceTable& table, const SortPlan& plan) {
  const KeyWords keys(context, table, plan);
  TableOrder sorted{sort_rows(context, keys)};
  context.run_phase("gpu_reduce", [&] {
    if (plan.top > 0 && plan.top < table.rows)
      sorted.order = cut_to_top(context, sorted.order, static_cast<Index>(plan.top));
    sorted.partition_starts = find_partition_starts(context, keys, sorted.order, plan.partitioning.partitions);
  });
  return sorted;
}

}  // namespace keyfold::gpu
