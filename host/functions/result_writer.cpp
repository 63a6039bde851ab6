#include "host/functions/result_writer.h"

#include <algorithm>
#include <ranges>

namespace keyfold {
namespace {

bool reads_column(const Formula& formula, std::uint32_t column) {
  return std::ranges::count(columns_read(formula), column) > 0;
}

bool has_every_column_in_order(const ResultPlan& plan) {
  for (std::size_t c = 0; c < plan.outputs.size(); ++c) {
    if (plan.outputs[c] != c) return false;
  }
  return plan.outputs.size() == plan.width;
}

}  // namespace

ResultWriter::ResultWriter(ResultTarget& target)
    : target_(target),
      writer_(target.sink.writer()),
      writes_block_as_it_is_(has_every_column_in_order(target.plan)),
      take_outputs_({target.plan.outputs.begin(), target.plan.outputs.end()}) {
  clear();
  for (std::size_t c = 0; c < target.plan.columns.size(); ++c) {
    builders_.emplace_back(block_.columns[c], storage_of(target.plan.columns[c].type), block_.arena);
  }
  outputs_.reset(target.plan.outputs.size());
}

void ResultWriter::finish_columns() {
  for (ColumnBuilder& builder : builders_) builder.finish();
}

void ResultWriter::evaluate_formulas() {
  const std::vector<PlannedFormula>& formulas = target_.plan.formulas;
  for (std::uint32_t c = 0; c < builders_.size(); ++c) {
    const auto reads_it = [c](const PlannedFormula& planned) { return reads_column(planned.formula, c); };
    if (block_.columns[c].long_texts.empty() || std::ranges::none_of(formulas, reads_it)) continue;
    load_long_texts(block_.columns[c], block_.arena, target_.options.most_text_bytes);
  }
  evaluator_.run(formulas, block_, [](const PlannedFormula& planned, const Fault& fault) {
    throw Error(Status::kBadData, planned.describe(fault, ""));
  });
  drop_group_marks();
  evaluator_.remove_dropped_rows(block_);
}

void ResultWriter::mark_groups(std::size_t rows, std::span<const std::uint32_t> starts) {
  if (!target_.plan.marks_groups) return;
  continues_group_.assign(rows, 1);
  for (const std::uint32_t start : starts) continues_group_[start] = 0;
}

void ResultWriter::drop_group_marks() {
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < continues_group_.size(); ++row) {
    owes_group_start_ |= continues_group_[row] == 0;
    if (!evaluator_.is_dropped(row)) continues_group_[kept++] = std::exchange(owes_group_start_, false) ? 0 : 1;
  }
  continues_group_.resize(kept);
}

void ResultWriter::write(std::uint32_t partition, std::size_t rows) {
  finish_columns();
  block_.rows = rows;
  target_.rows_made += rows;
  if (rows > 0 && !target_.plan.formulas.empty()) evaluate_formulas();
  target_.rows_written += block_.rows;
  (writes_block_as_it_is_ ? block_ : outputs_).continues_group.swap(continues_group_);
  if (block_.rows > 0 && writes_block_as_it_is_) {
    writer_->take(partition, block_, {});
  } else if (block_.rows > 0) {
    outputs_.rows = block_.rows;
    take_outputs_.apply(block_.columns, outputs_.columns);
    writer_->take(partition, outputs_, {});
  }
  clear();
}

void load_long_texts(Column& column, TextArena& arena, std::size_t most_bytes) {
  for (const LongText& text : column.long_texts) {
    const std::uint64_t size = text.bytes->size();
    if (size > most_bytes) {
      throw data_error(
          "a collected text of {} is too long to work on: the limit is {}, which a larger --memory-limit or fewer "
          "--threads raises",
          size_text(size), size_text(most_bytes));
    }
    char* const place = arena.allocate(size);
    text.bytes->copy_out(0, place, size);
    column.texts[text.row] = {place, size};
  }
  column.long_texts.clear();
}

}  // namespace keyfold
