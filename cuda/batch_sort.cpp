#include "cuda/batch_sort.h"

#include <algorithm>

#include "cuda/derived_columns.h"
#include "cuda/group_fold.h"
#include "cuda/partition_starts.h"
#include "cuda/primitives.h"

namespace keyfold::gpu {
namespace {

// Sorts a batch whose text has been ranked.
struct Sorter {
  Context& context;
  const Batch& host;
  const DeviceBatch& device;
  std::vector<Index> rank_counts;

  [[nodiscard]] SortedRows sort(const SortPlan& plan) const {
    KeyLayout layout = plan_key_layout(plan, host);
    for (KeyField& field : layout.fields) {
      if (field.kind != KeyKind::kText) continue;
      field = counting_field(field.column, rank_counts[field.column], field.descending);
    }
    return sort_rows(context, device, layout);
  }
};

// The same groups in the same places, each in the pick's order.
SortPlan plan_for_pick(SortPlan plan, const Pick& pick) {
  plan.keys.resize(plan.group_keys);
  plan.keys.insert(plan.keys.end(), pick.order.begin(), pick.order.end());
  return plan;
}

// Returns the groups' entries.
DeviceArray<std::uint32_t> reduce(const Sorter& sorter, const SortPlan& plan, const FoldPlan& fold, SortedRows sorted,
                                  Reduction& reduction) {
  Context& context = sorter.context;
  const DeviceArray<Index> starts = flagged_places(context, sorted.starts_group);
  reduction.lanes = fold_lanes(context, fold, sorter.device, sorted, starts.size());
  for (const Pick& pick : fold.picks) {
    const SortedRows resorted = pick.follows_sort ? SortedRows() : sorter.sort(plan_for_pick(plan, pick));
    const DeviceArray<RowId>& order = pick.follows_sort ? sorted.order : resorted.order;
    reduction.pick_rows.push_back(rows_at_ends(context, order, starts, pick.last).download());
  }
  return rows_at_ends(context, sorted.order, starts, false, kStartsGroup);
}

}  // namespace

DeviceResult sort_batch(Context& context, const DevicePlan& device_plan, std::vector<Chunk> chunks,
                        DeviceBatch& device) {
  const SortPlan& plan = device_plan.plan();
  for (Chunk& chunk : chunks) chunk.columns.resize(plan.storage.size());
  SortedBatch result{.batch = Batch(std::move(chunks))};
  device.seal(result.batch);

  Sorter sorter{context, result.batch, device, {}};
  SortedRows sorted;
  DeviceArray<std::uint32_t> entries;
  context.run_phase("gpu_partition", [&] { add_partition_ids(context, device_plan, device); });
  context.run_phase("gpu_rank_text", [&] { sorter.rank_counts = rank_text_columns(context, device_plan, device); });
  context.run_phase("gpu_sort", [&] { sorted = sorter.sort(plan); });
  context.run_phase("gpu_reduce", [&] {
    entries = plan.fold ? reduce(sorter, plan, *plan.fold, std::move(sorted), result.reduction.emplace())
                        : order_entries(context, std::move(sorted), plan.top);
  });

  result.partition_starts = search_partition_starts(context, device_plan, device, entries);
  result.entries = entries.size();
  result.order = allocate_buffer(entries.size() * sizeof(std::uint32_t));
  result.arrival = std::make_shared<Arrival>();
  return {std::move(result), std::move(entries)};
}

}  // namespace keyfold::gpu
