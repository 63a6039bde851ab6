// Reads the input on all threads, and gives its rows or their combined states to a sorter in input order.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "host/base/spool.h"
#include "host/base/threads.h"
#include "host/engine/prepared_job.h"
#include "host/engine/row_maker.h"
#include "host/engine/scan_report.h"
#include "host/reduce/combiner.h"
#include "host/runs/sorter.h"

namespace keyfold {

// Where a scan's rows go. A scan without it is a survey, which reads to the end and only learns what types need.
struct ScanTarget {
  Sorter& sorter;
  Spool& rejects;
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
        workers_(prepared.budget.threads) {}

  ScanReport run(Monitor& monitor);

 private:
  struct Worker {
    std::unique_ptr<BlockReader> reader;
    RowMaker maker;
    Freezer freezer;
    std::optional<Combiner> combiner;
  };
  // What became of one piece.
  struct Outcome {
    PieceReport report;
    bool overflowed = false;
    std::vector<Chunk> chunks;
  };

  void work(unsigned thread);
  void process(Worker& worker, Outcome& outcome);
  [[nodiscard]] std::vector<Chunk> prepared_chunks(std::vector<Chunk> chunks) const;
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
};

}  // namespace keyfold
