#include "host/engine/stages.h"

#include <deque>
#include <string>
#include <vector>

#include "host/cpu/cpu_backend.h"
#include "host/engine/stage_sink.h"
#include "host/runs/folding_backend.h"

namespace keyfold {
namespace {

std::unique_ptr<Backend> make_backend(const PreparedJob& prepared, const SorterRequest& request,
                                      std::size_t memory_bytes, const BackendChoice& choice, Monitor& monitor) {
  const MemoryBudget& budget = prepared.budget;
  const std::size_t segment_bytes = budget.output_buffer_bytes / 2;
  if (request.has_buckets) {
    const auto sole_position = request.takes_states ? std::nullopt : std::optional(request.position);
    return std::make_unique<FoldingBackend>(request.plan,
                                            FoldingOptions{budget.threads, segment_bytes, memory_bytes, sole_position});
  }
  const SortPlan plan = request.takes_states ? stored_plan(request.plan) : request.plan;
  if (!choice.is_gpu()) return cpu::make_backend(plan, budget.threads, segment_bytes);
  return gpu::make_backend(plan, {.devices = choice.devices,
                                  .memory_limit_bytes = prepared.job.resources.gpu_memory_limit,
                                  .held_bytes = memory_bytes,
                                  .piece_bytes = budget.device_piece_bytes,
                                  .note = [&monitor](const std::string& note) { monitor.note(note); }});
}

ResultOptions result_options(const PreparedJob& prepared) {
  return {.runs = prepared.run_options(),
          .group_values_bytes = prepared.budget.group_values_bytes,
          .most_text_bytes = prepared.budget.row_bytes,
          .values = prepared.job.output.values};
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
  return {request.plan, make_backend(prepared, request, memory_bytes, choice, monitor),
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

std::unique_ptr<FileSink> open_output(const PreparedJob& prepared, const Outlet& outlet) {
  return prepared.plan().sink->open({.directory = outlet.directory,
                                     .stream = outlet.stream,
                                     .parts = {0, prepared.plan().stages.back().partitions},
                                     .buffer_bytes = prepared.budget.output_buffer_bytes,
                                     .threads = prepared.budget.threads,
                                     .table_parts = prepared.budget.table_parts});
}

std::uint64_t write_stage(const PreparedJob& prepared, const StagePlan& stage, SortedStream& stream,
                          const std::optional<RangeBounds>& bounds, PartRange parts, Sink& sink) {
  ResultOptions options = result_options(prepared);
  options.range = bounds ? &*bounds : nullptr;
  options.parts = parts;
  const std::uint64_t rows = write_results(stage.result, stream, options, sink);
  sink.finish();
  return rows;
}

std::uint64_t LaterStages::write_through(const SortedStage& sorted, std::size_t end, PartRange parts, Sink& sink) {
  const std::vector<StagePlan>& stages = prepared_.plan().stages;
  const ResultOptions options = result_options(prepared_);
  std::deque<MappingSink> mappers;  // The last stage's comes first.
  for (std::size_t index = end - 1; index > sorted.index; --index) {
    mappers.emplace_back(stages[index], options, mappers.empty() ? sink : mappers.back());
  }
  const StagePlan& stage = stages[sorted.index];
  const std::uint64_t rows = write_stage(prepared_, stage, *sorted.stream, find_part_bounds(stage, *sorted.stream),
                                         parts, mappers.empty() ? sink : mappers.back());
  return mappers.empty() ? rows : mappers.front().rows_written();
}

SortedStage LaterStages::sort_next(SortedStage sorted, std::size_t next, PartRange parts) {
  const Monitor::TimedPhase phase(monitor_, "sort", [] { return Progress(); });
  const StagePlan& stage = prepared_.plan().stages[next];
  Sorter sorter = make_sorter(prepared_, {stage.sort, position_}, choice_, monitor_);
  const ResultOptions options = result_options(prepared_);
  SorterSink sink(stage, options, sorter);
  write_through(sorted, next, parts, sink);
  sorted.stream.reset();
  sorted = {next, sorter.finish()};
  add_sorter_stats(sorter, stats_);
  return sorted;
}

SortedStage LaterStages::sort_all(SortedStage sorted) {
  const std::vector<StagePlan>& stages = prepared_.plan().stages;
  for (std::size_t next = sorted.index + 1; next < stages.size(); ++next) {
    if (!stages[next].only_maps_rows()) sorted = sort_next(std::move(sorted), next);
  }
  return sorted;
}

void LaterStages::write_output(const SortedStage& sorted, Sink& sink) {
  const std::size_t stage_count = prepared_.plan().stages.size();
  const std::optional<LinePlan> line_plan = plan_output_lines(prepared_);
  if (const std::unique_ptr<LineStream> lines = line_plan ? sorted.stream->lines(*line_plan) : nullptr) {
    stats_.rows_written = stats_.gpu_rows.formatted = write_lines(*lines, threads_around_gpu(prepared_.budget), sink);
    sink.finish();
  } else {
    stats_.rows_written = write_through(sorted, stage_count, {}, sink);
  }
}

}  // namespace keyfold
