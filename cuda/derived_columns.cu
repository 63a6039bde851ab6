#include "cuda/derived_columns.h"
#include "cuda/for_each.h"
#include "cuda/text_rank.h"

namespace keyfold::gpu {
namespace {

KEYFOLD_HOST_DEVICE Index place_in_list(const DeviceTextList& list, std::uint32_t row) {
  return list.is_dictionary ? static_cast<Index>(code_at(list.places, row)) : row;
}

// Makes a text column readable by text_at().
void spell_out_text(Context& context, DeviceBatch& batch, std::uint32_t column, std::size_t index) {
  const DeviceArray<DeviceTextList> uploaded = upload(context, batch.text_lists(index));
  DeviceArray<Word> text_codes(context, batch.row_count());
  const auto lists = uploaded.span();
  const auto codes = text_codes.span();
  const RowLocator locator = batch.rows().locator;
  for_each(context, batch.row_count(), [=] KEYFOLD_DEVICE(Index row) {
    const RowPlace place = locate(locator, row);
    const DeviceTextList& list = lists[place.chunk];
    codes[row] = code_at(list.texts, place_in_list(list, place.row));
  });
  batch.set_codes(column, std::move(text_codes));
}

struct DeviceTable {
  DeviceArray<char> bytes;
  DeviceArray<TableEntry> entries;
};

DeviceTable upload_table(Context& context, const Partitioning& partitioning) {
  std::string bytes;
  for (const Partitioning::Entry& entry : partitioning.table) bytes += entry.text;
  DeviceTable table{upload<char>(context, bytes), {}};
  std::vector<TableEntry> entries;
  const char* text = table.bytes.data();
  for (const Partitioning::Entry& entry : partitioning.table) {
    entries.push_back({entry.word, {text, entry.text.size()}, entry.partition});
    text += entry.text.size();
  }
  table.entries = upload<TableEntry>(context, entries);
  return table;
}

// The texts of all lists, in one sequence.
DeviceArray<Text> join_lists(Context& context, const DeviceArray<DeviceTextList>& all_lists, std::size_t count) {
  DeviceArray<Text> joined(context, count);
  const auto texts = joined.span();
  const auto lists = all_lists.span();
  const auto list_count = static_cast<Index>(all_lists.size());
  for_each(context, count, [=] KEYFOLD_DEVICE(Index i) {
    Index low = 0;
    for (Index high = list_count; high - low > 1;) {
      const Index middle = (low + high) / 2;
      if (lists[middle].first <= i) {
        low = middle;
      } else {
        high = middle;
      }
    }
    texts[i] = text_at(lists[low].texts, i - lists[low].first);
  });
  return joined;
}

Index rank_column(Context& context, DeviceBatch& batch, std::uint32_t column, std::size_t index) {
  const DeviceArray<DeviceTextList> uploaded = upload(context, batch.text_lists(index));
  const TextRanks ranked = rank_texts(context, join_lists(context, uploaded, batch.text_count(index)));
  DeviceArray<Index> row_ranks(context, batch.row_count());
  const auto lists = uploaded.span();
  const auto ranks = ranked.ranks.span();
  const auto codes = row_ranks.span();
  const RowLocator locator = batch.rows().locator;
  for_each(context, batch.row_count(), [=] KEYFOLD_DEVICE(Index row) {
    const RowPlace place = locate(locator, row);
    const DeviceTextList& list = lists[place.chunk];
    codes[row] = ranks[list.first + place_in_list(list, place.row)];
  });
  batch.set_codes(column, std::move(row_ranks));
  return ranked.distinct;
}

}  // namespace

void add_partition_ids(Context& context, const DevicePlan& plan, DeviceBatch& batch) {
  const Partitioning& partitioning = plan.plan().partitioning;
  if (partitioning.partitions == 1) return;
  for (std::size_t index = 0; index < plan.text_columns().size(); ++index) {
    const std::uint32_t column = plan.text_columns()[index];
    if (plan.uses()[column].partitions) spell_out_text(context, batch, column, index);
  }
  const DeviceArray<PartitionKey> keys = upload<PartitionKey>(context, partitioning.keys);
  const DeviceTable table = upload_table(context, partitioning);
  const PartitionRule rule{partitioning.kind,    partitioning.partitions,
                           keys.data(),          static_cast<std::uint32_t>(keys.size()),
                           table.entries.data(), static_cast<std::uint32_t>(table.entries.size())};
  DeviceArray<std::uint32_t> partition_ids(context, batch.row_count());
  const auto ids = partition_ids.span();
  const DeviceRows rows = batch.rows();
  for_each(context, batch.row_count(), [=] KEYFOLD_DEVICE(Index row) {
    const RowPlace place = locate(rows.locator, row);
    ids[row] = partition_id(rule, &rows.view(place, 0), place.row);
  });
  batch.set_codes(static_cast<std::uint32_t>(plan.uses().size()), std::move(partition_ids));
}

std::vector<Index> rank_text_columns(Context& context, const DevicePlan& plan, DeviceBatch& batch) {
  std::vector<Index> rank_counts(plan.uses().size());
  for (std::size_t index = 0; index < plan.text_columns().size(); ++index) {
    const std::uint32_t column = plan.text_columns()[index];
    if (plan.uses()[column].sorts) rank_counts[column] = rank_column(context, batch, column, index);
  }
  return rank_counts;
}

}  // namespace keyfold::gpu
