// The phases of a Streaming job. One machine takes all splits and partitions through them, and a cluster's task some.
// What commands write waits in temporary files, one for each thread.
#pragma once

#include "host/base/part_range.h"
#include "host/engine/stats.h"
#include "host/streaming/pair_source.h"
#include "host/streaming/parts.h"
#include "host/streaming/tasks.h"

namespace keyfold::streaming {

// The sort between the inputs that Phases::map() gives and the parts that Phases::reduce() takes.
PairSort sort_for_reducers(const StreamingJob& job);

class Phases {
 public:
  Phases(const StreamingJob& job, const Resources& resources, const MemoryBudget& budget, const JobFacts& facts,
         Directory& output, Monitor& monitor);

  // The whole of a job without reducers.
  void map_to_parts(std::span<const MapSplit> splits);

  // Runs the mapper and any combiner.
  std::vector<Input> map(std::span<const MapSplit> splits);
  std::unique_ptr<ScratchParts> sort(const PairSort& pairs, std::vector<Input> inputs);
  // Counts a sort that the caller made in place of that.
  void add_sort(const Stats& work);
  void reduce(const ScratchParts& sorted, PartRange parts);

  [[nodiscard]] Stats stats() const;
  [[nodiscard]] const Counters& counters() const { return tasks_.counters(); }

 private:
  // Shows a phase's progress by its tasks.
  void run_tasks(const char* phase, std::size_t count, const std::function<void(std::size_t, unsigned)>& work);
  [[nodiscard]] Feed feed_for(const MapSplit& split) const;
  // What it wrote ends in LF, so that more can follow.
  FileSpan run_into_scratch(const Task& task, const Feed& feed, unsigned thread);
  void run_into_part(const Task& task, const Feed& feed, const PairRule& pairs, Parts::Part& part);
  std::vector<Input> combine(std::span<const MapSplit> splits, std::vector<Input> mapped);
  void aggregate(const Feed& feed, Parts::Part& part) const;

  const StreamingJob& job_;
  const Resources& resources_;
  MemoryBudget budget_;
  Parts parts_;
  Monitor& monitor_;
  Tasks tasks_;
  std::vector<std::optional<Scratch>> scratches_;
  Stats stats_;
  bool has_combined_ = false;
};

}  // namespace keyfold::streaming
