#include "host/engine/run_job.h"

#include "host/engine/attempt.h"
#include "host/engine/job_output.h"
#include "host/engine/stats.h"
#include "host/job/inference.h"

namespace keyfold {
namespace {

// After this many restarts, one more pass settles all types, where each widening could cost a pass of its own.
constexpr std::uint64_t kRestartsBeforeSurvey = 2;

std::unique_ptr<Attempt> read_until_types_hold(PreparedJob& prepared, const BackendChoice& choice, Monitor& monitor,
                                               Stats& stats) {
  for (bool surveyed = false;; ++stats.restarts) {
    const bool types_are_final = surveyed || !types_may_widen(prepared.bound);
    for (const Input& input : prepared.inputs) {
      if (input.tape && types_are_final) input.tape->stop_keeping();
    }
    auto attempt = std::make_unique<Attempt>(prepared, prepared.inputs, choice, 0, monitor);
    const ScanReport report = attempt->scan(types_are_final);
    if (report.fault) {
      attempt->check_inputs();
      throw Error(Status::kBadData, report.fault->message(prepared.inputs));
    }
    stats.counts = report.counts;
    if (report.needs.empty() && !report.needs_survey) return attempt;
    attempt.reset();
    if (types_are_final) throw machine_error("the input changed while it was being read");
    widen_types(report.needs, prepared.bound);
    surveyed = report.needs_survey || stats.restarts >= kRestartsBeforeSurvey;
    while (surveyed && widen_types(survey_types(prepared, prepared.inputs, monitor).needs, prepared.bound)) {
    }
  }
}

std::uint64_t write_output(const PreparedJob& prepared, const Plan& plan, SortedStream& stream, JobOutput& output,
                           Monitor& monitor) {
  if (output.is_terminal()) monitor.hide_bar();
  const Monitor::Stage stage(monitor, "write", [&] { return Monitor::Progress{stream.share_read()}; });
  const RangeBounds bounds =
      find_range_bounds(stream, plan.range_keys, plan.range_keys > 0 ? prepared.job.partitions : 1);
  const std::unique_ptr<ResultDestination> destination = output.open(plan.result.header, prepared.budget.threads);
  const WriteOptions options{run_options(prepared, 0), prepared.budget.group_values_bytes, prepared.job.codec,
                             plan.range_keys > 0 ? &bounds : nullptr};
  const std::uint64_t rows = write_results(plan.result, stream, options, *destination);
  destination->finish();
  return rows;
}

}  // namespace

void run_job(Job stated, const Names& input_arguments, File standard_output, const std::function<gpu::Probe()>& probe) {
  Monitor monitor(stated.quiet);
  std::vector<Input> inputs = list_job_inputs(stated, input_arguments);
  check_output_paths(stated, inputs);
  PreparedJob prepared(std::move(stated), std::move(inputs));
  const Job& job = prepared.job;
  const BackendChoice choice = choose_backend(job.backend, prepared.workload(prepared.inputs), probe);
  JobOutput output(job, prepared.inputs, std::move(standard_output));

  Stats stats{.combined = prepared.combines,
              .threads = prepared.budget.threads,
              .splits = count_job_splits(job, prepared.inputs),
              .partitions = job.partitions};
  const std::unique_ptr<Attempt> attempt = read_until_types_hold(prepared, choice, monitor, stats);
  write_side_file(job.rejects_path,
                  [&](const File& file) { attempt->rejects().read([&](std::string_view text) { file.write(text); }); });
  if (!prepared.header_note.empty()) monitor.note(prepared.header_note);
  judge_counts(job, stats.counts, prepared.inputs, monitor);
  stats.rows_written = write_output(prepared, attempt->plan(), *attempt->sort(), output, monitor);
  attempt->check_inputs();

  stats.backend = attempt->sorter().backend().name();
  stats.spilled_bytes = attempt->sorter().spilled_bytes();
  stats.seconds = monitor.seconds();
  stats.seconds.merge(attempt->sorter().backend().seconds());
  // Before the output, so that no failure leaves an output that the exit status disowns.
  write_stats(job.stats_path, stats);
  const std::string summary = fmt::format("read {} and wrote {} on the {} backend",
                                          counted(stats.counts.rows_read, "row"), stats.rows_written, stats.backend);
  output.publish();
  monitor.summarize(summary);
}

}  // namespace keyfold
