// Sorts any number of rows. When they are more than a backend can sort at once, each batch becomes a run, and the
// runs are merged. Runs stay in memory while they fit, and otherwise go to a temporary file.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host/runs/run_writer.h"
#include "host/sort/backend.h"

namespace keyfold {

class Sorter {
 public:
  // `backend` was made for `plan`. `memory_bytes` is for its rows and for the runs in memory.
  Sorter(SortPlan plan, std::unique_ptr<Backend> backend, RunOptions options, std::size_t memory_bytes)
      : plan_(std::move(plan)),
        backend_(std::move(backend)),
        options_(std::move(options)),
        memory_bytes_(memory_bytes) {}

  // For those who load rows on many threads and append them.
  [[nodiscard]] Backend& backend() const { return *backend_; }
  // Both steps at once.
  void add(Chunk chunk) { backend_->append(backend_->load(std::move(chunk), options_.position + chunks_added_++)); }

  // Then it is time to spill(); a few more rows do no harm.
  [[nodiscard]] bool is_full() const {
    const std::size_t held_bytes = backend_->held_bytes();
    const bool is_mostly_unneeded =
        keeps_overall_top(plan_) && held_bytes >= kLeastBytesToCut + kHeldPerKeptByte * top_bytes_;
    return backend_->is_full() || held_bytes + in_memory_.bytes >= memory_bytes_ || is_mostly_unneeded;
  }
  // Turns all that the backend holds into runs.
  void spill();
  // The stream does not need the sorter.
  std::unique_ptr<SortedStream> finish();

  [[nodiscard]] std::uint64_t spilled_bytes() const { return spilled_bytes_; }

 private:
  // Rows are cut to an overall top whenever they have become several times as many.
  static constexpr std::size_t kLeastBytesToCut = 8 << 20;
  static constexpr std::size_t kHeldPerKeptByte = 4;

  template <class Home>
  struct RunFile {
    std::shared_ptr<Home> file;
    std::uint64_t bytes = 0;
  };

  // `held_bytes` is what the backend held before it gave the stream.
  void add_run(SortedStream& stream, std::size_t held_bytes);

  void spill_batches();
  std::unique_ptr<SortedStream> merge_runs();

  SortPlan plan_;
  std::unique_ptr<Backend> backend_;
  RunOptions options_;
  std::size_t memory_bytes_;
  Word chunks_added_ = 0;
  std::vector<Run> runs_;
  RunFile<MemoryFile> in_memory_;
  RunFile<const File> on_disk_;
  std::uint64_t spilled_bytes_ = 0;
  std::uint64_t top_bytes_ = 0;  // Of the one run, under an overall top.
};

}  // namespace keyfold
