// Records as bytes: CBOR, since paths and keys are bytes that JSON cannot hold, and then a checksum.
#pragma once

#include "host/cluster/records.h"

namespace keyfold::cluster {

// Each replaces the file whole.
void write_record(const std::string& path, const ClusterPlan& plan);
void write_record(const std::string& path, const TaskReport& report);

// Each gives nothing for a damaged file, and refuses that of another version of keyfold.
std::optional<ClusterPlan> read_plan(const std::string& path);
std::optional<TaskReport> read_report(const std::string& path);

}  // namespace keyfold::cluster
