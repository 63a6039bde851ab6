// A Streaming job's -files and -archives. `plan` copies them into the work directory, and each task from there to its
// own node, so that the nodes need share nothing else.
#pragma once

#include <set>

#include "host/cluster/checked_files.h"
#include "host/streaming/arguments.h"

namespace keyfold::cluster {

struct Shipment {
  std::string path;
  FileRecords copies;
  std::set<std::string> programs;  // The copies that are executable.
  // As the options take them, with paths from `path` on.
  Names files;
  Names archives;
};

Shipment ship_files(const streaming::Arguments& arguments, const std::string& parent);

// Copies them into a local directory, and points the arguments there.
void receive_files(const Shipment& shipment, const std::string& directory, streaming::Arguments& arguments);

}  // namespace keyfold::cluster
