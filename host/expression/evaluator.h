// Works out formulas a column at a time.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "host/expression/formula.h"

namespace keyfold {

struct PlannedFormula {
  Formula formula;
  std::string description;              // For messages.
  std::optional<std::uint32_t> column;  // None for a filter.
  bool follows_filters = false;         // Then only the rows that they keep can be faulty.

  // `row` names the row, or is empty.
  [[nodiscard]] std::string describe(const Fault& fault, std::string_view row) const;
};

// Holds scratch space, so each thread has its own.
class Evaluator {
 public:
  // The result is valid until the next call; new text goes to the block's arena.
  const Column& evaluate(const Formula& formula, Block& block);
  // Of the last call. A row may have several.
  [[nodiscard]] std::span<const Fault> faults() const { return faults_; }

  // Fills the formulas' columns in turn, and notes the rows that their filters drop.
  void run(std::span<const PlannedFormula> formulas, Block& block,
           const std::function<void(const PlannedFormula&, const Fault&)>& report);
  // After run().
  void drop_row(const Block& block, std::size_t row);
  void remove_dropped_rows(Block& block);

 private:
  // Uses the scratch columns from `slot` up.
  const Column& evaluate(const Formula& formula, Block& block, std::size_t slot);

  std::deque<Column> scratch_;
  std::vector<Fault> faults_;
  Vector<std::uint8_t> passes_;  // Empty while every row does.
  Vector<std::uint32_t> kept_rows_;
};

}  // namespace keyfold
