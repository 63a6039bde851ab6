// Works out formulas a column at a time.
#pragma once

#include <deque>
#include <vector>

#include "host/expression/typing.h"

namespace keyfold {

// Holds scratch space, so each thread has its own.
class Evaluator {
 public:
  // The result is valid until the next call; new text goes to the block's arena.
  const Column& evaluate(const Formula& formula, Block& block);

  // The rows, perhaps repeated, whose exact result did not fit in the last call.
  [[nodiscard]] std::span<const std::uint32_t> overflowed_rows() const { return overflowed_rows_; }

 private:
  // Uses the scratch columns from `slot` up.
  const Column& evaluate(const Formula& formula, Block& block, std::size_t slot);
  void evaluate_logic(const Formula& formula, Block& block, std::size_t slot);
  void exact_arithmetic(const Formula& formula, const Column& left, const Column& right, Column& out);

  std::deque<Column> scratch_;
  std::vector<std::uint32_t> overflowed_rows_;
};

}  // namespace keyfold
