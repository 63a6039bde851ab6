// Folds sorted rows into their groups' states.
#pragma once

#include "host/reduce/group_states.h"
#include "host/sort/slice.h"
#include "host/sort/sort_plan.h"

namespace keyfold {

class SliceFolder {
 public:
  // `storage` is that of the slices' rows. `position` is where in the input they lie, for states that are merged later.
  SliceFolder(const FoldPlan& fold, const Storages& storage, Word position);

  // Calls use(states, count) with the groups that end in this slice, if any do.
  void fold(const Slice& slice, const std::function<void(const Block&, std::size_t)>& use);

 private:
  void gather(const Slice& slice, std::span<const std::uint32_t> columns, std::span<const RowPlace> places);
  void start_groups(const Slice& slice);
  void fold_rows(const Slice& slice);
  void assign_pick(const Slice& slice, std::size_t pick);

  const FoldPlan& fold_;
  const Storages& storage_;
  GroupStates states_;
  // The columns needed from a group's first row, and from all of its rows.
  std::vector<std::uint32_t> head_columns_;
  std::vector<std::uint32_t> row_columns_;
  std::vector<std::uint32_t> summed_state_columns_;
  Block rows_;
  Vector<RowPlace> places_;
  Vector<std::uint32_t> indexes_;
};

}  // namespace keyfold
