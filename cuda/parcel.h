// One piece's rows while the GPU backend holds them. They are on a device, or on the host when it had no room.
#pragma once

#include <array>
#include <memory>

#include "cuda/device_table.h"
#include "cuda/fleet.h"

namespace keyfold::gpu {

struct Parcel {
  // One of these has the rows.
  std::shared_ptr<const DeviceTable> table;
  Chunk chunk;

  std::size_t device = 0;    // Of the table.
  bool awaits_fold = false;  // The plan folds, and these are still the rows and not their states.
  Word position = 0;
  std::size_t rows = 0;
  std::size_t bytes = 0;  // On a device.
};

Parcel parcel_on_host(Chunk chunk, Word position);
Parcel parcel_on_device(DeviceTable table, std::size_t device);

// Does nothing if it is there.
void move_to_host(Fleet& fleet, Parcel& parcel);

// Requires a parcel on the host with two rows or more.
std::array<Parcel, 2> halves_of(const Parcel& parcel, const Storages& storage);

}  // namespace keyfold::gpu
