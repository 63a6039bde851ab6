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

// Both return how many rows they wrote. The caller finishes the sink.
std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink);
std::uint64_t write_lines(LineStream& lines, unsigned threads, Sink& sink);

// How the rules of kernels/ would write the results, if each is a value of one row or state of what `sort` gives.
std::optional<LinePlan> plan_lines(const ResultPlan& plan, const SortPlan& sort, const PlainStyle& style);

}  // namespace keyfold
