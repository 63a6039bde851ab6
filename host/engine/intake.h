// The way into a stage's sorter, whether its rows come from a source or from the stage before.
//
// Each thread makes its own blocks fewer and loads them, in no order, which is where the work is. The loads of each
// segment are then appended in order, which is cheap. The thread that finds the sorter full spills it, with the help of
// others from the pool, while the rest go on until they are a few segments ahead.
#pragma once

#include <deque>
#include <mutex>

#include "host/base/in_order.h"
#include "host/engine/route.h"
#include "host/engine/stats.h"
#include "host/engine/supply.h"
#include "host/runs/aggregator.h"
#include "host/runs/sorter.h"

namespace keyfold {

struct IntakeSetting {
  std::size_t stage = 0;
  BackendChoice backend;
  std::size_t memory_bytes = 0;
  Word position = 0;                  // Of this process's rows, among those of others.
  std::shared_ptr<gpu::Fleet> fleet;  // For a backend that is a GPU.
  unsigned sorters = 1;               // That may hold rows at the same time, this one included.
};

class Intake final : public Sink {
 public:
  class Writer;

  // `supply` is the main one that will be poured in. A join's other side may be too, before it.
  Intake(const PreparedJob& prepared, const IntakeSetting& setting, const Supply& supply, Monitor& monitor);

  std::unique_ptr<BlockWriter> writer() override;
  void cancel() override { appended_.cancel(); }
  void finish() override;

  // For a source whose rows end up here.
  void suit(ReadingOptions& options) const;
  [[nodiscard]] bool gpu_parses() const { return route_.gpu_parses.yes; }
  // Has the GPU parse a whole segment. Returns its rows, and how many of them the host had to parse after all, or
  // nothing if the host must parse it all.
  std::optional<std::pair<std::size_t, std::size_t>> take_text(std::uint64_t segment, const PlainText& text,
                                                               RowMaker& maker);

  // Call after the last supply. Adds what the sorter did to `stats`.
  std::unique_ptr<SortedStream> sort(Stats& stats);
  // The times that only the backend knows. A GPU's grow while its stream is read.
  Seconds take_backend_seconds() { return sorter_.backend().take_seconds(); }

 private:
  Sorter make_sorter();
  void append(Loads& loads);
  [[nodiscard]] Word position_of(std::uint64_t segment, std::uint64_t block) const;

  const PreparedJob& prepared_;
  const StagePlan& stage_;
  IntakeSetting setting_;
  Monitor& monitor_;
  Route route_;
  std::uint64_t most_blocks_a_segment_;
  std::size_t most_block_rows_;
  std::optional<RecordPlan> records_;
  std::size_t mapped_bytes_;
  FoldingBackend* buckets_ = nullptr;
  Sorter sorter_;
  std::optional<SlabReuse> between_spills_;
  std::mutex mutex_;
  std::deque<Aggregator> aggregators_;  // One for each writer, which they outlive.
  InOrder<Loads> appended_;
};

}  // namespace keyfold
