// Runs a whole job on this machine.
#pragma once

#include <functional>

#include "host/base/file.h"
#include "host/engine/backend_choice.h"
#include "host/engine/prepared_job.h"
#include "host/engine/stats.h"
#include "host/io/output_place.h"
#include "host/job/job.h"

namespace keyfold {

Stats run_job(Job job, const Names& input_arguments, File standard_output, Observer& observer,
              const std::function<gpu::Probe()>& probe = gpu::probe);

// The middle of that, for a caller with its own inputs and its own place for the results.
Stats run_prepared(PreparedJob& prepared, const BackendChoice& choice, const Outlet& outlet, Monitor& monitor);

}  // namespace keyfold
