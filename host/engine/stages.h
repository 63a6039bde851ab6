// What every stage goes through, in `run` and in a cluster's tasks alike: a sorter, and then results for a sink.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "host/engine/route.h"
#include "host/engine/stats.h"
#include "host/runs/sorter.h"

namespace keyfold {

// The memory for the rows that one stage holds.
std::size_t stage_memory_bytes(const PreparedJob& prepared);

struct SorterRequest {
  SortPlan plan;
  Word position = 0;
  std::size_t reserved_bytes = 0;  // Of the stage's memory, for something else.
  bool has_buckets = false;        // As in Route.
  bool takes_states = false;       // From combiners.
};

Sorter make_sorter(const PreparedJob& prepared, const SorterRequest& request, const BackendChoice& choice,
                   Monitor& monitor);
void add_sorter_stats(const Sorter& sorter, Stats& stats);

// Set when the stage's parts are ranges of keys. Call before the stream is read.
std::optional<RangeBounds> find_part_bounds(const StagePlan& stage, const SortedStream& stream);

// The sink for all of a job's results.
std::unique_ptr<FileSink> open_output(const PreparedJob& prepared, const Outlet& outlet);

// A stage's rows in order.
struct SortedStage {
  std::size_t index = 0;
  std::unique_ptr<SortedStream> stream;
};

// Gives the stage's results in `parts` to the sink, and finishes it. Returns how many rows they are.
std::uint64_t write_stage(const PreparedJob& prepared, const StagePlan& stage, SortedStream& stream,
                          const std::optional<RangeBounds>& bounds, PartRange parts, Sink& sink);

// Takes rows through the stages after their own. A stage that only maps rows gets no sorter: they pass through it.
class LaterStages {
 public:
  // `position` orders these rows among those of other processes.
  LaterStages(const PreparedJob& prepared, const BackendChoice& choice, Monitor& monitor, Stats& stats,
              Word position = 0)
      : prepared_(prepared), choice_(choice), monitor_(monitor), stats_(stats), position_(position) {}

  // The stages in between only map rows.
  SortedStage sort_next(SortedStage sorted, std::size_t next, PartRange parts = {});
  // As far as the last stage that sorts.
  SortedStage sort_all(SortedStage sorted);
  // From there into the job's sink. The stream's GPU formats the results where it can.
  void write_output(const SortedStage& sorted, Sink& sink);

 private:
  // Gives `sink` the results of the stage before `end`, and returns how many they are.
  std::uint64_t write_through(const SortedStage& sorted, std::size_t end, PartRange parts, Sink& sink);

  const PreparedJob& prepared_;
  const BackendChoice& choice_;
  Monitor& monitor_;
  Stats& stats_;
  Word position_;
};

}  // namespace keyfold
