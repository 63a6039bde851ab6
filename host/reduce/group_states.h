// The states of some groups, one row each, and the folding of rows into them on the host.
#pragma once

#include <span>

#include "host/columns/dense_ids.h"
#include "host/sort/sort_plan.h"

namespace keyfold {

class GroupStates {
 public:
  // States either point to the text of the rows that they were given, or outlive those rows with copies of it.
  enum class TextUse { kBorrow, kCopy };

  GroupStates(const FoldPlan& fold, TextUse text_use);

  Block& block() { return states_; }
  [[nodiscard]] std::size_t groups() const { return states_.rows; }
  [[nodiscard]] std::size_t memory_bytes() const;

  // Says where in the input the next rows are: all of them, or each. Rows with one position must come in input order.
  void set_positions(std::span<const Word> positions) { positions_.assign(positions.begin(), positions.end()); }

  // Starts a group for each of the given rows, with its keys and picks but nothing in its lanes.
  void add_groups(const Block& rows, std::span<const std::uint32_t> first_rows);
  void add_empty_group();

  // These fold each row into the state of group ids[row].
  void fold_lanes(const Block& rows, const DenseId* ids);
  void fold_pick(std::size_t pick, const Block& rows, const DenseId* ids);
  // Makes row i the pick of group i.
  void assign_pick(std::size_t pick, const Block& rows);

  // Carries the digits of the exact sums. Call before the states are stored or merged.
  void carry();
  void clear();
  // Keeps one group, as the first, with its own copy of its text.
  void keep_only(std::uint32_t group);

 private:
  void grow_lanes();
  void append_values(const Column& from, std::span<const std::uint32_t> rows, std::uint32_t column);
  void copy_pick(const Pick& pick, const Block& rows, std::size_t row, std::size_t group);
  [[nodiscard]] Word position_of(const Pick& pick, const Block& rows, std::size_t row) const;
  [[nodiscard]] bool beats_state(const Pick& pick, const Block& rows, std::size_t row, std::size_t group) const;
  [[nodiscard]] bool beats_row(const Pick& pick, const Block& rows, std::size_t row, std::size_t earlier_row) const;
  Text kept(Text text) { return copies_text_ ? states_.arena.copy(view_of(text)) : text; }

  const FoldPlan& fold_;
  bool copies_text_;
  Vector<Word> positions_{0};
  Block states_;
  // The lowest lead so far, by pick and group. No row with a higher one can be picked.
  std::vector<Vector<Word>> best_leads_;
  Vector<std::uint32_t> candidates_;
  Vector<DenseId> groups_with_candidates_;
};

}  // namespace keyfold
