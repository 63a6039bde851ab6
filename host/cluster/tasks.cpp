// The map and reduce tasks. Each commits by one rename, and the first copy of a task to do so wins.
#include "host/cluster/cluster_job.h"
#include "host/cluster/steps.h"
#include "host/engine/attempt.h"
#include "host/job/inference.h"
#include "host/output/staging.h"
#include "host/runs/merge_stream.h"

namespace keyfold::cluster {
namespace {

// Leaves room below for the numbers of a task's pieces.
constexpr int kTaskPositionShift = 40;

bool is_done(const std::string& task_path) {
  std::error_code ignored;
  return std::filesystem::exists(task_path, ignored);
}

void save_rejects(const Spool& rejects, const std::string& path) {
  const File file = create_unfinished_file(path);
  rejects.read([&](std::string_view text) { file.write(text); });
  file.sync();
}

TaskReport map_inputs(const ClusterJob& job, std::size_t task, const std::string& directory, Monitor& monitor) {
  const PreparedJob& prepared = job.prepared;
  const std::vector<Input> inputs = job.inputs_of(task);
  const Word position = static_cast<Word>(task) << kTaskPositionShift;
  Attempt attempt(prepared, inputs, choose_backend(prepared.job.backend, prepared.workload(inputs), gpu::probe),
                  position, monitor);
  TaskReport report{attempt.scan(true)};
  ScanReport& scan = report.scan;
  if (scan.ended_inside_row) return report;
  if (scan.fault || !scan.needs.empty() || scan.counts.rows_rejected > prepared.job.max_rejects.value_or(UINT64_MAX)) {
    // A task decides nothing alone. It tells all that its rows need, so that one more round is usually the last.
    const ScanReport survey = survey_types(prepared, inputs, monitor);
    scan.needs = survey.needs;
    scan.ended_inside_row = survey.ended_inside_row;
    scan.lines_in_last_input = survey.lines_in_last_input;
  } else {
    const std::unique_ptr<SortedStream> stream = attempt.sort();
    const Monitor::Stage stage(monitor, "write");
    write_published_run(*stream, run_options(prepared, position), create_unfinished_file(directory + "/run"),
                        job.plan.id);
  }
  if (!prepared.job.rejects_path.empty()) save_rejects(attempt.rejects(), directory + "/rejects");
  attempt.check_inputs();
  report.stats = {.backend = attempt.sorter().backend().name(),
                  .spilled_bytes = attempt.sorter().spilled_bytes(),
                  .seconds = attempt.sorter().backend().seconds()};
  return report;
}

TaskReport reduce_parts(const ClusterJob& job, std::size_t task, const std::string& directory, Monitor& monitor) {
  const Monitor::Stage stage(monitor, "merge");
  const PreparedJob& prepared = job.prepared;
  const Plan plan = make_plan(prepared.job, prepared.bound);
  const SortPlan stored = stored_plan(plan.sort);
  const RangeBounds bounds{plan.range_keys, job.plan.range_bounds};
  const WriteOptions options{run_options(prepared, 0), prepared.budget.group_values_bytes, prepared.job.codec,
                             plan.range_keys > 0 ? &bounds : nullptr, job.parts_of(task)};
  TaskReport report;
  std::vector<Run> runs =
      reduce_run_count(stored, job.open_runs(options.parts, options.range), options.runs, report.stats.spilled_bytes);
  // Parts that go to one stream share one header, which `commit` writes.
  const std::string header = prepared.job.output_dir.empty() ? "" : plan.result.header;
  const auto destination = parts_destination(directory, options.parts, header, options.codec, options.runs.threads);
  report.stats.rows_written =
      write_results(plan.result, *merge_stream(stored, std::move(runs), options.runs), options, *destination);
  destination->finish();
  return report;
}

using Work = TaskReport (*)(const ClusterJob&, std::size_t, const std::string&, Monitor&);

void run_task(const ClusterJob& job, std::string_view kind, std::size_t task, Work work) {
  const std::string path = job.work.task_path(job.plan, kind, task);
  if (is_done(path)) return;
  Monitor monitor(job.prepared.job.quiet);
  Staging staging(path);
  const std::string directory = staging.create_directory();
  TaskReport report = work(job, task, directory, monitor);
  report.stats.seconds.merge(monitor.seconds());
  save_report(directory, report);
  staging.publish(false);
}

}  // namespace

void run_map_task(const std::string& work_dir, std::size_t task, const Settings& local) {
  run_task(ClusterJob(work_dir, local), "map", task, map_inputs);
}

void run_reduce_task(const std::string& work_dir, std::size_t task, const Settings& local) {
  const ClusterJob job(work_dir, local);
  job.require_settled();
  run_task(job, "reduce", task, reduce_parts);
}

}  // namespace keyfold::cluster
