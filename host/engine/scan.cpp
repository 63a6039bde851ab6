#include "host/engine/scan.h"

namespace keyfold {

ScanReport Scan::run(Monitor& monitor) {
  const Monitor::Stage stage(monitor, "read", [&, total = stored_bytes(inputs_)] {
    const std::uint64_t bytes = reader_.stored_bytes_read();
    return Monitor::Progress{total ? static_cast<double>(bytes) / static_cast<double>(*total + 1) : -1, bytes};
  });
  const auto cancel = [&] {
    stopped_ = true;
    reader_.cancel();
    committed_.cancel();
  };
  for (;;) {
    run_on_threads(prepared_.budget.threads, [&](unsigned thread) { work(thread); }, cancel);
    if (stopped_ || !paused_.exchange(false)) break;
    const Monitor::Stage spill(monitor, "spill");
    target_->sorter.spill();
  }
  if (!stopped_) flush_combiners();
  return std::move(report_);
}

void Scan::work(unsigned thread) {
  std::unique_ptr<Worker>& worker = workers_[thread];
  if (!worker) {
    worker = std::make_unique<Worker>(Worker{.maker = {prepared_.job, prepared_.bound, plan_}});
    if (prepared_.combines && plan_.sort.fold)
      worker->combiner.emplace(plan_.sort, *plan_.sort.fold, prepared_.budget.combiner_bytes);
  }
  // Bounds the finished pieces that wait for a slow one.
  const std::uint64_t most_ahead = 4 * std::uint64_t{prepared_.budget.threads};
  while (!stopped_ && !paused_ && reader_.next(worker->piece)) {
    const std::uint64_t number = worker->piece.number;
    commit_in_order(number, process(*worker));
    committed_.wait_for(number - std::min(number, most_ahead));
  }
}

std::vector<Chunk> Scan::prepared_chunks(std::vector<Chunk> chunks) const {
  for (Chunk& chunk : chunks) target_->sorter.backend().prepare(chunk);
  return chunks;
}

Scan::Outcome Scan::process(Worker& worker) {
  const Piece& piece = worker.piece;
  Outcome outcome{
      piece.input,          piece.starts_rows ? piece.layout : nullptr, {}, {}, piece.failure, piece.long_row_message,
      piece.ends_inside_row};
  if (piece.text.empty()) return outcome;
  outcome.tally = (worker.maker.*(target_ != nullptr ? &RowMaker::make : &RowMaker::survey))(piece.text, *piece.layout,
                                                                                             piece.starts_rows);
  const Block& rows = worker.maker.rows();
  if (target_ == nullptr || rows.rows == 0) return outcome;
  if (worker.combiner) {
    worker.combiner->add(rows, target_->first_position + static_cast<Word>(piece.number));
    if (worker.combiner->is_full()) outcome.chunks = prepared_chunks(worker.combiner->flush());
  } else {
    outcome.chunks = prepared_chunks({worker.freezer.freeze(rows, plan_.sort.schema, 0, rows.rows, piece.lasting)});
  }
  return outcome;
}

void Scan::commit_in_order(std::uint64_t number, Outcome outcome) {
  const std::lock_guard lock(mutex_);
  waiting_.emplace(number, std::move(outcome));
  while (auto next = waiting_.extract(next_number_)) {
    if (!stopped_ && !commit(next.mapped())) stopped_ = true;
    ++next_number_;
    committed_.pass();
  }
}

void Scan::start_input(const Outcome& outcome) {
  const FileLayout& layout = *outcome.starting_layout;
  RowCounts& counts = report_.counts;
  report_.lines_in_last_input = layout.lines;
  counts.lines_skipped += layout.lines - (layout.header.empty() ? 0 : count_lines(layout.header_text) + 1);
  if (layout.title_lines > 0 && counts.titled_files++ == 0) {
    counts.first_title_note = fmt::format("{}: passed over {} above the header", inputs_[outcome.input].name,
                                          counted(layout.title_lines, "line"));
  }
}

bool Scan::commit(Outcome& outcome) {
  if (std::exchange(current_input_, outcome.input) != outcome.input) report_.lines_in_last_input = 0;
  if (outcome.starting_layout) start_input(outcome);
  for (const auto& [column, need] : outcome.tally.needs) report_.needs[column].add(need);
  if (target_ != nullptr && !commit_rows(outcome)) return false;
  report_.lines_in_last_input += outcome.tally.lines;
  // A survey leaves a failure for the scan after it, which may meet a bad row first.
  if (outcome.failure && target_ != nullptr) std::rethrow_exception(outcome.failure);
  if (!outcome.long_row_message.empty())
    report_.fault = {outcome.input, report_.lines_in_last_input + 1, outcome.long_row_message};
  report_.ended_inside_row = outcome.ends_inside_row;
  return !outcome.failure && !report_.fault && !report_.ended_inside_row;
}

bool Scan::commit_rows(Outcome& outcome) {
  const Job& job = prepared_.job;
  const PieceTally& tally = outcome.tally;
  report_.needs_survey = tally.overflowed && !target_->types_are_final;
  if (!tally.needs.empty() || report_.needs_survey) return false;
  RowCounts& counts = report_.counts;
  counts.rows_read += tally.good_rows;
  counts.lines_skipped += tally.skipped_lines;
  if (tally.bad_rows > 0) {
    std::optional<RowFault>& first = job.skips_bad_rows ? counts.first_reject : report_.fault;
    if (!first) first = {outcome.input, report_.lines_in_last_input + tally.first_bad_line + 1, tally.first_bad_reason};
    counts.rows_rejected += tally.bad_rows;
    target_->rejects.append(tally.rejected_text);
    // The job is lost past --max-rejects, but a file of rejects should still hold them all.
    if (report_.fault || (job.rejects_path.empty() && counts.rows_rejected > job.max_rejects.value_or(UINT64_MAX)))
      return false;
  }
  for (Chunk& chunk : outcome.chunks) target_->sorter.append(std::move(chunk));
  if (target_->sorter.is_full()) paused_ = true;
  return true;
}

void Scan::flush_combiners() {
  if (target_ == nullptr || !prepared_.combines) return;
  parallel_for(prepared_.budget.threads, workers_.size(), [&](std::size_t index, unsigned) {
    const std::unique_ptr<Worker> worker = std::move(workers_[index]);
    std::vector<Chunk> chunks = prepared_chunks(worker->combiner.value().flush());
    const std::lock_guard lock(mutex_);
    for (Chunk& chunk : chunks) target_->sorter.append(std::move(chunk));
  });
}

}  // namespace keyfold
