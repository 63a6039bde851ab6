// Makes the rows that a job sorts out of one piece of text: parse, derive, drop bad rows, filter.
#pragma once

#include "host/expression/evaluator.h"
#include "host/job/plan.h"

namespace keyfold {

// What happened in one piece. Its lines count from 0.
struct PieceTally {
  std::size_t lines = 0;
  std::size_t skipped_lines = 0;
  std::size_t good_rows = 0;
  std::size_t bad_rows = 0;
  std::size_t first_bad_line = 0;
  std::string first_bad_reason;
  std::string rejected_text;
  TypeNeeds needs;          // When there are any, the piece has no rows and the job must restart.
  bool overflowed = false;  // Exact arithmetic did, which a wider type might mend.
};

// Each thread has its own.
class RowMaker {
 public:
  RowMaker(const Job& job, const BoundJob& bound, const Plan& plan)
      : plan_(plan),
        keeps_rejects_(!job.rejects_path.empty()),
        parser_(plan.inputs, bound.read.dialect, job.syntax, bound.most_fields) {}

  // Only parses, to learn what the types need.
  PieceTally survey(std::string_view text, const FileLayout& layout, bool starts_file);
  PieceTally make(std::string_view text, const FileLayout& layout, bool starts_file);

  // After make(): the stored columns of the rows that are kept.
  [[nodiscard]] const Block& rows() const { return block_; }

 private:
  bool evaluate_formulas();
  void tally_bad_rows(PieceTally& tally);
  void hash_key_fields(const KeyFieldHash& keyfield);
  void drop_rows_and_columns();

  const Plan& plan_;
  bool keeps_rejects_;
  RowParser parser_;
  Evaluator evaluator_;
  Block block_;
  Vector<std::uint8_t> passes_;  // Empty without filters.
  Vector<std::uint32_t> kept_rows_;
};

}  // namespace keyfold
