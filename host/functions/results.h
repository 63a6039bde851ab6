// Turns a sorted stream into blocks of results, and gives them to a sink.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/formats/sink.h"
#include "host/functions/functions.h"

namespace keyfold {

struct ResultPlan {
  std::vector<ResultColumn> columns;
  std::optional<FoldPlan> fold;  // Set when each group gives one row.
  bool has_sole_group = false;   // Then even no rows give one.
  std::uint64_t top = 0;
};

struct ResultOptions {
  RunOptions runs;
  std::size_t group_values_bytes = 0;
  ValueFormat values;
  const RangeBounds* range = nullptr;
  PartRange parts;
};

// Returns how many rows it wrote. The caller finishes the sink.
std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink);

}  // namespace keyfold
