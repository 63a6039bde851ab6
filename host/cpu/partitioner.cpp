#include "host/cpu/partitioner.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "host/columns/word_loops.h"

namespace keyfold::cpu {

Partitioner::Partitioner(const Partitioning& partitioning) : partitioning_(partitioning) {
  assert(partitioning.partitions == 1 || !partitioning.keys.empty());
  for (const Partitioning::Entry& entry : partitioning.table)
    table_.push_back({entry.word, text_of(entry.text), entry.partition});
}

// For one key with far fewer possible values than there are rows, each value's id is worked out once. Else empty.
std::vector<Word> Partitioner::ids_by_delta(const Chunk& chunk) const {
  const PartitionKey& key = partitioning_.keys[0];
  const ColumnView& view = chunk.columns[key.column];
  const std::uint64_t range = static_cast<std::uint64_t>(view.max) - static_cast<std::uint64_t>(view.min);
  if (partitioning_.keys.size() > 1 || is_text(key.storage) || view.nulls != nullptr || range >= chunk.rows / 4)
    return {};
  // A view of width 0 gives its `min` for every row, so it can stand for each value in turn.
  std::vector<ColumnView> columns = chunk.columns;
  columns[key.column].width = 0;
  std::vector<Word> ids;
  for (std::uint64_t delta = 0; delta <= range; ++delta) {
    columns[key.column].min = code_from_delta(view, delta);
    ids.push_back(partition_id(rule(), columns.data(), 0));
  }
  return ids;
}

void Partitioner::add_column(Chunk& chunk) const {
  assert(partitioning_.partitions > 1);
  const std::vector<Word> known_ids = ids_by_delta(chunk);
  const ColumnView key = chunk.columns[partitioning_.keys[0].column];
  ColumnView view{.max = partitioning_.partitions - 1, .width = width_for(partitioning_.partitions - 1)};
  const std::size_t bytes = std::size_t{chunk.rows} * view.width;
  char* const deltas = chunk.owners.emplace_back(allocate_buffer(bytes)).get();
  std::array<Word, 512> ids;
  for (std::size_t begin = 0; begin < chunk.rows; begin += ids.size()) {
    const std::size_t count = std::min(ids.size(), chunk.rows - begin);
    if (known_ids.empty()) {
      for (std::size_t i = 0; i < count; ++i) ids[i] = partition_id(rule(), chunk.columns.data(), begin + i);
    } else {
      for (std::size_t i = 0; i < count; ++i) ids[i] = known_ids[code_at(key, begin + i) - key.min];
    }
    narrow_words({ids.data(), count}, 0, view.width, deltas + begin * view.width);
  }
  view.deltas = deltas;
  chunk.columns.push_back(view);
  chunk.owned_bytes += bytes;
}

}  // namespace keyfold::cpu
