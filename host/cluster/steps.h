// The steps of a cluster job: plan; map tasks and settle, as often as that asks for; reduce tasks; commit.
#pragma once

#include "host/engine/monitor.h"
#include "host/job/settings.h"

namespace keyfold::cluster {

// The tasks to run next.
struct NextTasks {
  std::string kind;  // "map" or "reduce".
  std::size_t count = 0;
};

struct PlanRequest {
  std::string work_dir;
  Settings settings;
  Names words;  // The inputs, or Hadoop's arguments.
  bool is_streaming = false;
  std::uint32_t reduce_tasks = 0;  // 0 leaves their number to `settle`.
};

struct StepRequest {
  std::string work_dir;
  Settings local;  // The options of this process alone, such as its threads.
  Observer& observer;
};

NextTasks plan_job(const PlanRequest& request);
// Rounds count from 1. The default is the latest.
void run_map_task(const StepRequest& request, std::size_t task, std::optional<std::size_t> round);
NextTasks settle_round(const StepRequest& request);
void run_reduce_task(const StepRequest& request, std::size_t task);
void commit_output(const StepRequest& request);
// For a job that is given up.
void clear_work_dir(const std::string& work_dir);

}  // namespace keyfold::cluster
