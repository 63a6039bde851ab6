// What the first rows suggest about an aggregate's groups.
#pragma once

#include <span>

#include "host/plan/stage_plan.h"

namespace keyfold {

struct GroupEstimate {
  double groups = 0;
  std::size_t used_state_columns = 0;  // A lane that is zero in every group takes no room.
};

// Requires a first stage whose sort folds.
GroupEstimate estimate_groups(const Source& source, std::span<const Input> inputs, const StagePlan& stage);

}  // namespace keyfold
