// Moves rows across the bus: chunks become tables, and tables chunks.
#pragma once

#include "cuda/device_table.h"

namespace keyfold::gpu {

DeviceTable upload_chunk(Context& context, const Chunk& chunk, const Storages& storage);
// The bytes of the table that upload_chunk() makes.
std::size_t uploaded_bytes(const Chunk& chunk);

// Copies the table into `space`, which has download_bytes(), and allocates nothing on the device. The copies are
// done after the context's next wait. The chunk's ranges are not known, so it can be read but not sorted.
Chunk download_table(Context& context, const DeviceTable& table, Buffer space);
std::size_t download_bytes(const DeviceTable& table);

}  // namespace keyfold::gpu
