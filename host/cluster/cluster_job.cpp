#include "host/cluster/cluster_job.h"

#include "host/base/threads.h"

namespace keyfold::cluster {
namespace {

Settings with_local(Settings settings, const Settings& local) {
  settings.insert(settings.end(), local.begin(), local.end());
  return settings;
}

std::vector<Input> recorded_inputs(const ClusterPlan& plan) {
  std::vector<Input> inputs;
  for (const InputRecord& record : plan.inputs) {
    inputs.push_back({.path = record.path,
                      .name = record.name,
                      .size = record.size,
                      .compression = record.compression,
                      .end = record.size});
  }
  return inputs;
}

}  // namespace

// A plan without decisions is from the first release, whose steps each made them again from the same first rows.
ClusterJob::ClusterJob(const std::string& work_dir, const Settings& local)
    : work(work_dir),
      plan(work.load_plan()),
      prepared(make_job(with_local(plan.settings, local)), recorded_inputs(plan),
               plan.decisions ? &*plan.decisions : nullptr) {
  if (!plan.decisions) prepared.set_types(std::exchange(plan.widened_types, {}));
}

void ClusterJob::save_plan() {
  plan.decisions = prepared.decisions();
  work.save_plan(plan);
}

std::vector<Input> ClusterJob::inputs_of(std::size_t map_task) const {
  if (map_task >= plan.map_tasks.size())
    throw job_error("--task {}: the map tasks are 0 to {}", map_task, plan.map_tasks.size() - 1);
  std::vector<Input> inputs;
  for (const Split& split : plan.map_tasks[map_task]) {
    Input& input = inputs.emplace_back(prepared.inputs[split.input]);
    input.begin = split.begin;
    input.end = split.end;
  }
  return inputs;
}

PartRange ClusterJob::parts_of(std::size_t reduce_task) const {
  if (reduce_task >= plan.reduce_tasks)
    throw job_error("--task {}: the reduce tasks are 0 to {}", reduce_task, plan.reduce_tasks - 1);
  const auto first_part = [&](std::size_t task) {
    return static_cast<std::uint32_t>(task * prepared.first_stage().partitions / plan.reduce_tasks);
  };
  return {first_part(reduce_task), first_part(reduce_task + 1)};
}

std::vector<Run> ClusterJob::open_runs(PartRange parts, const RangeBounds* range) const {
  const auto part_of = [&](std::string_view key) {
    return range != nullptr ? range->part_of(key) : partition_of_key(key);
  };
  std::vector<Run> runs(plan.map_tasks.size());
  parallel_for(prepared.budget.threads, runs.size(), [&](std::size_t task, unsigned) {
    runs[task] = open_published_run(work.task_path(plan, "map", task) + "/run", plan.id, parts, part_of);
  });
  std::erase_if(runs, [](const Run& run) { return run.begin >= run.end; });
  return runs;
}

void ClusterJob::require_settled() const {
  if (!plan.is_settled) throw job_error("the map tasks are not settled: run keyfold settle until it says \"reduce\"");
}

}  // namespace keyfold::cluster
