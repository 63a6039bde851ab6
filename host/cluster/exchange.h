// How rows pass between rounds: tasks publish runs of a stage, and each task of a later round merges its share of them.
#pragma once

#include "host/cluster/cluster_job.h"

namespace keyfold::cluster {

// Orders the task's rows among those of its round: each task has an equal share of all positions.
Word position_of(const TaskRun& run);

// Writes the task's run, and tells of it in the report.
void publish_run(const TaskRun& run, const PreparedJob& prepared, std::size_t stage, SortedStream& stream,
                 TaskReport& report);

// By run, in the order in which they are merged. `latest` are the results of the round that is being settled.
std::vector<std::vector<KeySample>> samples_of_stage(const ClusterJob& job, std::size_t stage,
                                                     std::span<const TaskResult> latest);

// Which of the stage's rows a cut must not part.
KeptTogether kept_together(const StagePlan& stage);

struct MergedShare {
  std::shared_ptr<SortedStream> stream;
  std::uint64_t weight_before = 0;
  std::uint64_t weight_of_all_shares = 0;
};

MergedShare merge_share(const ClusterJob& job, const TaskRun& run, const PreparedJob& prepared, Stats& stats);

}  // namespace keyfold::cluster
