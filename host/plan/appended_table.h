// Whether a job's results belong in the table that --append adds them to.
#pragma once

#include "host/plan/job_plan.h"

namespace keyfold {

// Throws for another number of buckets, or for a column that could not be read together with that of the table's first
// file. The keys of buckets must have the very same types, since those decide the hash.
void check_fits_table(const Job& job, const Format& format, const StagePlan& last, const MemoryBudget& budget);

}  // namespace keyfold
