#include "host/reduce/fold_builder.h"

#include <algorithm>

namespace keyfold {

FoldBuilder::FoldBuilder(const SortPlan& plan)
    : storage_(plan.storage),
      order_in_group_(plan.keys.begin() + static_cast<std::ptrdiff_t>(plan.group_keys), plan.keys.end()) {
  const auto add_key = [&](std::uint32_t source) {
    if (key(source) < fold_.key_sources.size()) return;
    fold_.key_sources.push_back(source);
    add_column(storage_[source]);
  };
  for (std::size_t k = 0; k < plan.group_keys; ++k) add_key(plan.keys[k].column);
  for (const PartitionKey& partition_key : plan.partitioning.keys) add_key(partition_key.column);
}

std::uint32_t FoldBuilder::key(std::uint32_t source) const { return fold_.key_column(source); }

std::uint32_t FoldBuilder::add_column(Storage storage) {
  fold_.state_storage.push_back(storage);
  return static_cast<std::uint32_t>(fold_.state_storage.size() - 1);
}

LaneSet FoldBuilder::lanes(Term term, std::uint32_t source, std::uint32_t partner) {
  for (const LaneSet& known : fold_.lanes) {
    if (known.term == term && known.source == source && known.partner == partner) return known;
  }
  fold_.lanes.push_back({term, source, static_cast<std::uint32_t>(fold_.state_storage.size()), partner});
  for (int lane = 0; lane < lane_count(term); ++lane) add_column({});
  return fold_.lanes.back();
}

std::uint32_t FoldBuilder::pick(const std::vector<SortKey>& order, End end, std::uint32_t source) {
  const bool last = end == End::kLast;
  auto found =
      std::ranges::find_if(fold_.picks, [&](const Pick& known) { return known.order == order && known.last == last; });
  if (found == fold_.picks.end()) {
    found = fold_.picks.insert(found, {order, last, order == order_in_group_, {}, add_column({})});
    for (const SortKey& key : order) found->copies.push_back({key.column, add_column(storage_[key.column])});
  }
  const auto copy = std::ranges::find(found->copies, source, &ColumnCopy::source);
  return copy != found->copies.end()
             ? copy->column
             : found->copies.emplace_back(ColumnCopy{source, add_column(storage_[source])}).column;
}

std::uint32_t FoldBuilder::pick_in_sort_order(std::uint32_t source, End end) {
  return pick(order_in_group_, end, source);
}

std::uint32_t FoldBuilder::pick_by_value(std::uint32_t source, End end) {
  return pick_by_values({&source, 1}, source, end);
}

// The highest is the first in descending order, since nulls sort last either way.
std::uint32_t FoldBuilder::pick_by_values(std::span<const std::uint32_t> columns, std::uint32_t source, End end) {
  std::vector<SortKey> order;
  for (const std::uint32_t column : columns) order.push_back({.column = column, .descending = end == End::kLast});
  return pick(order, End::kFirst, source);
}

}  // namespace keyfold
