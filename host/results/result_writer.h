// Turns the sorted stream into the job's output text.
#pragma once

#include <optional>

#include "host/results/functions.h"
#include "host/results/row_rewriter.h"

namespace keyfold {

// The column that holds each row as it was read, in jobs that write whole rows.
constexpr std::uint32_t kWholeRowColumn = 0;

struct ResultPlan {
  std::vector<ResultColumn> columns;  // None for whole rows.
  std::optional<FoldPlan> fold;       // Set when each group gives one row.
  bool has_sole_group = false;        // Then even no rows give one.
  std::uint64_t top = 0;
  std::optional<RewriteRule> rewrite;
  CellFormat format;
  std::string header;  // Empty, or a whole line.
};

struct WriteOptions {
  RunOptions runs;
  std::size_t group_values_bytes = 0;
  Codec codec = Codec::kNone;
  const RangeBounds* range = nullptr;
  PartRange parts = {0, UINT32_MAX};
};

// Returns how many rows it wrote.
std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const WriteOptions& options,
                            Destination& destination);

}  // namespace keyfold
