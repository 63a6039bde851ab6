#include "host/engine/scan_report.h"

#include <algorithm>

namespace keyfold {

std::string RowFault::message(std::span<const Input> inputs) const {
  return fmt::format("{}:{}: {}", inputs[input].name, line, reason);
}

void RowCounts::add_doubt(const RowFault& doubt) {
  if (std::ranges::find(doubts, doubt.reason, &RowFault::reason) == doubts.end()) doubts.push_back(doubt);
}

void judge_input(const Job& job, const Source& source, const RowCounts& counts, std::span<const Input> inputs,
                 const Monitor& monitor) {
  const InputOptions& options = job.input;
  for (const std::string& note : job.notes) monitor.note(note);
  for (const std::string& note : source.info().notes) monitor.note(note);
  for (const RowFault& doubt : counts.doubts) monitor.note(doubt.message(inputs));
  if (counts.titled_files > 0) {
    monitor.note(counts.first_title_note +
                 (counts.titled_files > 1
                      ? fmt::format(", and some in {}", counted(counts.titled_files - 1, "more file"))
                      : ""));
  }
  if (counts.first_reject) {
    const std::string first = counts.first_reject->message(inputs);
    if (options.max_rejects && counts.rows_rejected > *options.max_rejects) {
      throw data_error("more bad rows than --max-rejects {} allows; the first is {}", *options.max_rejects, first);
    }
    monitor.warn(fmt::format("skipped {}; the first is {}", counted(counts.rows_rejected, "bad row"), first));
  }
  if (counts.rows_read < options.min_rows)
    throw data_error("the input has {}, fewer than --min-rows {}", counted(counts.rows_read, "good row"),
                     options.min_rows);
}

}  // namespace keyfold
