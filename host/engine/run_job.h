// A whole job on this machine.
#pragma once

#include "host/base/file.h"
#include "host/engine/backend_choice.h"
#include "host/job/job.h"

namespace keyfold {

void run_job(Job job, const Names& input_arguments, File standard_output,
             const std::function<gpu::Probe()>& probe = gpu::probe);

}  // namespace keyfold
