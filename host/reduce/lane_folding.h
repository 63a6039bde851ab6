// The host's loops over lanes. A lane that is zero in every group stays absent.
#pragma once

#include "host/columns/dense_ids.h"
#include "host/sort/sort_plan.h"

namespace keyfold {

// Folds each row into the state of group ids[row].
void fold_rows_into_lanes(const LaneSet& lanes, const Block& rows, const DenseId* ids, Block& states);

// The same for rows that are states themselves, and have been carried.
void fold_states_into_lanes(const LaneSet& lanes, const Block& rows, const DenseId* ids, Block& states);

// Brings the digits of an exact sum back under 2^32, so that 2^31 more can be added to them.
void carry_digits(const LaneSet& lanes, Block& states);

}  // namespace keyfold
