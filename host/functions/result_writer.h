// The last step of one thread's results: works out a block's expressions and --having, and gives it to the sink.
#pragma once

#include <atomic>
#include <memory>

#include "host/columns/column_moves.h"
#include "host/formats/sink.h"
#include "host/functions/result_plan.h"

namespace keyfold {

// Shared by a stage's threads.
struct ResultTarget {
  const ResultPlan& plan;
  const ResultOptions& options;
  Sink& sink;
  std::atomic<std::uint64_t> rows_made = 0;  // Before --having.
  std::atomic<std::uint64_t> rows_written = 0;
};

class ResultWriter {
 public:
  explicit ResultWriter(ResultTarget& target);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter() = default;

  void begin(std::uint64_t segment) { writer_->begin(segment); }
  void end() { writer_->end(); }

  // Fill each of the plan's columns in either way.
  Column& column(std::size_t index) { return block_.columns[index]; }
  std::vector<Column>& columns() { return block_.columns; }
  ColumnBuilder& builder(std::size_t index) { return builders_[index]; }
  [[nodiscard]] std::size_t copied_text_bytes() const { return block_.arena.bytes(); }

  // Gives the column its own copy of its text.
  void copy_texts(std::size_t index) {
    for (Text& text : column(index).texts) text = block_.arena.copy(view_of(text));
  }
  // Completes the builders' columns.
  void finish_columns();
  // For a plan that marks groups, before each write(): the rows that start one.
  void mark_groups(std::size_t rows, std::span<const std::uint32_t> starts);
  // Both leave the columns empty.
  void write(std::uint32_t partition, std::size_t rows);
  void clear() { block_.reset(target_.plan.width); }

 private:
  void evaluate_formulas();
  void drop_group_marks();

  ResultTarget& target_;
  std::unique_ptr<BlockWriter> writer_;
  Block block_;
  std::vector<ColumnBuilder> builders_;
  bool writes_block_as_it_is_;
  ColumnMoves take_outputs_;
  Evaluator evaluator_;
  Block outputs_;
  Vector<std::uint8_t> continues_group_;
  bool owes_group_start_ = false;  // --having has dropped a group's first row, and all since.
};

// Brings the column's long texts into `arena`. Throws for one that is longer than `most_bytes`.
void load_long_texts(Column& column, TextArena& arena, std::size_t most_bytes);

}  // namespace keyfold
