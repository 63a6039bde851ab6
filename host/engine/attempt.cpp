#include "host/engine/attempt.h"

#include <cstdint>
#include <string_view>

#include "host/engine/stages.h"

namespace keyfold {
namespace {

constexpr std::size_t kRejectsInMemoryBytes = 256 << 10;

// Mapping spares a copy of the text that is sorted. Mapped pages stay resident, so it needs room for them all.
std::size_t bytes_to_map(const PreparedJob& prepared, std::span<const Input> inputs) {
  const StagePlan& plan = prepared.first_stage();
  if (keeps_overall_top(plan.sort) || prepared.source().main().info().line_format.empty()) return 0;
  bool stores_text = false;
  for (std::size_t c = 0; c < plan.stored.size(); ++c) stores_text |= plan.stored[c] && is_text(plan.schema[c]);
  std::uint64_t bytes = 0;
  for (const Input& input : inputs) bytes += prepared.source().is_splittable(input) ? input.end - input.begin : 0;
  return stores_text && bytes <= stage_memory_bytes(prepared) / 3 ? bytes : 0;
}

SorterRequest first_sorter(const PreparedJob& prepared, const Route& route, Word position, std::size_t mapped_bytes) {
  const SortPlan& plan = prepared.first_stage().sort;
  const bool has_tables = route.host_combines.yes || plan.top > 0;  // A combiner or a top filter, on each thread.
  const std::size_t table_bytes = has_tables ? prepared.budget.threads * prepared.budget.combiner_bytes : 0;
  return {plan, position, mapped_bytes + table_bytes, route.has_buckets, route.host_combines.yes};
}

// A combiner takes a piece whole, and each of its rows may start a group.
void suit_to_combiner(const PreparedJob& prepared, ReadingOptions& options) {
  constexpr double kLeastBytes = 4096;
  options.most_rows = groups_that_fit(prepared.first_stage().sort.fold, prepared.budget.combiner_bytes);
  const double bytes = static_cast<double>(options.most_rows) * prepared.source().info().bytes_per_row;
  options.piece_bytes =
      static_cast<std::size_t>(std::min(static_cast<double>(options.piece_bytes), std::max(bytes, kLeastBytes)));
}

// For a GPU that takes every piece: large ones, and in memory that it can reach when it parses them too.
void suit_to_gpu(const PreparedJob& prepared, const Route& route, Backend& backend, ReadingOptions& options) {
  options.piece_bytes = backend.piece_bytes(
      std::min<std::uint64_t>(prepared.budget.device_piece_bytes, prepared.job.resources.split_bytes));
  if (route.gpu_parses.yes) options.allocate = [&backend](std::size_t bytes) { return backend.allocate_piece(bytes); };
}

}  // namespace

Attempt::Attempt(const PreparedJob& prepared, std::span<const Input> inputs, const BackendChoice& choice, Word position,
                 Monitor& monitor)
    : prepared_(prepared),
      inputs_(inputs),
      position_(position),
      monitor_(monitor),
      route_(plan_route(prepared, choice)),
      mapped_bytes_(choice.is_gpu() || route_.host_combines.yes || route_.has_buckets ? 0
                                                                                      : bytes_to_map(prepared, inputs)),
      sorter_(make_sorter(prepared, first_sorter(prepared, route_, position, mapped_bytes_), choice, monitor)),
      rejects_(prepared.job.resources.temp_dir, kRejectsInMemoryBytes) {
  ReadingOptions options = prepared.reading_options();
  options.maps_files = mapped_bytes_ > 0;
  if (route_.host_combines.yes) suit_to_combiner(prepared, options);
  if (choice.is_gpu() && !route_.host_combines.yes) suit_to_gpu(prepared, route_, sorter_.backend(), options);
  reading_ = prepared.source().read(inputs, prepared.selection(), options);
}

ScanReport Attempt::scan(Types types) {
  const ScanTarget target{sorter_, rejects_, gpu_rows_, route_, position_, types == Types::kFinal};
  return Scan(prepared_, inputs_, *reading_, &target).run(monitor_);
}

void Attempt::add_to(Stats& stats) const {
  stats.add({.combined = route_.host_combines.yes, .gpu_rows = gpu_rows_});
  add_sorter_stats(sorter_, stats);
}

std::unique_ptr<SortedStream> Attempt::sort() {
  const Monitor::TimedPhase phase(monitor_, "sort");
  return sorter_.finish();
}

void Attempt::write_rejects(OutputFile& file) const {
  rejects_.read([&](std::string_view text) { file.append(text); });
}

ScanReport survey_types(const PreparedJob& prepared, std::span<const Input> inputs, Monitor& monitor) {
  const std::unique_ptr<Reading> reading =
      prepared.source().read(inputs, prepared.selection(), prepared.reading_options());
  return Scan(prepared, inputs, *reading, nullptr).run(monitor);
}

}  // namespace keyfold
