// A Hadoop Streaming job on a cluster. Its tasks are Hadoop's: a map task runs the mapper and any combiner on one
// split and publishes a run, and a reduce task merges whole partitions and runs the reducer on each.
#pragma once

#include "host/cluster/cluster_job.h"

namespace keyfold::cluster {

// Fills in the plan, and returns its first round. `words` are Hadoop's arguments.
Round plan_streaming_job(const WorkDir& work, const Settings& resources, const Names& words, ClusterPlan& plan);

std::unique_ptr<ClusterJob> load_streaming_job(WorkDir work, ClusterPlan plan, const Settings& resources);

}  // namespace keyfold::cluster
