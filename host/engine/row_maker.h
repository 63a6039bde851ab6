// Makes the rows that a stage sorts out of those that it is given: derive, drop bad rows, filter.
#pragma once

#include <cstdint>

#include "host/expression/evaluator.h"
#include "host/plan/stage_plan.h"

namespace keyfold {

// Each thread has its own.
class RowMaker {
 public:
  explicit RowMaker(const StagePlan& plan) : plan_(plan) {}

  // Only parses the reader's piece, to learn what the types need.
  void survey(BlockReader& reader, PieceReport& report);
  // Returns whether exact arithmetic overflowed, which a wider type might mend.
  bool make(BlockReader& reader, PieceReport& report);
  // From the results of the stage before. These have no place to name, so a bad row among them is thrown.
  void make(const Block& results, std::size_t most_text_bytes = SIZE_MAX);

  // After make(): the stored columns of the rows that are kept.
  Block& rows() { return block_; }

 private:
  void hash_key_fields(const KeyFieldHash& keyfield);
  void keep_what_is_needed();

  const StagePlan& plan_;
  Evaluator evaluator_;
  Block block_;
};

}  // namespace keyfold
