#include "bench/gpu/floors.h"
#include "cuda/for_each.h"
#include "cuda/primitives.h"

namespace keyfold::gpu {
namespace {

template <class Key>
DeviceArray<Index> pack_sort_and_gather(Context& context, const FlatColumns& columns) {
  const std::size_t rows = columns.major.size();
  DeviceArray<Key> packed(context, rows);
  DeviceArray<Index> order(context, rows);
  const auto keys = packed.span();
  const auto ids = order.span();
  const auto major = columns.major.span();
  const auto minor = columns.minor.span();
  const unsigned shift = columns.minor_bits;
  const std::uint64_t flip = low_bits_mask(shift);
  for_each(context, rows, [=] KEYFOLD_DEVICE(Index i) {
    keys[i] = Key{major[i]} << shift | static_cast<Key>(minor[i] ^ flip);
    ids[i] = i;
  });

  sort_pairs(context, packed, order, columns.major_bits + columns.minor_bits);

  DeviceArray<std::uint32_t> gathered(context, rows);
  const auto from = columns.values.span();
  const auto to = gathered.span();
  const auto sorted = order.span();
  for_each(context, rows, [=] KEYFOLD_DEVICE(Index i) { to[i] = from[sorted[i]]; });
  return order;
}

}  // namespace

DeviceArray<Index> bare_radix_sort(Context& context, const FlatColumns& columns) {
  return columns.major_bits + columns.minor_bits <= 32 ? pack_sort_and_gather<std::uint32_t>(context, columns)
                                                       : pack_sort_and_gather<std::uint64_t>(context, columns);
}

}  // namespace keyfold::gpu
