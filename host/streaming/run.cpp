#include "host/streaming/run.h"

#include "host/engine/run_job.h"
#include "host/io/input_changes.h"
#include "host/streaming/job_output.h"
#include "host/streaming/phases.h"

namespace keyfold::streaming {
namespace {

void run_job_with(const StreamingJob& job, const Job& resources_job, Observer& observer) {
  const Resources& resources = resources_job.resources;
  Monitor monitor(observer, resources.quiet);
  std::vector<Input> inputs = list_map_inputs(job.arguments, resources.temp_dir);
  const MemoryBudget budget = budget_for_inputs(resources_job, inputs);
  fit_to_budget(inputs, budget);
  const std::string& stats_path = resources_job.output.paths.stats;
  check_output(job, stats_path, inputs);
  JobOutput output(job, resources.temp_dir);

  const std::vector<MapSplit> splits = map_splits(inputs, job.input, budget.row_bytes);
  Phases phases(job, resources, budget, {new_job_name(), splits.size(), output.side_files_path()}, output.directory(),
                monitor);
  if (job.partitions == 0) {
    phases.map_to_parts(splits);
  } else {
    const std::unique_ptr<ScratchParts> sorted = phases.sort(sort_for_reducers(job), phases.map(splits));
    phases.reduce(*sorted, {0, job.partitions});
  }
  Stats stats = phases.stats();
  monitor.make_way();
  phases.counters().print();
  publish(output, budget.threads, stats_path, stats, monitor);
}

}  // namespace

void run(const Names& words, const Settings& resources, Observer& observer) {
  try {
    run_job_with(make_streaming_job(read_arguments(words)), make_job(resources), observer);
  } catch (const InputChanged&) {
    throw;
  } catch (const Error& error) {
    // Scripts know only Hadoop's statuses.
    if (error.status() == Status::kBadHadoopPath) throw;
    throw Error(Status::kBadData, error.what());
  }
}

}  // namespace keyfold::streaming
