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
  bool stores_text = false;
  for (std::size_t c = 0; c < plan.stored.size(); ++c) stores_text |= plan.stored[c] && is_text(plan.schema[c]);
  std::uint64_t bytes = 0;
  for (const Input& input : inputs) bytes += prepared.source().is_splittable(input) ? input.end - input.begin : 0;
  return stores_text && !prepared.combines() && bytes <= stage_memory_bytes(prepared) / 3 ? bytes : 0;
}

ReadingOptions reading_options(const PreparedJob& prepared, std::size_t mapped_bytes) {
  ReadingOptions options = prepared.reading_options();
  options.maps_files = mapped_bytes > 0;
  return options;
}

SorterRequest first_sorter(const PreparedJob& prepared, Word position, std::size_t mapped_bytes) {
  const SortPlan& plan = prepared.first_stage().sort;
  if (!prepared.combines()) return {plan, position, mapped_bytes};
  return {stored_plan(plan), position, prepared.budget.threads * prepared.budget.combiner_bytes};
}

}  // namespace

Attempt::Attempt(const PreparedJob& prepared, std::span<const Input> inputs, const BackendChoice& choice, Word position,
                 Monitor& monitor)
    : prepared_(prepared),
      inputs_(inputs),
      position_(position),
      monitor_(monitor),
      mapped_bytes_(bytes_to_map(prepared, inputs)),
      reading_(prepared.source().read(inputs, prepared.selection(), reading_options(prepared, mapped_bytes_))),
      sorter_(make_sorter(prepared, first_sorter(prepared, position, mapped_bytes_), choice, monitor)),
      rejects_(prepared.job.resources.temp_dir, kRejectsInMemoryBytes) {}

ScanReport Attempt::scan(Types types) {
  const ScanTarget target{sorter_, rejects_, position_, types == Types::kFinal};
  return Scan(prepared_, inputs_, *reading_, &target).run(monitor_);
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
