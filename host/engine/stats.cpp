#include "host/engine/stats.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/engine/prepared_job.h"

namespace keyfold {

namespace {

std::string where(const Stats& stats, std::uint64_t gpu_rows, std::uint64_t all_rows) {
  if (gpu_rows == 0) return "cpu";
  return gpu_rows == all_rows ? stats.backend : "mixed";
}

}  // namespace

void Stats::add(const Stats& work) {
  if (!work.backend.empty()) backend = backend.empty() || backend == work.backend ? work.backend : "mixed";
  combined |= work.combined;
  gpu_rows.parsed += work.gpu_rows.parsed;
  gpu_rows.returned += work.gpu_rows.returned;
  gpu_rows.formatted += work.gpu_rows.formatted;
  rows_written += work.rows_written;
  spilled_bytes += work.spilled_bytes;
  for (const auto& [phase, time] : work.seconds) seconds[phase] += time;
}

Stats stats_before_running(const PreparedJob& prepared) {
  return {.threads = prepared.budget.threads,
          .splits = prepared.count_splits(),
          .partitions = prepared.job.stages.back().partitions};
}

void write_stats(const std::string& path, const Stats& stats) {
  write_side_file(path, [&](OutputFile& file) {
    Seconds seconds = stats.seconds;
    for (auto& [phase, time] : seconds) time = std::round(time * 1e6) / 1e6;
    const RowCounts& counts = stats.counts;
    const nlohmann::ordered_json places{
        {"parse", where(stats, stats.gpu_rows.parsed, counts.rows_read + counts.rows_rejected)},
        {"sort", stats.backend},
        {"format", where(stats, stats.gpu_rows.formatted, stats.rows_written)}};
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
                                      {"ran_on", places},
                                      {"rows_parsed_on_device", stats.gpu_rows.parsed},
                                      {"rows_returned_to_host", stats.gpu_rows.returned},
                                      {"rows_formatted_on_device", stats.gpu_rows.formatted},
                                      {"seconds", seconds}};
    file.append(json.dump(2) + "\n");
  });
}

}  // namespace keyfold
