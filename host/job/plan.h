// All that one attempt at a job needs, with its types fixed. A type that widens gets a new plan.
#pragma once

#include "host/expression/typing.h"
#include "host/job/bound_job.h"
#include "host/results/result_writer.h"

namespace keyfold {

struct PlannedFormula {
  Formula formula;
  std::string description;              // For messages.
  std::optional<std::uint32_t> column;  // None for a filter.
};

struct KeyFieldHash {
  std::vector<std::uint32_t> sources;
  char delimiter = '\t';
  std::uint32_t column = 0;
};

struct Plan {
  std::vector<InputColumn> inputs;
  std::vector<PlannedFormula> formulas;  // The derivations, then the filters.
  std::optional<KeyFieldHash> keyfield;
  std::vector<bool> stored;  // By column: whether it is needed past the filters.
  SortPlan sort;
  std::size_t range_keys = 0;  // Above 0 when the parts are ranges of that many leading keys.
  ResultPlan result;
};

Plan make_plan(const Job& job, const BoundJob& bound);

}  // namespace keyfold
