#include "host/engine/route.h"

#include <algorithm>

#include "host/base/threads.h"

namespace keyfold {
namespace {

// Past this the combiner is not even tried, which leaves the backend free to sort the rows if they hardly fold.
constexpr double kMostCombinedGroups = 250'000;
constexpr double kUsualCompressionRatio = 4;
constexpr unsigned kMostWaitingThreads = 4;

Verdict yes(std::string reason) { return {true, std::move(reason)}; }
Verdict no(std::string reason) { return {false, std::move(reason)}; }

Verdict could_combine(const PreparedJob& prepared) {
  const CombineWish wish = prepared.job.resources.combine;
  const double groups = prepared.estimated_groups();
  if (!prepared.folds_early()) return no("the groups' states are many, and much larger than their rows");
  if (!prepared.first_stage().sort.fold) return no("the job needs every row in order");
  if (wish != CombineWish::kAuto) return {wish == CombineWish::kOn, "--combine says so"};
  if (groups == 0) return yes("the aggregates allow it");
  return {groups <= kMostCombinedGroups, fmt::format("the first rows suggest about {:.0f} groups", groups)};
}

bool has_text_key(const SortPlan& sort, std::size_t keys) {
  return std::ranges::any_of(std::span(sort.keys).first(keys),
                             [&](const SortKey& key) { return is_text(sort.storage[key.column]); });
}

// Numbers sort so quickly that small groups of them gain nothing from being folded first.
bool buckets_pay(const PreparedJob& prepared) {
  constexpr double kLeastRowsPerGroup = 16;
  const SortPlan& sort = prepared.first_stage().sort;
  if (!sort.fold || sort.group_keys == 0 || prepared.job.resources.combine != CombineWish::kAuto) return false;
  const double rows =
      static_cast<double>(stored_bytes(prepared.inputs).value_or(UINT64_MAX)) / prepared.source().info().bytes_per_row;
  return could_combine(prepared).yes || has_text_key(sort, sort.group_keys) ||
         rows >= kLeastRowsPerGroup * prepared.estimated_groups();
}

Verdict combining_beside_gpu(const PreparedJob& prepared) {
  const bool is_free_to_choose =
      prepared.first_stage().sort.fold && prepared.job.resources.combine == CombineWish::kAuto;
  return is_free_to_choose ? no("the GPU folds each piece as it arrives") : could_combine(prepared);
}

Verdict gpu_could_parse(const PreparedJob& prepared) {
  const StagePlan& stage = prepared.first_stage();
  if (prepared.job.resources.parse == ParseWish::kHost) return no("--parse host asks for it");
  if (combining_beside_gpu(prepared).yes) return no("the combiner works there");
  if (!stage.formulas.empty()) return no("expressions are computed there");
  if (stage.keyfield) return no("the keyfield partitioner is computed there");
  if (std::string reason = prepared.source().why_not_plain(prepared.selection()); !reason.empty()) return no(reason);
  return yes("its columns are plain; the host takes any line that is not");
}

Verdict gpu_could_format(const PreparedJob& prepared) {
  if (plan_output_lines(prepared)) return yes("the results are plain; the host takes them if runs must be merged");
  if (prepared.plan().stages.back().range_keys > 0) return no("the range partitioner cuts the parts there");
  if (!prepared.plan().sink->plain_style()) return no("the output's style is not plain");
  return no("a result is a float, or is computed there");
}

}  // namespace

Route plan_route(const PreparedJob& prepared, const BackendChoice& choice) {
  if (!choice.is_gpu())
    return {could_combine(prepared), no("the job uses no GPU"), no("the job uses no GPU"), buckets_pay(prepared)};
  return {combining_beside_gpu(prepared), gpu_could_parse(prepared), gpu_could_format(prepared)};
}

std::optional<LinePlan> plan_output_lines(const PreparedJob& prepared) {
  const StagePlan& stage = prepared.plan().stages.back();
  const std::optional<PlainStyle> style = prepared.plan().sink->plain_style();
  const bool has_no_sorter = prepared.plan().stages.size() > 1 && stage.only_maps_rows();
  if (!style || stage.range_keys > 0 || has_no_sorter) return std::nullopt;
  return plan_lines(stage.result, stage.sort, *style);
}

Workload workload_of(const PreparedJob& prepared, std::span<const Input> inputs, Product product) {
  const SortPlan& sort = prepared.first_stage().sort;
  const bool writes_every_row = product == Product::kOutput && !sort.fold && sort.top == 0;
  Workload load{.bytes_per_row = prepared.source().info().bytes_per_row,
                .cores = std::min(prepared.budget.threads, usable_cores()),
                .host_sorts = !sort.keys.empty() && !could_combine(prepared).yes,
                .has_text_key = has_text_key(sort, sort.keys.size()),
                .gpu_could_parse = gpu_could_parse(prepared).yes,
                .gpu_could_format_every_row = writes_every_row && gpu_could_format(prepared).yes};
  if (!stored_bytes(inputs)) return load;
  double bytes = 0;
  for (const Input& input : inputs) {
    const double ratio = input.compression == Compression::kNone ? 1 : kUsualCompressionRatio;
    bytes += static_cast<double>(input.end - input.begin) * ratio;
  }
  load.bytes = bytes;
  return load;
}

unsigned threads_around_gpu(const MemoryBudget& budget) {
  return budget.threads + std::min(budget.threads, kMostWaitingThreads);
}

}  // namespace keyfold
