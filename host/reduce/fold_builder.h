// Lays out a group's state from what the aggregates ask for, sharing what they have in common.
#pragma once

#include "host/sort/sort_plan.h"

namespace keyfold {

enum class End { kFirst, kLast };

class FoldBuilder {
 public:
  // The state starts with the plan's group keys and any other partition key.
  explicit FoldBuilder(const SortPlan& plan);

  // These return columns of the state.
  [[nodiscard]] std::uint32_t key(std::uint32_t source) const;
  LaneSet lanes(Term term, std::uint32_t source = 0) { return lanes(term, source, source); }
  LaneSet lanes(Term term, std::uint32_t source, std::uint32_t partner);
  // The value in the group's first or last row, in sort order or in the order of the value itself.
  std::uint32_t pick_in_sort_order(std::uint32_t source, End end);
  std::uint32_t pick_by_value(std::uint32_t source, End end);
  // The same for a value that takes several columns, of which `source` is one.
  std::uint32_t pick_by_values(std::span<const std::uint32_t> columns, std::uint32_t source, End end);

  [[nodiscard]] const FoldPlan& fold() const { return fold_; }

 private:
  std::uint32_t add_column(Storage storage);
  std::uint32_t pick(const std::vector<SortKey>& order, End end, std::uint32_t source);

  Storages storage_;
  std::vector<SortKey> order_in_group_;
  FoldPlan fold_;
};

}  // namespace keyfold
