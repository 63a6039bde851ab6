// Sorts by comparing values. It shares only the definitions of a partition id and of a lane with the backend.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/gpu/table.h"

namespace keyfold::gpu {
namespace {

using Rows = std::span<const Row>;

struct Group {
  std::uint32_t partition;
  std::vector<RowId> rows;
};

std::weak_ordering compare_values(Storage storage, const Cell& a, const Cell& b) {
  if (storage == Storage::kText) return a.text <=> b.text;
  if (storage != Storage::kFloat) return a.word <=> b.word;
  const double x = float_of_word(a.word);
  const double y = float_of_word(b.word);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
  return (x > y) <=> (x < y);
}

std::weak_ordering compare_rows(const Storages& storage, std::span<const SortKey> keys, const Row& a, const Row& b) {
  for (const SortKey& key : keys) {
    const Cell& x = a[key.column];
    const Cell& y = b[key.column];
    if (x.null != y.null) return key.nulls_first ? y.null <=> x.null : x.null <=> y.null;
    if (x.null) continue;
    const auto order = compare_values(storage[key.column], key.descending ? y : x, key.descending ? x : y);
    if (std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

void sort_ids(const Storages& storage, std::span<const SortKey> keys, Rows rows, std::vector<RowId>& ids) {
  std::ranges::sort(ids);
  std::ranges::stable_sort(ids,
                           [&](RowId a, RowId b) { return std::is_lt(compare_rows(storage, keys, rows[a], rows[b])); });
}

std::vector<Group> sorted_groups(const SortPlan& plan, Rows rows) {
  const Partitioning& partitioning = plan.partitioning;
  std::vector<TableEntry> table;
  for (const auto& entry : partitioning.table) table.push_back({entry.word, text_of(entry.text), entry.partition});
  const PartitionRule rule{partitioning.kind,
                           partitioning.partitions,
                           partitioning.keys.data(),
                           static_cast<std::uint32_t>(partitioning.keys.size()),
                           table.data(),
                           static_cast<std::uint32_t>(table.size())};
  const Chunk whole = chunk_of(plan.storage, rows);
  std::map<std::uint32_t, std::vector<RowId>> partitions;
  for (RowId id = 0; id < rows.size(); ++id) partitions[partition_id(rule, whole.columns.data(), id)].push_back(id);

  std::vector<Group> groups;
  const auto group_keys = std::span(plan.keys).first(plan.group_keys);
  for (auto& [partition, ids] : partitions) {
    sort_ids(plan.storage, plan.keys, rows, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (i == 0 || std::is_neq(compare_rows(plan.storage, group_keys, rows[ids[i - 1]], rows[ids[i]]))) {
        groups.push_back({partition, {}});
      }
      groups.back().rows.push_back(ids[i]);
    }
  }
  return groups;
}

// A null buffer is zeros.
template <class T>
std::vector<T> values_of(const Buffer& buffer, std::size_t count) {
  std::vector<T> values(count);
  if (buffer) std::memcpy(values.data(), buffer.get(), count * sizeof(T));
  return values;
}

void expect_order(const SortPlan& plan, const std::vector<Group>& groups, const SortedBatch& sorted) {
  const std::uint64_t most = plan.fold ? 1 : plan.top;
  std::vector<std::uint32_t> entries;
  std::vector<std::pair<std::uint32_t, std::size_t>> starts;
  for (const Group& group : groups) {
    if (starts.empty() || starts.back().first != group.partition) starts.emplace_back(group.partition, entries.size());
    for (std::size_t i = 0; i < group.rows.size() && (most == 0 || i < most); ++i) {
      entries.push_back(group.rows[i] | (i == 0 ? kStartsGroup : 0));
    }
  }
  std::vector<std::uint32_t> arrived;
  for (std::size_t i = 0; i < sorted.entries; ++i) arrived.push_back(sorted.entry(i));
  EXPECT_EQ(arrived, entries);
  decltype(starts) found;
  for (const PartitionStart& start : sorted.partition_starts) found.emplace_back(start.partition, start.index);
  EXPECT_EQ(found, starts);
}

void expect_lanes(const FoldPlan& fold, Rows rows, const std::vector<Group>& groups, const Reduction& reduction) {
  ASSERT_EQ(reduction.lanes.size(), fold.state_storage.size());
  for (const LaneSet& set : fold.lanes) {
    for (int lane = 0; lane < lane_count(set.term); ++lane) {
      std::vector<Word> expected;
      for (const Group& group : groups) {
        Word& state = expected.emplace_back(lane_identity(set.term));
        for (const RowId id : group.rows) {
          const Cell& cell = rows[id][set.source];
          state = fold_lane(set.term, state, lane_value(set.term, lane, cell.word, cell.null));
        }
      }
      ASSERT_EQ(values_of<Word>(reduction.lanes[set.first_column + lane], groups.size()), expected) << "lane " << lane;
    }
  }
}

void expect_picks(const Storages& storage, const FoldPlan& fold, Rows rows, const std::vector<Group>& groups,
                  const Reduction& reduction) {
  ASSERT_EQ(reduction.pick_rows.size(), fold.picks.size());
  for (std::size_t p = 0; p < fold.picks.size(); ++p) {
    std::vector<RowId> expected;
    for (const Group& group : groups) {
      std::vector<RowId> ids = group.rows;
      sort_ids(storage, fold.picks[p].order, rows, ids);
      expected.push_back(fold.picks[p].last ? ids.back() : ids.front());
    }
    EXPECT_EQ(values_of<RowId>(reduction.pick_rows[p], groups.size()), expected) << "pick " << p;
  }
}

void expect_same_rows(const Storages& storage, Rows rows, const Batch& batch) {
  for (RowId id = 0; id < rows.size(); ++id) {
    const RowPlace place = locate(batch.locator(), id);
    const ColumnView& view = batch.column(0)[place.chunk];
    const Cell& cell = rows[id][0];
    ASSERT_EQ(is_null(view, place.row), cell.null);
    if (cell.null) continue;
    ASSERT_TRUE(is_text(storage[0]) ? view_of(text_at(view, place.row)) == cell.text
                                    : word_at(view, place.row) == cell.word);
  }
}

}  // namespace

void expect_sorted(const SortPlan& plan, const Table& table, const std::vector<SortedBatch>& batches) {
  Rows rest = table;
  for (const SortedBatch& sorted : batches) {
    ASSERT_LE(sorted.batch.rows(), rest.size());
    const Rows rows = rest.first(sorted.batch.rows());
    rest = rest.subspan(rows.size());
    expect_same_rows(plan.storage, rows, sorted.batch);
    const std::vector<Group> groups = sorted_groups(plan, rows);
    expect_order(plan, groups, sorted);
    ASSERT_EQ(sorted.reduction.has_value(), plan.fold.has_value());
    if (!plan.fold || !sorted.reduction || sorted.entries != groups.size()) continue;
    expect_lanes(*plan.fold, rows, groups, *sorted.reduction);
    expect_picks(plan.storage, *plan.fold, rows, groups, *sorted.reduction);
  }
  EXPECT_EQ(rest.size(), 0U);
}

}  // namespace keyfold::gpu
