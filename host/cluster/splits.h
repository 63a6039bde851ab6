// Shares the input among map tasks, at row ends.
#pragma once

#include "host/cluster/work_dir.h"
#include "host/engine/prepared_job.h"

namespace keyfold::cluster {

// Each task gets about --split-size bytes: part of a large file, or several small ones. A cut is a line end, which
// only a map task can show to be a row's end too; with `exact` the files are scanned here to make sure.
std::vector<std::vector<Split>> plan_map_tasks(const PreparedJob& prepared, bool exact);

}  // namespace keyfold::cluster
