// What --stats writes.
#pragma once

#include <map>
#include <string>

#include "host/engine/scan_report.h"

namespace keyfold {

struct GpuRows {
  std::uint64_t parsed = 0;
  std::uint64_t returned = 0;  // Meant for a GPU to parse, and parsed by the host.
  std::uint64_t formatted = 0;
};

struct Stats {
  std::string backend;
  bool combined = false;
  unsigned threads = 0;
  std::uint64_t splits = 0;
  std::uint32_t partitions = 0;
  RowCounts counts;
  std::uint64_t rows_written = 0;
  std::uint64_t spilled_bytes = 0;
  std::uint64_t restarts = 0;
  GpuRows gpu_rows;
  Seconds seconds;

  // Adds what a later stage or a cluster's task did.
  void add(const Stats& work);
};

class PreparedJob;
Stats stats_before_running(const PreparedJob& prepared);

// Does nothing for an empty path.
void write_stats(const std::string& path, const Stats& stats);

}  // namespace keyfold
