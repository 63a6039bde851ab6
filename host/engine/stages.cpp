#include "host/engine/stages.h"

#include <string>
#include <vector>

#include "host/cpu/cpu_backend.h"
#include "host/engine/stage_sink.h"

namespace keyfold {
namespace {

std::unique_ptr<Backend> make_backend(const PreparedJob& prepared, const SortPlan& plan, std::size_t memory_bytes,
                                      const BackendChoice& choice, Monitor& monitor) {
  const MemoryBudget& budget = prepared.budget;
  if (!choice.is_gpu()) return cpu::make_backend(plan, budget.threads, budget.output_buffer_bytes / 2);
  return gpu::make_backend(plan, {.devices = choice.devices,
                                  .memory_limit_bytes = prepared.job.resources.gpu_memory_limit,
                                  .held_bytes = memory_bytes,
                                  .piece_bytes = budget.device_piece_bytes,
                                  .note = [&monitor](const std::string& note) { monitor.note(note); }});
}

}  // namespace

// While one stage is read out, the next fills up.
std::size_t stage_memory_bytes(const PreparedJob& prepared) {
  return prepared.budget.batch_bytes / std::min<std::size_t>(prepared.job.stages.size(), 2);
}

Sorter make_sorter(const PreparedJob& prepared, const SorterRequest& request, const BackendChoice& choice,
                   Monitor& monitor) {
  const std::size_t memory_bytes =
      std::min(prepared.job.resources.run_bytes, stage_memory_bytes(prepared) - request.reserved_bytes);
  return {request.plan, make_backend(prepared, request.plan, memory_bytes, choice, monitor),
          prepared.run_options(request.position), memory_bytes};
}

void add_sorter_stats(const Sorter& sorter, Stats& stats) {
  stats.add({.backend = sorter.backend().name(),
             .spilled_bytes = sorter.spilled_bytes(),
             .seconds = sorter.backend().seconds()});
}

std::optional<RangeBounds> find_part_bounds(const StagePlan& stage, const SortedStream& stream) {
  if (stage.range_keys == 0) return std::nullopt;
  return find_range_bounds(stream, stage.range_keys, stage.partitions);
}

std::uint64_t write_stage(const PreparedJob& prepared, const StagePlan& stage, SortedStream& stream,
                          const std::optional<RangeBounds>& bounds, PartRange parts, Sink& sink) {
  const ResultOptions options{.runs = prepared.run_options(),
                              .group_values_bytes = prepared.budget.group_values_bytes,
                              .values = prepared.job.output.values,
                              .range = bounds ? &*bounds : nullptr,
                              .parts = parts};
  const std::uint64_t rows = write_results(stage.result, stream, options, sink);
  sink.finish();
  return rows;
}

void write_last_stage(const PreparedJob& prepared, SortedStream& stream, Sink& sink, Stats& stats) {
  const StagePlan& stage = prepared.plan().stages.back();
  const std::optional<LinePlan> line_plan = plan_output_lines(prepared);
  if (const std::unique_ptr<LineStream> lines = line_plan ? stream.lines(*line_plan) : nullptr) {
    stats.rows_written = stats.gpu_rows.formatted = write_lines(*lines, threads_around_gpu(prepared.budget), sink);
    sink.finish();
  } else {
    stats.rows_written =
        write_stage(prepared, stage, stream, find_part_bounds(stage, stream), {0, stage.partitions}, sink);
  }
}

std::unique_ptr<SortedStream> run_later_stages(const PreparedJob& prepared, std::unique_ptr<SortedStream> stream,
                                               const BackendChoice& choice, Monitor& monitor, Stats& stats) {
  const std::vector<StagePlan>& stages = prepared.plan().stages;
  for (std::size_t index = 1; index < stages.size(); ++index) {
    const Monitor::TimedPhase phase(monitor, "sort", [] { return Progress(); });
    Sorter sorter = make_sorter(prepared, {stages[index].sort}, choice, monitor);
    StageSink sink(stages[index], sorter, prepared.budget.output_buffer_bytes);
    write_stage(prepared, stages[index - 1], *stream, std::nullopt, {}, sink);
    stream.reset();
    stream = sorter.finish();
    add_sorter_stats(sorter, stats);
  }
  return stream;
}

}  // namespace keyfold
