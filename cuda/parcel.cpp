#include "cuda/parcel.h"

#include <cassert>
#include <cstdint>
#include <vector>

#include "cuda/table_transfer.h"
#include "host/columns/batch.h"

namespace keyfold::gpu {
namespace {

// A copy, since a slice of a chunk would keep all of its text.
Chunk copy_of_rows(const Batch& batch, const Storages& storage, std::uint32_t begin, std::uint32_t end) {
  std::vector<RowPlace> places;
  for (std::uint32_t row = begin; row < end; ++row) places.push_back({0, row});
  Block block;
  block.reset(storage.size());
  for (std::size_t c = 0; c < storage.size(); ++c) {
    if (!batch.all_zero(c) || batch.has_nulls(c)) batch.gather(c, storage[c], places, block.columns[c]);
  }
  return Freezer().freeze(block, storage, 0, places.size(), {}, allocate_heap_buffer);
}

}  // namespace

Parcel parcel_on_host(Chunk chunk, Word position) {
  Parcel parcel{.position = position, .rows = chunk.rows, .bytes = uploaded_bytes(chunk)};
  parcel.chunk = std::move(chunk);
  return parcel;
}

Parcel parcel_on_device(DeviceTable table, std::size_t device) {
  Parcel parcel{.device = device, .rows = table.rows, .bytes = table.bytes()};
  parcel.table = std::make_shared<const DeviceTable>(std::move(table));
  return parcel;
}

void move_to_host(Fleet& fleet, Parcel& parcel) {
  if (!parcel.table) return;
  fleet.run(parcel.device, [&](Context& context) {
    parcel.chunk = download_table(context, *parcel.table, allocate_heap_buffer(download_bytes(*parcel.table)));
  });
  parcel.table.reset();
}

std::array<Parcel, 2> halves_of(const Parcel& parcel, const Storages& storage) {
  assert(!parcel.table && parcel.rows >= 2);
  const Batch batch({parcel.chunk});
  const std::uint32_t rows = parcel.chunk.rows;
  std::array halves{parcel_on_host(copy_of_rows(batch, storage, 0, rows / 2), parcel.position),
                    parcel_on_host(copy_of_rows(batch, storage, rows / 2, rows), parcel.position)};
  for (Parcel& half : halves) half.awaits_fold = parcel.awaits_fold;
  return halves;
}

}  // namespace keyfold::gpu
