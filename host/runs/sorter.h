// Sorts any number of rows: in one batch when they fit, and otherwise through runs in a temporary file.
#pragma once

#include "host/runs/run_writer.h"

namespace keyfold {

class Sorter {
 public:
  // `backend` was made for `plan`.
  Sorter(SortPlan plan, std::unique_ptr<Backend> backend, RunOptions options, std::size_t batch_bytes)
      : plan_(std::move(plan)), backend_(std::move(backend)), options_(std::move(options)), batch_bytes_(batch_bytes) {}

  [[nodiscard]] Backend& backend() const { return *backend_; }

  // Takes chunks that the backend has prepared, in input order.
  void append(Chunk chunk);
  void add(Chunk chunk) {
    backend_->prepare(chunk);
    append(std::move(chunk));
  }
  // Then it is time to spill(); a few more chunks do no harm.
  [[nodiscard]] bool is_full() const { return held_bytes_ >= batch_bytes_ || held_rows_ >= kMostBatchRows; }
  void spill() { write_runs(sort_held()); }
  std::unique_ptr<SortedStream> finish();

  [[nodiscard]] std::uint64_t spilled_bytes() const { return spilled_bytes_; }

 private:
  std::vector<SortedBatch> sort_held();
  void write_runs(std::vector<SortedBatch> batches);

  SortPlan plan_;
  std::unique_ptr<Backend> backend_;
  RunOptions options_;
  std::size_t batch_bytes_;
  std::size_t held_bytes_ = 0;
  std::size_t held_rows_ = 0;
  std::vector<Run> runs_;
  std::uint64_t spilled_bytes_ = 0;
};

}  // namespace keyfold
