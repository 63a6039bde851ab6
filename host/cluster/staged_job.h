// A job of `keyfold run` on a cluster. staged_tasks.cpp has what its tasks do, and staged_job.cpp the other steps.
//
// The first round reads every input, that of a late join too, so that one `settle` sees all the types and bad rows.
// The runs of such an input wait for the round of their join. An input that is looked up gets one task, which only
// judges it; each task that passes through its join reads it again, for a table of its own.
#pragma once

#include "host/cluster/cluster_job.h"

namespace keyfold::cluster {

class StagedJob final : public ClusterJob {
 public:
  // `settings` are the plan's, and then those of this process alone.
  StagedJob(WorkDir directory, ClusterPlan loaded, const Settings& settings);

  [[nodiscard]] const Resources& resources() const override { return prepared.job.resources; }
  [[nodiscard]] TaskReport run_task(const TaskRun& run) override;
  NextRound settle(std::span<const TaskResult> results, Monitor& monitor) override;
  void commit(std::span<const TaskResult> results, Monitor& monitor) override;

  [[nodiscard]] std::size_t source_of(std::span<const Split> splits) const {
    return splits.empty() ? 0 : plan.inputs[splits[0].input].source;
  }
  // Set when the stage's parts are ranges of keys.
  [[nodiscard]] std::optional<RangeBounds> bounds_of(std::size_t stage) const;

  PreparedJob prepared;  // While the mapper is awaited, it is planned for an empty input.
};

// Fills in the plan, and returns its first round. `stated` are the settings with the paths as the user gave them.
Round plan_staged_job(const WorkDir& work, const Settings& stated, const Names& input_arguments, ClusterPlan& plan);

}  // namespace keyfold::cluster
