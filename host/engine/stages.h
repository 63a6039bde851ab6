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
};

Sorter make_sorter(const PreparedJob& prepared, const SorterRequest& request, const BackendChoice& choice,
                   Monitor& monitor);
void add_sorter_stats(const Sorter& sorter, Stats& stats);

// Set when the stage's parts are ranges of keys. Call before the stream is read.
std::optional<RangeBounds> find_part_bounds(const StagePlan& stage, const SortedStream& stream);

// Gives the stage's results in `parts` to the sink, and finishes it. Returns how many rows they are.
std::uint64_t write_stage(const PreparedJob& prepared, const StagePlan& stage, SortedStream& stream,
                          const std::optional<RangeBounds>& bounds, PartRange parts, Sink& sink);

// The same for all of the last stage's results, which the stream's GPU formats where it can. Counts them in `stats`.
void write_last_stage(const PreparedJob& prepared, SortedStream& stream, Sink& sink, Stats& stats);

// Takes the first stage's sorted rows through the stages after it, and returns the last one's.
std::unique_ptr<SortedStream> run_later_stages(const PreparedJob& prepared, std::unique_ptr<SortedStream> stream,
                                               const BackendChoice& choice, Monitor& monitor, Stats& stats);

}  // namespace keyfold
