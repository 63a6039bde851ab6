// A cluster job as each step loads it from the work directory.
#pragma once

#include "host/cluster/work_dir.h"
#include "host/engine/prepared_job.h"
#include "host/runs/run_format.h"

namespace keyfold::cluster {

struct ClusterJob {
  // `local` are the options of this process alone, such as its threads.
  ClusterJob(const std::string& work_dir, const Settings& local);

  [[nodiscard]] std::vector<Input> inputs_of(std::size_t map_task) const;
  // Throws if one of them has changed since `plan`.
  void check_inputs_of(std::size_t map_task) const;
  [[nodiscard]] PartRange parts_of(std::size_t reduce_task) const;
  // The map tasks' runs in input order, cut down to the packets that `parts` need.
  [[nodiscard]] std::vector<Run> open_runs(PartRange parts, const RangeBounds* range) const;
  void require_settled() const;
  // With the decisions as they now stand.
  void save_plan();

  WorkDir work;
  ClusterPlan plan;
  PreparedJob prepared;
};

}  // namespace keyfold::cluster
