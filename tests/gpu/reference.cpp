// Sorts by comparing values. It shares only the definitions of a partition id and of a lane with the backend.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/gpu/table.h"

namespace keyfold::gpu {
namespace {

using Rows = std::span<const Row>;

struct GroupIds {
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

std::vector<GroupIds> sorted_groups(const SortPlan& plan, Rows rows) {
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

  std::vector<GroupIds> groups;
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

// Only the part of a cell that its column uses means anything.
Cell meaning_of(Storage storage, const Cell& cell) {
  if (cell.null) return {.null = true};
  return is_text(storage) ? Cell{.text = cell.text} : Cell{.word = cell.word};
}

void expect_rows(const SortPlan& plan, Rows rows, const std::vector<RowId>& ids, const std::vector<Row>& found) {
  ASSERT_EQ(found.size(), plan.top > 0 ? std::min<std::uint64_t>(plan.top, ids.size()) : ids.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (std::size_t c = 0; c < plan.storage.size(); ++c) {
      ASSERT_TRUE(meaning_of(plan.storage[c], found[i][c]) == meaning_of(plan.storage[c], rows[ids[i]][c]))
          << "row " << i << ", column " << c;
    }
  }
}

void expect_state(const SortPlan& plan, const FoldPlan& fold, Rows rows, std::vector<RowId> ids, const Row& state) {
  for (const SortKey& key : std::span(plan.keys).first(plan.group_keys)) {
    Row with_key = rows[ids[0]];
    with_key[key.column] = state[fold.key_column(key.column)];
    ASSERT_TRUE(std::is_eq(compare_rows(plan.storage, {&key, 1}, with_key, rows[ids[0]]))) << "key " << key.column;
  }
  for (const LaneSet& set : fold.lanes) {
    // An exact sum may have carried digits up its lanes, so it is their total that must agree.
    Word carried = 0;
    for (int lane = 0; lane < lane_count(set.term); ++lane) {
      Word expected = lane_identity(set.term);
      for (const RowId id : ids) {
        const Cell& cell = rows[id][set.source];
        const Cell& partner = rows[id][set.partner];
        expected = fold_lane(set.term, expected,
                             lane_value(set.term, lane, cell.word, cell.null || partner.null, partner.word));
      }
      const Word found = state[set.first_column + lane].word;
      const Word difference = is_exact_sum(set.term) ? found - expected + carried : Word{found != expected};
      ASSERT_EQ(difference % kDigitBase, 0) << "lane " << set.first_column << " + " << lane;
      carried = difference / kDigitBase;
    }
    ASSERT_EQ(carried, 0);
  }
  for (const Pick& pick : fold.picks) {
    sort_ids(plan.storage, pick.order, rows, ids);
    const Row& picked = rows[pick.last ? ids.back() : ids.front()];
    for (const ColumnCopy& copy : pick.copies) {
      const Storage storage = plan.storage[copy.source];
      ASSERT_TRUE(meaning_of(storage, state[copy.column]) == meaning_of(storage, picked[copy.source]))
          << "picked column " << copy.source;
    }
  }
}

}  // namespace

void expect_sorted(const SortPlan& plan, const Table& table, const std::vector<Group>& groups) {
  const std::vector<GroupIds> expected = table.empty() ? std::vector<GroupIds>() : sorted_groups(plan, table);
  ASSERT_EQ(groups.size(), expected.size());
  for (std::size_t g = 0; g < groups.size() && !testing::Test::HasFailure(); ++g) {
    SCOPED_TRACE("group " + std::to_string(g));
    EXPECT_EQ(groups[g].partition, expected[g].partition);
    if (plan.fold) {
      expect_state(plan, *plan.fold, table, expected[g].rows, groups[g].rows.at(0));
    } else {
      expect_rows(plan, table, expected[g].rows, groups[g].rows);
    }
  }
}

}  // namespace keyfold::gpu
