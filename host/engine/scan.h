// Reads the input on all threads, and gives its rows or their combined states to a sorter in input order.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "host/base/spool.h"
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
  Scan(const PreparedJob& prepared, const Plan& plan, std::span<const Input> inputs, PieceReader& reader,
       const ScanTarget* target)
      : prepared_(prepared),
        plan_(plan),
        inputs_(inputs),
        reader_(reader),
        target_(target),
        workers_(prepared.budget.threads) {}

  ScanReport run(Monitor& monitor);

 private:
  struct Worker {
    Piece piece;
    RowMaker maker;
    Freezer freezer;
    std::optional<Combiner> combiner;
  };
  struct Outcome {
    std::size_t input = 0;
    std::shared_ptr<const FileLayout> starting_layout;
    PieceTally tally;
    std::vector<Chunk> chunks;
    std::exception_ptr failure;
    std::string long_row_message;
    bool ends_inside_row = false;
  };

  void work(unsigned thread);
  Outcome process(Worker& worker);
  [[nodiscard]] std::vector<Chunk> prepared_chunks(std::vector<Chunk> chunks) const;
  void commit_in_order(std::uint64_t number, Outcome outcome);
  void start_input(const Outcome& outcome);
  // False when the scan must stop.
  bool commit(Outcome& outcome);
  bool commit_rows(Outcome& outcome);
  void flush_combiners();

  const PreparedJob& prepared_;
  const Plan& plan_;
  std::span<const Input> inputs_;
  PieceReader& reader_;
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
