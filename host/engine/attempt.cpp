#include "host/engine/attempt.h"

#include "host/cpu/cpu_backend.h"
#include "host/engine/fallback_backend.h"

namespace keyfold {
namespace {

constexpr std::size_t kRejectsInMemoryBytes = 256 << 10;

// Mapping spares a copy of the text that is sorted. Mapped pages stay resident, so it needs room for them all.
std::size_t bytes_to_map(const PreparedJob& prepared, const Plan& plan, std::span<const Input> inputs) {
  bool stores_text = false;
  for (std::size_t c = 0; c < plan.stored.size(); ++c) stores_text |= plan.stored[c] && is_text(plan.sort.schema[c]);
  std::uint64_t bytes = 0;
  for (const Input& input : inputs) bytes += is_splittable(input, prepared.job.encoding) ? input.end - input.begin : 0;
  return stores_text && !prepared.combines && bytes <= prepared.budget.batch_bytes / 3 ? bytes : 0;
}

ReadOptions mapping_if(bool map_files, ReadOptions options) {
  options.map_files = map_files;
  return options;
}

std::unique_ptr<Backend> make_backend(const PreparedJob& prepared, SortPlan plan, const BackendChoice& choice,
                                      Monitor& monitor) {
  const MemoryBudget& budget = prepared.budget;
  if (choice.devices.empty()) return cpu::make_backend(plan, budget.threads);
  // Combined states are few, and the host merges them.
  if (prepared.combines) plan.fold.reset();
  auto gpu =
      gpu::make_backend(plan, {choice.devices, prepared.job.gpu_memory_limit, budget.pinned_bytes, budget.threads});
  if (prepared.job.backend == BackendWish::kCuda) return gpu;
  return with_cpu_fallback(std::move(gpu), plan, budget.threads,
                           [&monitor](const std::string& note) { monitor.note(note); });
}

Sorter make_sorter(const PreparedJob& prepared, const Plan& plan, const BackendChoice& choice, Word position,
                   std::size_t mapped_bytes, Monitor& monitor) {
  const MemoryBudget& budget = prepared.budget;
  const SortPlan sorted = prepared.combines ? stored_plan(plan.sort) : plan.sort;
  const std::size_t elsewhere = mapped_bytes + (prepared.combines ? budget.threads * budget.combiner_bytes : 0);
  return {sorted, make_backend(prepared, sorted, choice, monitor), run_options(prepared, position),
          std::min(prepared.job.run_bytes, budget.batch_bytes - elsewhere)};
}

}  // namespace

RunOptions run_options(const PreparedJob& prepared, Word position) {
  const MemoryBudget& budget = prepared.budget;
  const Job& job = prepared.job;
  return {.temp_dir = job.temp_dir,
          .threads = budget.threads,
          .block_bytes = std::min(budget.run_block_bytes, std::max<std::size_t>(job.run_bytes / 64, 256)),
          .piece_bytes = std::min(budget.merge_piece_bytes, std::max<std::size_t>(job.run_bytes, 4096)),
          .buffer_bytes = budget.output_buffer_bytes,
          .merge_width = job.merge_width,
          .position = position};
}

Attempt::Attempt(const PreparedJob& prepared, std::span<const Input> inputs, const BackendChoice& choice, Word position,
                 Monitor& monitor)
    : prepared_(prepared),
      inputs_(inputs),
      position_(position),
      monitor_(monitor),
      plan_(make_plan(prepared.job, prepared.bound)),
      mapped_bytes_(bytes_to_map(prepared, plan_, inputs)),
      reader_(inputs, mapping_if(mapped_bytes_ > 0, prepared.bound.read)),
      sorter_(make_sorter(prepared, plan_, choice, position, mapped_bytes_, monitor)),
      rejects_(prepared.job.temp_dir, kRejectsInMemoryBytes) {}

ScanReport Attempt::scan(bool types_are_final) {
  const ScanTarget target{sorter_, rejects_, position_, types_are_final};
  return Scan(prepared_, plan_, inputs_, reader_, &target).run(monitor_);
}

std::unique_ptr<SortedStream> Attempt::sort() {
  const Monitor::Stage stage(monitor_, "sort");
  return sorter_.finish();
}

ScanReport survey_types(const PreparedJob& prepared, std::span<const Input> inputs, Monitor& monitor) {
  const Plan plan = make_plan(prepared.job, prepared.bound);
  PieceReader reader(inputs, prepared.bound.read);
  return Scan(prepared, plan, inputs, reader, nullptr).run(monitor);
}

}  // namespace keyfold
