#include "host/engine/stats.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/engine/prepared_job.h"

namespace keyfold {

void Stats::add(const Stats& work) {
  if (!work.backend.empty()) backend = backend.empty() || backend == work.backend ? work.backend : "mixed";
  rows_written += work.rows_written;
  spilled_bytes += work.spilled_bytes;
  for (const auto& [phase, time] : work.seconds) seconds[phase] += time;
}

Stats stats_before_running(const PreparedJob& prepared) {
  return {.combined = prepared.combines(),
          .threads = prepared.budget.threads,
          .splits = prepared.count_splits(),
          .partitions = prepared.job.stages.back().partitions};
}

void write_stats(const std::string& path, const Stats& stats) {
  write_side_file(path, [&](OutputFile& file) {
    Seconds seconds = stats.seconds;
    for (auto& [phase, time] : seconds) time = std::round(time * 1e6) / 1e6;
    const nlohmann::ordered_json json{{"backend", stats.backend},
                                      {"combined", stats.combined},
                                      {"threads", stats.threads},
                                      {"splits", stats.splits},
                                      {"partitions", stats.partitions},
                                      {"rows_read", stats.counts.rows_read},
                                      {"lines_skipped", stats.counts.lines_skipped},
                                      {"rows_rejected", stats.counts.rows_rejected},
                                      {"rows_written", stats.rows_written},
                                      {"spilled_bytes", stats.spilled_bytes},
                                      {"restarts", stats.restarts},
                                      {"seconds", seconds}};
    file.append(json.dump(2) + "\n");
  });
}

}  // namespace keyfold
