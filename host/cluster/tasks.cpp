// The map and reduce tasks. Each commits by one rename, and the first copy of a task to do so wins.
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/cluster/cluster_job.h"
#include "host/cluster/steps.h"
#include "host/engine/attempt.h"
#include "host/engine/stages.h"
#include "host/runs/merge_stream.h"

namespace keyfold::cluster {
namespace {

// Leaves room below for the numbers of a task's pieces.
constexpr int kTaskPositionShift = 40;

TaskReport map_inputs(const ClusterJob& job, std::size_t task, Committer& directory, Monitor& monitor) {
  const PreparedJob& prepared = job.prepared;
  const std::vector<Input> inputs = job.inputs_of(task);
  const Word position = static_cast<Word>(task) << kTaskPositionShift;
  const BackendChoice choice = choose_backend(prepared.job.resources.backend, prepared.workload(inputs), gpu::probe);
  Attempt attempt(prepared, inputs, choice, position, monitor);
  TaskReport report{attempt.scan(Types::kFinal)};
  ScanReport& scan = report.scan;
  if (scan.ended_inside_row) return report;

  const bool has_too_many_rejects = scan.counts.rows_rejected > prepared.job.input.max_rejects.value_or(UINT64_MAX);
  if (scan.fault || !scan.needs.empty() || has_too_many_rejects) {
    // Only `settle` can judge. The task tells it all that its rows need, so that one more round is usually the last.
    const ScanReport survey = survey_types(prepared, inputs, monitor);
    scan.needs = survey.needs;
    scan.ended_inside_row = survey.ended_inside_row;
    scan.lines_in_last_input = survey.lines_in_last_input;
  } else {
    const std::unique_ptr<SortedStream> stream = attempt.sort();
    const Monitor::TimedPhase phase(monitor, "write");
    write_published_run(*stream, prepared.run_options(position), directory.create("run"), job.plan.id);
  }
  if (!prepared.job.output.paths.rejects.empty()) attempt.write_rejects(*directory.create("rejects"));
  attempt.check_inputs();
  add_sorter_stats(attempt.sorter(), report.stats);
  return report;
}

TaskReport reduce_parts(const ClusterJob& job, std::size_t task, Committer& directory, Monitor& monitor) {
  const Monitor::TimedPhase phase(monitor, "merge");
  const PreparedJob& prepared = job.prepared;
  const StagePlan& stage = prepared.first_stage();
  const PartRange parts = job.parts_of(task);
  std::optional<RangeBounds> bounds;
  if (stage.range_keys > 0) bounds = {stage.range_keys, job.plan.range_bounds};

  TaskReport report;
  const SortPlan stored = stored_plan(stage.sort);
  const RunOptions options = prepared.run_options();
  std::vector<Run> runs =
      reduce_run_count(stored, job.open_runs(parts, bounds ? &*bounds : nullptr), options, report.stats.spilled_bytes);
  const std::unique_ptr<FileSink> sink =
      prepared.plan().sink->open({.directory = &directory,
                                  .parts = parts,
                                  .are_fragments = prepared.job.output.paths.directory.empty(),
                                  .buffer_bytes = options.buffer_bytes});
  report.stats.rows_written =
      write_stage(prepared, stage, *merge_stream(stored, std::move(runs), options), bounds, parts, *sink);
  return report;
}

using Work = TaskReport (*)(const ClusterJob&, std::size_t, Committer&, Monitor&);

void run_task(const ClusterJob& job, std::string_view kind, std::size_t task, Work work, Observer& observer) {
  const std::string path = job.work.task_path(job.plan, kind, task);
  const FileSystem& file_system = file_system_for(path);
  if (file_system.exists(path)) return;
  Monitor monitor(observer, job.prepared.job.resources.quiet);
  const std::unique_ptr<Committer> directory = file_system.begin_directory(path);
  TaskReport report = work(job, task, *directory, monitor);
  report.stats.seconds.merge(monitor.seconds());
  save_report(*directory, report);
  directory->sync(job.prepared.budget.threads);
  directory->publish(IfTaken::kRefuse);
}

}  // namespace

void run_map_task(const std::string& work_dir, std::size_t task, const Settings& local, Observer& observer) {
  run_task(ClusterJob(work_dir, local), "map", task, map_inputs, observer);
}

void run_reduce_task(const std::string& work_dir, std::size_t task, const Settings& local, Observer& observer) {
  const ClusterJob job(work_dir, local);
  job.require_settled();
  run_task(job, "reduce", task, reduce_parts, observer);
}

}  // namespace keyfold::cluster
