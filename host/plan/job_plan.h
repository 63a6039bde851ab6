// The plans of all a job's stages, from its source to its sink.
#pragma once

#include <memory>
#include <vector>

#include "host/formats/format.h"
#include "host/plan/stage_plan.h"

namespace keyfold {

// Points into its job and its source.
struct JobPlan {
  std::vector<StagePlan> stages;
  std::unique_ptr<SinkPlan> sink;
};

std::vector<BoundStage> bind_job(const Job& job, const Format& format, const Source& source);
// The first stage has its types. Those of the later ones follow from them.
JobPlan plan_job(const Job& job, const Format& format, const Source& source, const std::vector<BoundStage>& stages);

}  // namespace keyfold
