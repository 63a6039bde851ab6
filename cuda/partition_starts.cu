#include <algorithm>

#include "cuda/for_each.h"
#include "cuda/partition_starts.h"

namespace keyfold::gpu {
namespace {

// Keeps the search's memory from growing with the partitions.
constexpr Index kPartitionsAtOnce = 4096;

// For `count` partition ids from `first` on, how many entries have a lower one.
std::vector<Index> entries_before(Context& context, const DeviceRows& rows, std::uint32_t id_column,
                                  const DeviceArray<std::uint32_t>& entries, Index first, Index count) {
  DeviceArray<Index> found(context, count);
  const auto before = found.span();
  const auto order = entries.span();
  const auto size = static_cast<Index>(entries.size());
  for_each(context, count, [=] KEYFOLD_DEVICE(Index i) {
    Index low = 0;
    for (Index high = size; low < high;) {
      const Index middle = (low + high) / 2;
      const RowPlace place = locate(rows.locator, order[middle] & kRowIdMask);
      if (code_at(rows.view(place, id_column), place.row) < first + i) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    before[i] = low;
  });
  return found.to_vector();
}

}  // namespace

std::vector<PartitionStart> search_partition_starts(Context& context, const DevicePlan& plan, const DeviceBatch& batch,
                                                    const DeviceArray<std::uint32_t>& entries) {
  const Index partitions = plan.plan().partitioning.partitions;
  if (partitions == 1) return {{0, 0}};
  const auto id_column = static_cast<std::uint32_t>(plan.uses().size());
  std::vector<PartitionStart> starts;
  for (Index first = 0; first < partitions; first += kPartitionsAtOnce) {
    const Index count = std::min(kPartitionsAtOnce, partitions - first);
    const std::vector<Index> before = entries_before(context, batch.rows(), id_column, entries, first, count + 1);
    for (Index i = 0; i < count; ++i) {
      if (before[i] < before[i + 1]) starts.push_back({first + i, before[i]});
    }
  }
  return starts;
}

}  // namespace keyfold::gpu
