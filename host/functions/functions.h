// The functions of --select. An aggregate is some lanes and a finisher, or else reads each whole group in order; an
// ordered function gives a value for every row.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/columns/column_builder.h"
#include "host/reduce/fold_builder.h"
#include "host/runs/run_writer.h"
#include "host/sort/slice.h"
#include "host/types/value_format.h"
#include "kernels/lane_results.h"

namespace keyfold {

struct Call {
  std::string text;  // As written, for messages.
  std::optional<std::uint32_t> column;
  ColumnType type;
  std::optional<std::string> parameter;
};

// What a function may use on one thread.
struct Workspace {
  const SortPlan& plan;
  RunOptions runs;
  std::size_t memory_bytes = 0;
  ValueFormat values;  // For a function that turns values into text.
};

// Sees all of each group's rows, in order, and puts the results for its groups or rows.
class SliceReader {
 public:
  virtual ~SliceReader() = default;
  // `values` is the call's column, if it has one.
  virtual void read(const Slice& slice, const Column& values, ColumnBuilder& out) = 0;
  // The result of an aggregate over no rows.
  virtual void put_empty(ColumnBuilder& out) { out.put_null(); }
};

using Finisher = std::function<void(const Block& states, std::size_t group, ColumnBuilder& out)>;
using ReaderMaker = std::function<std::unique_ptr<SliceReader>(const Workspace&)>;

// How one column of results is made. At most one way is set; with none, it is `column` of every row.
struct ResultColumn {
  ColumnType type;
  std::optional<std::uint32_t> state_column;  // It is a column of the groups' states.
  std::optional<LaneRule> lane_rule;
  Finisher finish;
  ReaderMaker make_reader;

  std::optional<std::uint32_t> column;  // Of the sorted rows, that it is made from.
  bool drops_zero_sign = false;         // -0 and 0 are one key, so neither may stand for the other by chance.

  [[nodiscard]] bool is_from_state() const { return state_column || lane_rule || finish; }
};

inline ColumnType exact_sum_type(ColumnType summed) { return {Type::kWideDecimal, summed.scale}; }

enum class Need { kNone, kOptional, kRequired };

// What a function does with its column, which guides the guess of its type.
enum class ColumnUse { kCopies, kCounts, kTellsApart, kOrders, kCalculates, kMeasures };

struct Function {
  std::string_view name;
  std::string_view example;
  Need column;
  Need parameter;
  ColumnUse use;
  ResultColumn (*make)(const Call& call, FoldBuilder& fold);
};

std::span<const Function> aggregates();
std::span<const Function> ordered_functions();

inline Names function_names(std::span<const Function> functions) {
  Names names;
  for (const Function& function : functions) names.emplace_back(function.name);
  return names;
}

}  // namespace keyfold
