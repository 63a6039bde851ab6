// All that one stage does, with its types fixed. A type that widens gets a new plan.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/expression/typing.h"
#include "host/functions/results.h"
#include "host/plan/bound_stage.h"

namespace keyfold {

// The keyfield partitioner hashes text, so it gets a column of its own that is computed before the sort.
struct KeyFieldHash {
  std::vector<std::uint32_t> sources;
  std::string delimiter;
  std::uint32_t column = 0;
};

struct StagePlan {
  BoundStage bound;
  Schema schema;                         // Of the blocks that go in.
  std::vector<PlannedFormula> formulas;  // Those that make columns, and the filters.
  // By column, for a stage after the first: which of the results before it that is.
  std::vector<std::optional<std::size_t>> taken_results;
  std::optional<KeyFieldHash> keyfield;
  std::vector<bool> stored;  // By column: whether it is needed past the filters.

  SortPlan sort;
  std::uint32_t partitions = 1;
  std::size_t range_keys = 0;  // Above 0 when the parts are ranges of that many leading keys.

  ResultPlan result;
  ResultShape shape;  // Of the blocks that come out.

  // Whether each row gives its result alone, and in its place. Then the stage needs no sorter.
  [[nodiscard]] bool only_maps_rows() const;
};

struct StageSetting {
  const ValueSyntax& syntax;  // For the literals in expressions and tables.
  std::string key_separator;
  bool writes_part_files = false;
};

StagePlan plan_stage(const Stage& stage, BoundStage bound, const StageSetting& setting);

}  // namespace keyfold
