#include "cuda/device_plan.h"

#include <algorithm>

#include "host/columns/dense_ids.h"
#include "kernels/row_locator.h"

namespace keyfold::gpu {
namespace {

// Sums of the arrays that each stage holds at its peak, with some room for CUB's scratch space.
constexpr std::size_t kSortBytesPerRow = 26;
constexpr std::size_t kFoldBytesPerRow = 40;
constexpr std::size_t kRankBytesPerText = 76;

constexpr std::size_t kDictionaryProbeRows = 1024;

std::vector<ColumnUse> find_uses(const SortPlan& plan) {
  std::vector<ColumnUse> uses(plan.storage.size());
  for (const SortKey& key : plan.keys) uses[key.column].sorts = true;
  for (const PartitionKey& key : plan.partitioning.keys) uses[key.column].partitions = true;
  if (plan.fold) {
    for (const Pick& pick : plan.fold->picks) {
      for (const SortKey& key : pick.order) uses[key.column].sorts |= !pick.follows_sort;
    }
    for (const LaneSet& lanes : plan.fold->lanes) {
      if (lanes.term == Term::kRows) continue;
      uses[lanes.source].nulls = true;
      uses[lanes.source].values |= lanes.term != Term::kNulls;
    }
  }
  for (ColumnUse& use : uses) {
    use.values |= use.sorts || use.partitions;
    use.nulls |= use.values;
  }
  return uses;
}

// Leaves only the distinct texts, with each row's place among them, unless the first rows show that few repeat.
void keep_distinct(Vector<Text>& texts, Vector<Word>& places) {
  const std::size_t probed = std::min(texts.size(), kDictionaryProbeRows);
  TextIds dictionary;
  Vector<DenseId> ids(texts.size());
  dictionary.assign(std::span(texts).first(probed), nullptr, ids.data());
  if (dictionary.size() > probed * 3 / 4) return;
  dictionary.assign(std::span(texts).subspan(probed), nullptr, ids.data() + probed);
  places.assign(ids.begin(), ids.end());
  std::size_t distinct = 0;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (ids[row] == distinct) texts[distinct++] = texts[row];
  }
  texts.resize(distinct);
}

void add_column(Chunk& chunk, const Block& block, Storage storage) {
  thread_local Freezer freezer;
  const Chunk frozen = freezer.freeze(block, {storage}, 0, block.columns[0].size());
  chunk.columns.push_back(frozen.columns[0]);
  chunk.owners.push_back(frozen.owners[0]);
  chunk.owned_bytes += frozen.owned_bytes;
}

// Adds the places, whose `max` is the last place in the list, and then the texts.
void add_text_list(Chunk& chunk, const ColumnView column) {
  thread_local Block texts;
  thread_local Block places;
  texts.reset(1);
  places.reset(1);
  Vector<Text>& list = texts.columns[0].texts;
  list.resize(chunk.rows);
  const Text empty = empty_text();
  for (std::size_t row = 0; row < chunk.rows; ++row) {
    const Text text = text_at(column, row);
    list[row] = text.size == 0 || is_null(column, row) ? empty : text;
  }
  keep_distinct(list, places.columns[0].words);
  if (list.size() < chunk.rows) {
    add_column(chunk, places, Storage::kInteger);
  } else {
    chunk.columns.push_back({.max = chunk.rows - 1});
  }
  add_column(chunk, texts, Storage::kText);
}

// Digits spread over every lane only where floats span their whole range. This allows for a factor of 2^64.
std::size_t lanes_in_use(Term term) {
  return static_cast<std::size_t>(std::min(lane_count(term), 2 * most_digits(term)));
}

}  // namespace

DevicePlan::DevicePlan(SortPlan plan) : plan_(std::move(plan)), uses_(find_uses(plan_)) {
  for (std::uint32_t column = 0; column < uses_.size(); ++column) {
    if (uses_[column].values && is_text(plan_.storage[column])) text_columns_.push_back(column);
  }
}

void DevicePlan::prepare(Chunk& chunk) const {
  chunk.columns.resize(plan_.storage.size());
  for (const std::uint32_t column : text_columns_) add_text_list(chunk, chunk.columns[column]);
}

TextList DevicePlan::text_list(const Chunk& chunk, std::size_t index) const {
  const ColumnView* const views = &chunk.columns[plan_.storage.size() + 2 * index];
  return {views[0], views[1], static_cast<std::uint32_t>(views[0].max + 1)};
}

std::size_t DevicePlan::device_bytes(const Chunk& chunk) const {
  std::size_t copied = 0;
  std::size_t derived_per_row = plan_.partitioning.partitions > 1 ? sizeof(std::uint32_t) : 0;
  std::size_t scratch = chunk.rows * (plan_.fold ? kFoldBytesPerRow : kSortBytesPerRow);
  for (std::size_t column = 0; column < uses_.size(); ++column) {
    const ColumnView& view = chunk.columns[column];
    if (uses_[column].nulls && view.nulls != nullptr) copied += chunk.rows;
    if (uses_[column].values && !is_text(plan_.storage[column])) copied += std::size_t{chunk.rows} * view.width;
  }
  for (std::size_t index = 0; index < text_columns_.size(); ++index) {
    const TextList list = text_list(chunk, index);
    copied +=
        std::size_t{chunk.rows} * list.places.width + std::size_t{list.size} * list.texts.width + list.texts.byte_count;
    const ColumnUse& use = uses_[text_columns_[index]];
    derived_per_row += use.partitions ? sizeof(std::uint64_t) : sizeof(std::uint32_t);
    if (use.sorts) scratch = std::max(scratch, list.size * kRankBytesPerText);
  }
  const std::size_t tables = 2 * (chunk.columns.size() + 1) * sizeof(ColumnView);
  return copied + copied / 4 + chunk.rows * derived_per_row + scratch + tables;  // Slabs are not filled to the end.
}

std::size_t DevicePlan::host_bytes_per_row() const {
  std::size_t bytes = sizeof(RowId);
  if (!plan_.fold) return bytes;
  for (const LaneSet& lanes : plan_.fold->lanes) bytes += lanes_in_use(lanes.term) * sizeof(Word);
  return bytes + plan_.fold->picks.size() * sizeof(RowId);
}

}  // namespace keyfold::gpu
