// primitives.h on CUB.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <cstdint>
#include <vector>

#include "cuda/cuda_status.h"
#include "cuda/primitives.h"

namespace keyfold::gpu {
namespace {

// CUB is called twice: with no scratch space it only says how much it needs.
template <class Call>
void call_cub(Context& context, const char* action, Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes, context.stream().handle()), action);
  const DeviceArray<char> scratch(context, bytes > 0 ? bytes : 1);
  check(call(scratch.data(), bytes, context.stream().handle()), action);
}

template <class Key>
void radix_sort(Context& context, DeviceArray<Key>& keys, DeviceArray<Index>& values, unsigned bits) {
  const auto count = static_cast<Index>(keys.size());
  if (count == 0 || bits == 0) return;
  DeviceArray<Key> other_keys(context, count);
  DeviceArray<Index> other_values(context, count);
  cub::DoubleBuffer<Key> both_keys(keys.data(), other_keys.data());
  cub::DoubleBuffer<Index> both_values(values.data(), other_values.data());
  call_cub(context, "sort", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values, count, 0, static_cast<int>(bits),
                                           stream);
  });
  if (both_keys.Current() != keys.data()) keys.swap(other_keys);
  if (both_values.Current() != values.data()) values.swap(other_values);
}

// Makes CUB add in 32 bits.
struct Widen {
  __host__ __device__ Index operator()(Flag flag) const { return flag; }
};

struct RangeOfRow {
  const Word* codes;
  const Flag* nulls;
  __host__ __device__ CodeRange operator()(Index i) const {
    return nulls != nullptr && nulls[i] != 0 ? CodeRange{} : CodeRange{codes[i], codes[i]};
  }
};

struct JoinRanges {
  __host__ __device__ CodeRange operator()(CodeRange a, CodeRange b) const {
    return {fold_lane(Term::kMin, a.min, b.min), fold_lane(Term::kMax, a.max, b.max)};
  }
};

struct FoldLane {
  Term term;
  __host__ __device__ Word operator()(Word a, Word b) const { return fold_lane(term, a, b); }
};

}  // namespace

void sort_pairs(Context& context, DeviceArray<std::uint32_t>& keys, DeviceArray<Index>& values, unsigned bits) {
  radix_sort(context, keys, values, bits);
}

void sort_pairs(Context& context, DeviceArray<std::uint64_t>& keys, DeviceArray<Index>& values, unsigned bits) {
  radix_sort(context, keys, values, bits);
}

DeviceArray<Index> running_count(Context& context, const DeviceArray<Flag>& flags) {
  const auto count = static_cast<Index>(flags.size());
  DeviceArray<Index> counts(context, count);
  if (count == 0) return counts;
  const auto ones = thrust::make_transform_iterator(static_cast<const Flag*>(flags.data()), Widen{});
  call_cub(context, "scan", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, ones, counts.data(), count, stream);
  });
  return counts;
}

DeviceArray<Index> flagged_places(Context& context, const DeviceArray<Flag>& flags) {
  const auto count = static_cast<std::int64_t>(flags.size());
  DeviceArray<Index> places(context, flags.size());
  if (count == 0) return places;
  const DeviceArray<std::int64_t> selected(context, 1);
  call_cub(context, "select", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<Index>(0), flags.data(), places.data(),
                                      selected.data(), count, stream);
  });
  places.shrink(static_cast<std::size_t>(last_of(context, selected)));
  return places;
}

void load_primitives() {
  int version = 0;
  check(cub::PtxVersion(version), "load its code");
}

void add_up(Context& context, DeviceArray<Word>& numbers) {
  if (numbers.empty()) return;
  call_cub(context, "scan", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, numbers.data(), numbers.data(),
                                         static_cast<Index>(numbers.size()), stream);
  });
}

CodeRange code_range(Context& context, const DeviceArray<Word>& codes, const DeviceArray<Flag>& nulls) {
  if (codes.empty()) return {};
  const DeviceArray<CodeRange> range(context, 1);
  const auto rows =
      thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), RangeOfRow{codes.data(), nulls.data()});
  call_cub(context, "reduce", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Reduce(scratch, bytes, rows, range.data(), static_cast<Index>(codes.size()), JoinRanges{},
                                     CodeRange{}, stream);
  });
  return last_of(context, range);
}

DeviceArray<Word> fold_groups(Context& context, const DeviceArray<Index>& group_ids, std::size_t groups,
                              LaneInput input) {
  const auto count = static_cast<Index>(group_ids.size());
  DeviceArray<Word> folded(context, groups);
  if (count == 0) return folded;
  const DeviceArray<Index> unused_ids(context, groups);
  const DeviceArray<Index> unused_count(context, 1);
  const auto values = thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), input);
  call_cub(context, "reduce", [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, group_ids.data(), unused_ids.data(), values, folded.data(),
                                          unused_count.data(), FoldLane{input.term}, count, stream);
  });
  return folded;
}

std::vector<int> built_architectures() {
  std::vector<int> architectures{__CUDA_ARCH_LIST__};
  for (int& architecture : architectures) architecture /= 10;
  return architectures;
}

}  // namespace keyfold::gpu
