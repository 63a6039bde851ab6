// A cluster job as each step loads it from the work directory.
#pragma once

#include "host/cluster/work_dir.h"
#include "host/engine/stages.h"
#include "host/runs/run_format.h"

namespace keyfold::cluster {

struct ClusterJob {
  // `local` are the options of this process alone, such as its threads.
  ClusterJob(const std::string& work_dir, const Settings& local);

  [[nodiscard]] std::vector<Input> inputs_of(std::size_t map_task) const;
  // Throws if one of them has changed since `plan`.
  void check_inputs_of(std::size_t map_task) const;
  [[nodiscard]] PartRange parts_of(std::size_t reduce_task) const;
  // Then a reduce task's result is a run of the second stage, and `commit` does the rest.
  [[nodiscard]] bool has_later_stages() const { return prepared.job.stages.size() > 1; }
  // The runs of the "map" or "reduce" tasks in order, cut down to the packets that `parts` need.
  [[nodiscard]] std::vector<Run> open_runs(std::string_view kind, PartRange parts, const RangeBounds* range) const;
  // Merges runs of that stage.
  [[nodiscard]] SortedStage merged(std::size_t stage, std::vector<Run> runs, Stats& stats) const;
  void require_settled() const;
  // With the decisions as they now stand.
  void save_plan();

  WorkDir work;
  ClusterPlan plan;
  PreparedJob prepared;  // While the mapper is awaited, it is planned for an empty input.
};

std::vector<Input> recorded_inputs(const ClusterPlan& plan);

}  // namespace keyfold::cluster
