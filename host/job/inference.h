// Types for the columns that have none declared, from the job's first rows.
#pragma once

#include "host/job/bound_job.h"

namespace keyfold {

// Sets every input column's rule. Refuses a key whose order would be a guess.
void infer_types(const Job& job, std::span<const Input> inputs, BoundJob& bound);

// False when the types already meet the needs.
bool widen_types(const TypeNeeds& needs, BoundJob& bound);

// Whether a later row could still change a type.
bool types_may_widen(const BoundJob& bound);

std::vector<InputColumn> input_columns(const BoundJob& bound);

}  // namespace keyfold
