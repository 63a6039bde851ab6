#include "host/engine/run_job.h"

#include "host/engine/attempt.h"
#include "host/engine/stages.h"

namespace keyfold {
namespace {

// After this many restarts, one more pass settles all types, where each widening could cost a pass of its own.
constexpr std::uint64_t kRestartsBeforeSurvey = 2;

std::unique_ptr<Attempt> read_until_types_hold(PreparedJob& prepared, const BackendChoice& choice, Monitor& monitor,
                                               Stats& stats) {
  for (bool surveyed = false;; ++stats.restarts) {
    const bool types_are_final = surveyed || !types_may_widen(prepared.selection());
    for (const Input& input : prepared.inputs) {
      if (input.tape && types_are_final) input.tape->stop_keeping();
    }
    auto attempt = std::make_unique<Attempt>(prepared, prepared.inputs, choice, 0, monitor);
    const ScanReport report = attempt->scan(types_are_final ? Types::kFinal : Types::kMayWiden);
    if (report.fault) {
      attempt->check_inputs();
      throw Error(Status::kBadData, report.fault->message(prepared.inputs));
    }
    stats.counts = report.counts;
    if (report.needs.empty() && !report.needs_survey) return attempt;
    attempt.reset();
    if (types_are_final) throw machine_error("the input changed while it was being read");
    prepared.widen(report.needs);
    surveyed = report.needs_survey || stats.restarts >= kRestartsBeforeSurvey;
    while (surveyed && prepared.widen(survey_types(prepared, prepared.inputs, monitor).needs)) {
    }
  }
}

std::uint64_t write_output(const PreparedJob& prepared, SortedStream& stream, OutputPlace& place, Monitor& monitor) {
  if (place.is_terminal()) monitor.make_way();
  const Monitor::TimedPhase phase(monitor, "write", [&] { return Progress{stream.share_read()}; });
  const StagePlan& stage = prepared.plan().stages.back();
  const PartRange parts{0, stage.partitions};
  const std::optional<RangeBounds> bounds = find_part_bounds(stage, stream);
  const std::unique_ptr<FileSink> sink =
      prepared.plan().sink->open({.directory = place.directory(),
                                  .stream = place.stream(),
                                  .parts = parts,
                                  .buffer_bytes = prepared.budget.output_buffer_bytes});
  const std::uint64_t rows = write_stage(prepared, stage, stream, bounds, parts, *sink);
  place.sync(prepared.budget.threads);
  return rows;
}

}  // namespace

Stats run_job(Job stated, const Names& input_arguments, File standard_output, Observer& observer,
              const std::function<gpu::Probe()>& probe) {
  Monitor monitor(observer, stated.resources.quiet);
  std::vector<Input> inputs = list_job_inputs(stated, input_arguments);
  check_output_paths(stated.output.paths, inputs);
  PreparedJob prepared(std::move(stated), std::move(inputs));
  const Job& job = prepared.job;
  const BackendChoice choice = choose_backend(job.resources.backend, prepared.workload(prepared.inputs), probe);
  OutputPlace place(job.output.paths, prepared.inputs, std::move(standard_output));
  Stats stats = stats_before_running(prepared);

  const std::unique_ptr<Attempt> attempt = read_until_types_hold(prepared, choice, monitor, stats);
  write_side_file(job.output.paths.rejects, [&](OutputFile& file) { attempt->write_rejects(file); });
  judge_input(job, prepared.source(), stats.counts, prepared.inputs, monitor);
  stats.rows_written =
      write_output(prepared, *run_later_stages(prepared, attempt->sort(), choice, monitor, stats), place, monitor);
  attempt->check_inputs();

  add_sorter_stats(attempt->sorter(), stats);
  stats.seconds.merge(monitor.seconds());
  // Before the output, so that no failure leaves an output that the exit status disowns.
  write_stats(job.output.paths.stats, stats);
  place.publish();
  return stats;
}

}  // namespace keyfold
