// The values of one group that are not null, to be looked at in order of value. A large group gets a sorter of its own.
#pragma once

#include "host/columns/row_hash.h"
#include "host/functions/functions.h"
#include "host/runs/sorter.h"

namespace keyfold {

class GroupValues {
 public:
  enum class Repeats { kMatter, kDoNotMatter };

  GroupValues(ColumnType type, Repeats repeats, const Workspace& workspace);

  void add(const Column& values, std::size_t begin, std::size_t end);
  [[nodiscard]] std::uint64_t count() const { return count_; }

  // Each of these leaves the group empty. -0 counts as 0.
  // The word at `rank` and the next one, or the same one again at the end.
  std::pair<Word, Word> take_neighbours(std::uint64_t rank);
  std::uint64_t take_distinct_count();

 private:
  [[nodiscard]] std::size_t held_bytes() const;
  void remove_repeats();
  void move_to_sorter();
  void take_sorted(const std::function<void(const Slice&)>& use);
  void clear();

  SortPlan plan_;
  Repeats repeats_;
  const Workspace& workspace_;
  RepeatRemover remover_;
  std::size_t distinct_bytes_ = 0;  // What was held when the repeats were last removed.
  Block held_;
  std::uint64_t count_ = 0;
  Freezer freezer_;
  std::optional<Sorter> sorter_;
};

}  // namespace keyfold
