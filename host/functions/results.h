// Turns a sorted stream into blocks of results, and gives them to a sink.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/formats/sink.h"
#include "host/functions/result_plan.h"

namespace keyfold {

// Both return how many rows they wrote. The caller finishes the sink.
std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink);
std::uint64_t write_lines(LineStream& lines, unsigned threads, Sink& sink);

// How the rules of kernels/ would write the results, if each is a value of one row or state of what `sort` gives.
std::optional<LinePlan> plan_lines(const ResultPlan& plan, const SortPlan& sort, const PlainStyle& style);

}  // namespace keyfold
