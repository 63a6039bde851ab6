// Reads the input on all threads, and gives it to a sorter in input order: as rows, as their combined states, or as
// text for the sorter's GPU to parse.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "host/base/spool.h"
#include "host/base/threads.h"
#include "host/engine/route.h"
#include "host/engine/row_loader.h"
#include "host/engine/row_maker.h"
#include "host/engine/scan_report.h"
#include "host/engine/stats.h"
#include "host/runs/sorter.h"

namespace keyfold {

// Where a scan's rows go. A scan without it is a survey, which reads to the end and only learns what types need.
struct ScanTarget {
  Sorter& sorter;
  Spool& rejects;
  GpuRows& gpu_rows;
  const Route& route;
  Word first_position = 0;
  bool types_are_final = false;
};

class Scan {
 public:
  Scan(const PreparedJob& prepared, std::span<const Input> inputs, Reading& reading, const ScanTarget* target)
      : prepared_(prepared),
        plan_(prepared.first_stage()),
        inputs_(inputs),
        reading_(reading),
        target_(target),
        workers_(gpu_parses() ? threads_around_gpu(prepared.budget) : prepared.budget.threads) {}

  ScanReport run(Monitor& monitor);

 private:
  struct Worker {
    std::unique_ptr<BlockReader> reader;
    RowMaker maker;
    std::optional<RowLoader> loader;  // Unless it is a survey.
  };
  // What became of one piece.
  struct Outcome {
    PieceReport report;
    bool overflowed = false;
    std::size_t rows_parsed_on_gpu = 0;
    Loads loads;
  };

  [[nodiscard]] bool gpu_parses() const { return target_ != nullptr && target_->route.gpu_parses.yes; }
  [[nodiscard]] bool combines() const { return target_ != nullptr && target_->route.host_combines.yes; }
  [[nodiscard]] Word position_of(const PieceReport& piece) const {
    return target_->first_position + static_cast<Word>(piece.number);
  }

  void work(unsigned thread);
  void process(Worker& worker, Outcome& outcome);
  // False when the host must parse the piece.
  bool parse_on_gpu(BlockReader& reader, Outcome& outcome);
  void commit_in_order(Outcome outcome);
  void start_input(const PieceReport& piece);
  // False when the scan must stop.
  bool commit(Outcome& outcome);
  bool commit_rows(Outcome& outcome);
  void flush_combiners();

  const PreparedJob& prepared_;
  const StagePlan& plan_;
  std::span<const Input> inputs_;
  Reading& reading_;
  const ScanTarget* target_;
  std::vector<std::unique_ptr<Worker>> workers_;

  std::mutex mutex_;
  std::map<std::uint64_t, Outcome> waiting_;
  std::uint64_t next_number_ = 0;
  Turnstile committed_;
  std::size_t current_input_ = 0;
  ScanReport report_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> paused_ = false;
  std::atomic<std::uint64_t> next_piece_for_gpu_ = 0;
};

}  // namespace keyfold
