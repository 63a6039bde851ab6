#include "host/engine/scan.h"

namespace keyfold {
namespace {

// A piece that a GPU gives back has crossed the bus for nothing, and the next ones are likely to be like it.
constexpr std::uint64_t kPiecesKeptAfterRefusal = 7;

}  // namespace

ScanReport Scan::run(Monitor& monitor) {
  const Monitor::TimedPhase phase(monitor, "read", [&, total = stored_bytes(inputs_)] {
    const std::uint64_t bytes = reading_.stored_bytes_read();
    return Progress{total ? static_cast<double>(bytes) / static_cast<double>(*total + 1) : -1, bytes};
  });
  const auto cancel = [&] {
    stopped_ = true;
    reading_.cancel();
    committed_.cancel();
  };
  const SlabReuse between_spills;
  for (;;) {
    run_on_threads(static_cast<unsigned>(workers_.size()), [&](unsigned thread) { work(thread); }, cancel);
    if (stopped_ || !paused_.exchange(false)) break;
    const Monitor::TimedPhase spill(monitor, "spill");
    target_->sorter.spill();
  }
  if (!stopped_) flush_combiners();
  return std::move(report_);
}

void Scan::work(unsigned thread) {
  std::unique_ptr<Worker>& worker = workers_[thread];
  if (!worker) {
    worker = std::make_unique<Worker>(Worker{reading_.reader(), RowMaker(plan_)});
    if (target_ != nullptr) worker->loader.emplace(prepared_, target_->route, target_->sorter.backend());
  }
  // Bounds the finished pieces that wait for a slow one.
  const std::uint64_t most_ahead = (gpu_parses() ? 1 : 4) * std::uint64_t{workers_.size()};
  while (!stopped_ && !paused_) {
    Outcome outcome;
    if (!worker->reader->next(outcome.report)) return;
    const std::uint64_t number = outcome.report.number;
    process(*worker, outcome);
    commit_in_order(std::move(outcome));
    committed_.wait_for(number - std::min(number, most_ahead));
  }
}

bool Scan::parse_on_gpu(BlockReader& reader, Outcome& outcome) {
  PieceReport& piece = outcome.report;
  if (piece.number < next_piece_for_gpu_) return false;
  const std::optional<PlainText> text = reader.plain_text();
  if (!text) return false;
  std::unique_ptr<Load> load = target_->sorter.backend().load_text(*text, position_of(piece));
  if (!load) {
    if (prepared_.job.resources.parse == ParseWish::kAuto)
      next_piece_for_gpu_ = piece.number + 1 + kPiecesKeptAfterRefusal;
    return false;
  }
  piece.lines = piece.good_rows = load->rows;
  outcome.rows_parsed_on_gpu = load->rows - load->odd_rows;
  outcome.loads.push_back(std::move(load));
  return true;
}

void Scan::process(Worker& worker, Outcome& outcome) {
  if (target_ == nullptr) return worker.maker.survey(*worker.reader, outcome.report);
  if (gpu_parses() && parse_on_gpu(*worker.reader, outcome)) return;
  outcome.overflowed = worker.maker.make(*worker.reader, outcome.report);
  Block& rows = worker.maker.rows();
  if (rows.rows == 0) return;
  outcome.loads = worker.loader.value().load(rows, position_of(outcome.report), worker.reader->lasting_text());
}

void Scan::commit_in_order(Outcome outcome) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t number = outcome.report.number;
  waiting_.emplace(number, std::move(outcome));
  while (auto next = waiting_.extract(next_number_)) {
    if (!stopped_ && !commit(next.mapped())) stopped_ = true;
    ++next_number_;
    committed_.pass();
  }
}

void Scan::start_input(const PieceReport& piece) {
  RowCounts& counts = report_.counts;
  report_.lines_in_last_input = piece.leading_lines.value();
  counts.lines_skipped += piece.skipped_leading_lines;
  if (!piece.title_note.empty() && counts.titled_files++ == 0) counts.first_title_note = piece.title_note;
}

bool Scan::commit(Outcome& outcome) {
  const PieceReport& piece = outcome.report;
  if (std::exchange(current_input_, piece.input) != piece.input) report_.lines_in_last_input = 0;
  if (piece.leading_lines) start_input(piece);
  add_needs(piece.needs, report_.needs);
  if (target_ != nullptr && !commit_rows(outcome)) return false;
  report_.lines_in_last_input += piece.lines;

  // A survey leaves a failure for the scan after it, which may meet a bad row first.
  if (piece.failure && target_ != nullptr) std::rethrow_exception(piece.failure);
  if (!piece.long_row_message.empty()) {
    report_.fault = {piece.input, report_.lines_in_last_input + 1, piece.long_row_message};
  }
  report_.ended_inside_row = piece.ends_inside_row;
  return !piece.failure && !report_.fault && !report_.ended_inside_row;
}

bool Scan::commit_rows(Outcome& outcome) {
  const Job& job = prepared_.job;
  const PieceReport& piece = outcome.report;
  report_.needs_survey = outcome.overflowed && !target_->types_are_final;
  if (!piece.needs.empty() || report_.needs_survey) return false;
  RowCounts& counts = report_.counts;
  counts.rows_read += piece.good_rows;
  counts.lines_skipped += piece.skipped_lines;
  for (const Doubt& doubt : piece.doubts)
    counts.add_doubt({piece.input, report_.lines_in_last_input + doubt.line + 1, doubt.reason});
  if (piece.bad_rows > 0) {
    std::optional<RowFault>& first = job.input.skips_bad_rows ? counts.first_reject : report_.fault;
    if (!first) first = {piece.input, report_.lines_in_last_input + piece.first_bad_line + 1, piece.first_bad_reason};
    counts.rows_rejected += piece.bad_rows;
    target_->rejects.append(piece.rejected_text);
    // The job is lost past --max-rejects, but a file of rejects should still hold them all.
    if (report_.fault ||
        (job.output.paths.rejects.empty() && counts.rows_rejected > job.input.max_rejects.value_or(UINT64_MAX)))
      return false;
  }
  target_->gpu_rows.parsed += outcome.rows_parsed_on_gpu;
  if (gpu_parses()) target_->gpu_rows.returned += piece.good_rows + piece.bad_rows - outcome.rows_parsed_on_gpu;
  for (std::unique_ptr<Load>& load : outcome.loads) target_->sorter.backend().append(std::move(load));
  if (target_->sorter.is_full()) paused_ = true;
  return true;
}

void Scan::flush_combiners() {
  if (!combines()) return;
  parallel_for(prepared_.budget.threads, workers_.size(), [&](std::size_t index, unsigned) {
    const std::unique_ptr<Worker> worker = std::move(workers_[index]);
    Loads loads = worker->loader.value().flush();
    const std::lock_guard lock(mutex_);
    for (std::unique_ptr<Load>& load : loads) target_->sorter.backend().append(std::move(load));
  });
}

}  // namespace keyfold
