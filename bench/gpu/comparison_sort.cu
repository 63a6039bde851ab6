// The merge sort behind thrust::stable_sort, called directly so that its scratch space comes from the pool too.
#include <cub/device/device_merge_sort.cuh>

#include "bench/gpu/floors.h"
#include "cuda/for_each.h"

namespace keyfold::gpu {
namespace {

struct RowBefore {
  DeviceSpan<const std::uint32_t> major;
  DeviceSpan<const std::uint64_t> minor;

  __device__ bool operator()(Index a, Index b) const {
    return major[a] != major[b] ? major[a] < major[b] : minor[a] > minor[b];
  }
};

}  // namespace

DeviceArray<Index> comparison_sort(Context& context, const FlatColumns& columns) {
  const auto rows = static_cast<Index>(columns.major.size());
  DeviceArray<Index> order(context, rows);
  const auto ids = order.span();
  for_each(context, rows, [=] KEYFOLD_DEVICE(Index i) { ids[i] = i; });

  const RowBefore before{columns.major.span(), columns.minor.span()};
  cudaStream_t stream = context.stream().handle();
  std::size_t bytes = 0;
  check(cub::DeviceMergeSort::StableSortKeys(nullptr, bytes, order.data(), rows, before, stream), "sort");
  const DeviceArray<char> scratch(context, bytes + 1);
  check(cub::DeviceMergeSort::StableSortKeys(scratch.data(), bytes, order.data(), rows, before, stream), "sort");
  return order;
}

}  // namespace keyfold::gpu
