// Decides how many tasks merge a stage's runs, where their shares are cut, and whether they write the output.
//
// Tasks that share a part of the output each write a *fragment* of its file, and `commit` has to copy those into one.
// That is free for one stream, which it copies anyway, and never needed for key folders, which are kept whole. But a
// plain directory's parts are otherwise just linked into place, so there each partition gets one task unless the user
// asks for more, and only a part that is far larger than the others is cut.
#pragma once

#include "host/cluster/staged_job.h"

namespace keyfold::cluster {

// `latest` are the results of the round that is being settled.
Round plan_merge_round(const StagedJob& job, std::size_t stage, std::span<const TaskResult> latest);
Round plan_bounds_round(const StagedJob& job, std::size_t stage, std::span<const TaskResult> latest);

}  // namespace keyfold::cluster
