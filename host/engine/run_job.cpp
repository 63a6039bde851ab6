#include "host/engine/run_job.h"

#include "host/engine/attempt.h"
#include "host/engine/stages.h"

namespace keyfold {
namespace {

// After this many restarts, one more pass settles all types, where each widening could cost a pass of its own.
constexpr std::uint64_t kRestartsBeforeSurvey = 2;

// One job on its way from its inputs to its place. It may be run a second time, after a GPU has failed.
class JobRun {
 public:
  JobRun(PreparedJob& prepared, OutputPlace& place, Monitor& monitor)
      : prepared_(prepared), place_(place), monitor_(monitor) {}

  Stats run(const BackendChoice& choice) {
    const Job& job = prepared_.job;
    Stats stats = stats_before_running(prepared_);
    const std::unique_ptr<Attempt> attempt = read_until_types_hold(choice, stats);
    if (!std::exchange(input_is_judged_, true)) {
      write_side_file(job.output.paths.rejects, [&](OutputFile& file) { attempt->write_rejects(file); });
      judge_input(job, prepared_.source(), stats.counts, prepared_.inputs, monitor_);
    }
    LaterStages later(prepared_, choice, monitor_, stats);
    write_output(later, later.sort_all({0, attempt->sort()}));
    attempt->check_inputs();
    attempt->add_to(stats);
    return stats;
  }

 private:
  std::unique_ptr<Attempt> read_until_types_hold(const BackendChoice& choice, Stats& stats) {
    const bool may_fall_back = choice.is_gpu() && prepared_.job.resources.backend == BackendWish::kAuto;
    for (bool surveyed = input_is_judged_;; ++stats.restarts) {
      const bool types_are_final = surveyed || !types_may_widen(prepared_.selection());
      for (const Input& input : prepared_.inputs) {
        if (input.tape && types_are_final && !may_fall_back) input.tape->stop_keeping();
      }
      auto attempt = std::make_unique<Attempt>(prepared_, prepared_.inputs, choice, 0, monitor_);
      const ScanReport report = attempt->scan(types_are_final ? Types::kFinal : Types::kMayWiden);
      if (report.fault) {
        attempt->check_inputs();
        throw Error(Status::kBadData, report.fault->message(prepared_.inputs));
      }
      stats.counts = report.counts;
      if (report.needs.empty() && !report.needs_survey) return attempt;
      attempt.reset();
      if (types_are_final) throw machine_error("the input changed while it was being read");
      prepared_.widen(report.needs);
      surveyed = report.needs_survey || stats.restarts >= kRestartsBeforeSurvey;
      while (surveyed && prepared_.widen(survey_types(prepared_, prepared_.inputs, monitor_).needs)) {
      }
    }
  }

  void write_output(LaterStages& later, const SortedStage& sorted) {
    if (place_.is_terminal()) monitor_.make_way();
    const Monitor::TimedPhase phase(monitor_, "write", [&] { return Progress{sorted.stream->share_read()}; });
    if (sink_) {
      sink_->start_again();
    } else {
      sink_ = open_output(prepared_, place_);
    }
    later.write_output(sorted, *sink_);
    sink_.reset();
    place_.sync(prepared_.budget.threads);
  }

  PreparedJob& prepared_;
  OutputPlace& place_;
  Monitor& monitor_;
  bool input_is_judged_ = false;  // From then on the types are final.
  std::unique_ptr<FileSink> sink_;
};

}  // namespace

Stats run_job(Job stated, const Names& input_arguments, File standard_output, Observer& observer,
              const std::function<gpu::Probe()>& probe) {
  Monitor monitor(observer, stated.resources.quiet);
  std::vector<Input> inputs = list_job_inputs(stated, input_arguments);
  check_output_paths(stated.output.paths, inputs);
  PreparedJob prepared(std::move(stated), std::move(inputs));
  const Job& job = prepared.job;
  const BackendChoice choice =
      choose_backend(job.resources, workload_of(prepared, prepared.inputs, Product::kOutput), probe);
  OutputPlace place(job.output.paths, prepared.inputs, std::move(standard_output));

  JobRun job_run(prepared, place, monitor);
  Stats stats;
  try {
    stats = job_run.run(choice);
  } catch (const gpu::GpuError& failure) {
    stats = job_run.run(fall_back_to_cpu(job.resources, failure, monitor));
  }
  stats.seconds.merge(monitor.seconds());
  // Before the output, so that no failure leaves an output that the exit status disowns.
  write_stats(job.output.paths.stats, stats);
  place.publish();
  return stats;
}

}  // namespace keyfold
