// What reading the input found, added up in input order so that it is the same whatever the threads did.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "host/engine/monitor.h"
#include "host/formats/source.h"
#include "host/job/job.h"

namespace keyfold {

struct RowFault {
  std::size_t input = 0;
  std::uint64_t line = 0;  // From 1, at the first byte that was read of the input.
  std::string reason;

  [[nodiscard]] std::string message(std::span<const Input> inputs) const;
};

struct RowCounts {
  std::uint64_t rows_read = 0;
  std::uint64_t lines_skipped = 0;
  std::uint64_t rows_rejected = 0;
  std::uint64_t titled_files = 0;
  std::string first_title_note;
  std::optional<RowFault> first_reject;
  std::vector<RowFault> doubts;

  // Keeps the first for each reason.
  void add_doubt(const RowFault& doubt);
};

struct ScanReport {
  RowCounts counts;
  std::uint64_t lines_in_last_input = 0;

  // Each of these ends a scan early, unless it is a survey.
  std::optional<RowFault> fault;
  TypeNeeds needs;
  bool needs_survey = false;
  bool ended_inside_row = false;
};

// Gives the notes about the job and its input, and throws if it breaks --max-rejects or --min-rows.
void judge_input(const Job& job, const Source& source, const RowCounts& counts, std::span<const Input> inputs,
                 const Monitor& monitor);

}  // namespace keyfold
