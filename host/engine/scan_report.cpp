#include "host/engine/scan_report.h"

namespace keyfold {

std::string RowFault::message(std::span<const Input> inputs) const {
  return fmt::format("{}:{}: {}", inputs[input].name, line, reason);
}

void judge_counts(const Job& job, const RowCounts& counts, std::span<const Input> inputs, const Monitor& monitor) {
  if (counts.titled_files > 0) {
    monitor.note(counts.first_title_note +
                 (counts.titled_files > 1
                      ? fmt::format(", and some in {}", counted(counts.titled_files - 1, "more file"))
                      : ""));
  }
  if (counts.first_reject) {
    const std::string first = counts.first_reject->message(inputs);
    if (job.max_rejects && counts.rows_rejected > *job.max_rejects) {
      throw data_error("more bad rows than --max-rejects {} allows; the first is {}", *job.max_rejects, first);
    }
    print_message(fmt::format("skipped {}; the first is {}", counted(counts.rows_rejected, "bad row"), first));
  }
  if (counts.rows_read < job.min_rows)
    throw data_error("the input has {}, fewer than --min-rows {}", counted(counts.rows_read, "good row"), job.min_rows);
}

}  // namespace keyfold
