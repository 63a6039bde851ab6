#include "host/engine/stages.h"

#include <string>
#include <vector>

#include "host/cpu/cpu_backend.h"
#include "host/engine/fallback_backend.h"
#include "host/engine/stage_sink.h"

namespace keyfold {
namespace {

std::unique_ptr<Backend> make_backend(const PreparedJob& prepared, SortPlan plan, const BackendChoice& choice,
                                      Monitor& monitor) {
  const MemoryBudget& budget = prepared.budget;
  const Resources& resources = prepared.job.resources;
  if (choice.devices.empty()) return cpu::make_backend(plan, budget.threads);
  // Combined states are few, and the host merges them.
  if (plan.fold && plan.fold->merges_states) plan.fold.reset();
  auto gpu = gpu::make_backend(plan, {choice.devices, resources.gpu_memory_limit, budget.pinned_bytes, budget.threads});
  if (resources.backend == BackendWish::kCuda) return gpu;
  return with_cpu_fallback(std::move(gpu), plan, budget.threads,
                           [&monitor](const std::string& note) { monitor.note(note); });
}

}  // namespace

// While one stage is read out, the next fills up.
std::size_t stage_memory_bytes(const PreparedJob& prepared) {
  return prepared.budget.batch_bytes / std::min<std::size_t>(prepared.job.stages.size(), 2);
}

Sorter make_sorter(const PreparedJob& prepared, const SorterRequest& request, const BackendChoice& choice,
                   Monitor& monitor) {
  return {request.plan, make_backend(prepared, request.plan, choice, monitor), prepared.run_options(request.position),
          std::min(prepared.job.resources.run_bytes, stage_memory_bytes(prepared) - request.reserved_bytes)};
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
