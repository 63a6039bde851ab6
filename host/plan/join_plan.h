// The stage that a join is: a secondary sort of both inputs, by keys that each row takes from its own input.
#pragma once

#include "host/plan/join_source.h"
#include "host/plan/key_columns.h"

namespace keyfold {

BoundStage bind_join(const Join& join, const JoinSource& source, const StageInput& input, const Demand& demand);

// Gives the two sides of each key types that can be compared, where one of them was guessed.
void match_key_types(BoundStage& bound);

// Plans the sort, before the results.
void plan_join(const BoundStage& bound, const ValueSyntax& syntax, ExtraColumns& extra, StagePlan& plan);
// After the results: a main key that has the sort key's type need not be stored twice.
void read_main_keys_from_sort_keys(const BoundStage& bound, StagePlan& plan);

}  // namespace keyfold
