// primitives.h and for_each.h on Thrust's host system. Each takes every liberty that its contract allows, and holds
// as much device memory as the real one.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>

#include "cuda/for_each.h"
#include "cuda/primitives.h"
#include "tests/gpu/emulated_memory.h"
#include "tests/gpu/emulation.h"

namespace keyfold::gpu {
namespace {

using Random = std::mt19937_64;

// Stands for CUB's scratch space.
DeviceArray<char> scratch_for(Context& context, std::size_t count) { return {context, (16 << 10) + count / 4}; }

template <class Key>
void sort_by_low_bits(Context& context, DeviceArray<Key>& keys, DeviceArray<Index>& values, unsigned bits) {
  if (bits > 8 * sizeof(Key) || keys.size() != values.size()) emulation::abort_because("a sort's arguments disagree");
  const std::size_t count = keys.size();
  if (count == 0 || bits == 0) return;
  DeviceArray<Key> other_keys(context, count);
  DeviceArray<Index> other_values(context, count);
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(context.stream(), [count, bits, from_keys = keys.data(), from_values = values.data(),
                                       to_keys = other_keys.data(), to_values = other_values.data()](Random&) {
    std::vector<std::uint64_t> masked(from_keys, from_keys + count);
    for (std::uint64_t& key : masked) key &= low_bits_mask(bits);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    thrust::stable_sort_by_key(thrust::host, masked.data(), masked.data() + count, order.data());
    for (std::size_t i = 0; i < count; ++i) {
      to_keys[i] = from_keys[order[i]];
      to_values[i] = from_values[order[i]];
    }
  });
  keys.swap(other_keys);
  values.swap(other_values);
}

Word fold_as_random_tree(const LaneInput& input, Index begin, Index end, Random& random) {
  if (end - begin == 1) return input(begin);
  const auto middle = static_cast<Index>(begin + 1 + random() % (end - begin - 1));
  const Word left = fold_as_random_tree(input, begin, middle, random);
  return fold_lane(input.term, left, fold_as_random_tree(input, middle, end, random));
}

}  // namespace

void for_each(Context& context, std::size_t count, std::function<void(Index)> body) {
  if (count == 0) return;
  emulation::launch(context.stream(), [count, body = std::move(body)](Random& random) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    for (const Index i : order) body(i);
  });
}

void sort_pairs(Context& context, DeviceArray<std::uint32_t>& keys, DeviceArray<Index>& values, unsigned bits) {
  sort_by_low_bits(context, keys, values, bits);
}

void sort_pairs(Context& context, DeviceArray<std::uint64_t>& keys, DeviceArray<Index>& values, unsigned bits) {
  sort_by_low_bits(context, keys, values, bits);
}

DeviceArray<Index> running_count(Context& context, const DeviceArray<Flag>& flags) {
  const std::size_t count = flags.size();
  DeviceArray<Index> counts(context, count);
  if (count == 0) return counts;
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(context.stream(), [count, from = flags.data(), to = counts.data()](Random&) {
    std::copy_n(from, count, to);
    thrust::inclusive_scan(thrust::host, to, to + count, to);
  });
  return counts;
}

DeviceArray<Index> flagged_places(Context& context, const DeviceArray<Flag>& flags) {
  const auto count = static_cast<Index>(flags.size());
  DeviceArray<Index> places(context, count);
  if (count == 0) return places;
  const DeviceArray<std::int64_t> selected(context, 1);
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(
      context.stream(), [count, from = flags.data(), to = places.data(), size = selected.data()](Random&) {
        const thrust::counting_iterator<Index> first(0);
        *size = thrust::copy_if(thrust::host, first, first + count, from, to, [](Flag flag) { return flag != 0; }) - to;
      });
  places.shrink(static_cast<std::size_t>(last_of(context, selected)));
  return places;
}

void load_primitives() {}

void add_up(Context& context, DeviceArray<Word>& numbers) {
  const std::size_t count = numbers.size();
  if (count == 0) return;
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(context.stream(), [count, values = numbers.data()](Random&) {
    thrust::inclusive_scan(thrust::host, values, values + count, values);
  });
}

CodeRange code_range(Context& context, const DeviceArray<Word>& codes, const DeviceArray<Flag>& nulls) {
  const std::size_t count = codes.size();
  if (count == 0) return {};
  const DeviceArray<CodeRange> found(context, 1);
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(context.stream(), [count, words = codes.data(), flags = nulls.data(), to = found.data()](Random&) {
    *to = {};
    for (std::size_t i = 0; i < count; ++i) {
      const Word code = words[i];
      if (flags == nullptr || flags[i] == 0) *to = {std::min(to->min, code), std::max(to->max, code)};
    }
  });
  return last_of(context, found);
}

DeviceArray<Word> fold_groups(Context& context, const DeviceArray<Index>& group_ids, std::size_t groups,
                              LaneInput input) {
  const auto count = static_cast<Index>(group_ids.size());
  DeviceArray<Word> folded(context, groups);
  if (count == 0) return folded;
  if (input.words != nullptr) emulation::require_device_memory(context.stream(), input.words, count * sizeof(Word));
  if (input.nulls != nullptr) emulation::require_device_memory(context.stream(), input.nulls, count);
  const DeviceArray<Index> unused_ids(context, groups);
  const DeviceArray<char> scratch = scratch_for(context, count);
  emulation::launch(context.stream(), [=, ids = group_ids.span(), to = folded.span()](Random& random) {
    std::size_t run = 0;
    for (Index begin = 0, end = 0; begin < count; begin = end) {
      while (end < count && ids[end] == ids[begin]) ++end;
      to[run++] = fold_as_random_tree(input, begin, end, random);
    }
    if (run != groups) emulation::abort_because("a reduction has fewer groups than it was told");
  });
  return folded;
}

}  // namespace keyfold::gpu
