#include "host/engine/stats.h"

#include <fmt/format.h>

#include "host/engine/job_output.h"

namespace keyfold {

// Every name here is keyfold's own, so nothing needs escaping.
void write_stats(const std::string& path, const Stats& stats) {
  Names seconds;
  for (const auto& [stage, time] : stats.seconds) seconds.push_back(fmt::format("\"{}\": {:.6f}", stage, time));
  const std::string json = fmt::format(
      R"({{
  "backend": "{}",
  "combined": {},
  "threads": {},
  "splits": {},
  "partitions": {},
  "rows_read": {},
  "lines_skipped": {},
  "rows_rejected": {},
  "rows_written": {},
  "spilled_bytes": {},
  "restarts": {},
  "seconds": {{{}}}
}}
)",
      stats.backend, stats.combined, stats.threads, stats.splits, stats.partitions, stats.counts.rows_read,
      stats.counts.lines_skipped, stats.counts.rows_rejected, stats.rows_written, stats.spilled_bytes, stats.restarts,
      joined(seconds));
  write_side_file(path, [&](const File& file) { file.write(json); });
}

}  // namespace keyfold
