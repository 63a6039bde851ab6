// The steps that one process takes: plan, settle and commit.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "host/base/signals.h"
#include "host/cluster/cluster_job.h"
#include "host/cluster/splits.h"
#include "host/cluster/steps.h"
#include "host/engine/attempt.h"
#include "host/engine/job_output.h"
#include "host/job/inference.h"
#include "host/runs/merge_stream.h"

namespace keyfold::cluster {
namespace {

namespace fs = std::filesystem;

// Tasks run in other directories.
Settings with_absolute_paths(Settings settings) {
  for (auto& [name, value] : settings) {
    if (find_option(job_options(), name)->takes_path() && !value.empty()) value = fs::absolute(value);
  }
  return settings;
}

NextTasks start_round(const WorkDir& work, ClusterPlan& plan) {
  const std::string last_round = work.round_path(plan);
  std::random_device random;
  plan.id = std::uniform_int_distribution<std::uint64_t>()(random);
  work.save_plan(plan);
  std::error_code ignored;
  fs::remove_all(last_round, ignored);
  return {"map", plan.map_tasks.size()};
}

void copy_file(const std::string& path, const std::function<void(std::string_view)>& write) {
  const File file = File::open(path, O_RDONLY);
  Vector<char> buffer(1 << 20);
  while (const std::size_t size = file.read(buffer.data(), buffer.size())) write({buffer.data(), size});
}

void add_task_stats(Stats& total, const Stats& task) {
  if (!task.backend.empty())
    total.backend = total.backend.empty() || total.backend == task.backend ? task.backend : "mixed";
  total.rows_written += task.rows_written;
  total.spilled_bytes += task.spilled_bytes;
  for (const auto& [stage, seconds] : task.seconds) total.seconds[stage] += seconds;
}

// Adds up the reports in input order, and throws the first fault as one machine would have.
void add_up(ClusterJob& job, std::span<const TaskReport> reports) {
  RowCounts& total = job.plan.stats.counts;
  std::uint64_t lines_so_far = 0;  // Of the input that the last task ended in.
  for (std::size_t task = 0; task < reports.size(); ++task) {
    const ScanReport& scan = reports[task].scan;
    const std::vector<Split>& splits = job.plan.map_tasks[task];
    const auto lines_before = [&](std::size_t split) { return splits[split].begin > 0 ? lines_so_far : 0; };
    const auto in_whole_job = [&](const RowFault& fault) {
      return RowFault{splits[fault.input].input, lines_before(fault.input) + fault.line, fault.reason};
    };
    if (scan.fault) throw Error(Status::kBadData, in_whole_job(*scan.fault).message(job.prepared.inputs));
    if (scan.counts.first_reject && !total.first_reject) total.first_reject = in_whole_job(*scan.counts.first_reject);
    if (total.titled_files == 0) total.first_title_note = scan.counts.first_title_note;
    total.titled_files += scan.counts.titled_files;
    total.rows_read += scan.counts.rows_read;
    total.lines_skipped += scan.counts.lines_skipped;
    total.rows_rejected += scan.counts.rows_rejected;
    add_task_stats(job.plan.stats, reports[task].stats);
    if (!splits.empty()) lines_so_far = lines_before(splits.size() - 1) + scan.lines_in_last_input;
  }
}

// True when the map tasks must run again. A task that started inside a row read nonsense, so cuts come first.
bool revise_plan(ClusterJob& job, std::span<const TaskReport> reports) {
  if (std::ranges::any_of(reports, [](const TaskReport& report) { return report.scan.ended_inside_row; })) {
    if (job.plan.stats.restarts > 0) throw machine_error("the input changed while it was being read");
    job.plan.map_tasks = plan_map_tasks(job.prepared, true);
    return true;
  }
  TypeNeeds needs;
  for (const TaskReport& report : reports) {
    for (const auto& [column, need] : report.scan.needs) needs[column].add(need);
  }
  if (!widen_types(needs, job.prepared.bound)) return false;
  make_plan(job.prepared.job, job.prepared.bound);  // Refuses a job that the wider types do not suit.
  job.plan.types.clear();
  for (const JobColumn& column : job.prepared.bound.columns) job.plan.types.push_back(column.rule.type);
  return true;
}

std::vector<std::string> settle_range_bounds(const ClusterJob& job) {
  const Plan plan = make_plan(job.prepared.job, job.prepared.bound);
  if (plan.range_keys == 0) return {};
  const auto stream =
      merge_stream(stored_plan(plan.sort), job.open_runs({0, 1}, nullptr), run_options(job.prepared, 0));
  return find_range_bounds(*stream, plan.range_keys, job.prepared.job.partitions).last_keys;
}

// A link leaves the task's result whole, so that `commit` can be tried again.
void place_part(const std::string& from, const std::string& to) {
  if (const auto lock = hold_off_signals(); link(from.c_str(), to.c_str()) == 0) return;
  const File copy = create_unfinished_file(to);
  copy_file(from, [&](std::string_view bytes) { copy.write(bytes); });
  copy.sync();
}

}  // namespace

NextTasks plan_job(const std::string& work_dir, const Settings& settings, const Names& input_arguments,
                   std::uint32_t reduce_tasks) {
  const WorkDir work(work_dir);
  ClusterPlan plan{.settings = with_absolute_paths(settings)};
  Job stated = make_job(settings);
  std::vector<Input> inputs = list_job_inputs(stated, input_arguments);
  for (const Input& input : inputs) {
    if (input.is_pipe) throw job_error("{} is a pipe, which a cluster's tasks cannot share", input.name);
    plan.inputs.push_back({fs::absolute(input.path), input.name, input.size, input.compression});
  }
  check_output_paths(stated, inputs);
  if (!stated.output_dir.empty() && (work.path() + "/").starts_with(resolved_path(stated.output_dir).string() + "/")) {
    throw job_error("--work-dir must lie outside the output, {}", stated.output_dir);
  }
  const PreparedJob prepared(std::move(stated), std::move(inputs));
  const std::uint32_t partitions = prepared.job.partitions;
  plan.map_tasks = plan_map_tasks(prepared, false);
  plan.reduce_tasks = reduce_tasks == 0 ? partitions : std::min(reduce_tasks, partitions);
  plan.stats = {.combined = prepared.combines,
                .threads = prepared.budget.threads,
                .splits = count_job_splits(prepared.job, prepared.inputs),
                .partitions = partitions};
  work.create();
  return start_round(work, plan);
}

NextTasks settle_maps(const std::string& work_dir, const Settings& local) {
  ClusterJob job(work_dir, local);
  ClusterPlan& plan = job.plan;
  if (plan.is_settled) return {"reduce", plan.reduce_tasks};
  std::vector<TaskReport> reports;
  for (std::size_t task = 0; task < plan.map_tasks.size(); ++task)
    reports.push_back(job.work.load_report(plan, "map", task));
  if (revise_plan(job, reports)) {
    ++plan.stats.restarts;
    return start_round(job.work, plan);
  }
  add_up(job, reports);
  const Job& options = job.prepared.job;
  write_side_file(options.rejects_path, [&](const File& file) {
    for (std::size_t task = 0; task < reports.size(); ++task) {
      copy_file(job.work.task_path(plan, "map", task) + "/rejects", [&](std::string_view text) { file.write(text); });
    }
  });
  const Monitor monitor(options.quiet);
  if (!job.prepared.header_note.empty()) monitor.note(job.prepared.header_note);
  judge_counts(options, plan.stats.counts, job.prepared.inputs, monitor);
  plan.range_bounds = settle_range_bounds(job);
  plan.is_settled = true;
  job.work.save_plan(plan);
  return {"reduce", plan.reduce_tasks};
}

void commit_output(const std::string& work_dir, const Settings& local) {
  ClusterJob job(work_dir, local);
  job.require_settled();
  const Job& options = job.prepared.job;
  Names parts;
  for (std::size_t task = 0; task < job.plan.reduce_tasks; ++task) {
    add_task_stats(job.plan.stats, job.work.load_report(job.plan, "reduce", task).stats);
    while (parts.size() < job.parts_of(task).end) {
      parts.push_back(job.work.task_path(job.plan, "reduce", task) + "/" +
                      part_name(static_cast<std::uint32_t>(parts.size()), options.codec));
    }
  }
  JobOutput output(options, job.prepared.inputs, File::standard(STDOUT_FILENO, "standard output"));
  if (output.directory().empty()) {
    const auto destination = output.open(make_plan(options, job.prepared.bound).result.header, 1);
    for (const std::string& part : parts)
      copy_file(part, [&](std::string_view bytes) { destination->place(0, bytes.size()).write(bytes); });
    destination->finish();
  } else {
    for (const std::string& part : parts) place_part(part, output.directory() / fs::path(part).filename());
  }
  write_stats(options.stats_path, job.plan.stats);
  output.publish();
  job.work.remove();
}

}  // namespace keyfold::cluster
